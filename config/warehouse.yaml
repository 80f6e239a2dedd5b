# A whole robot, for robot.launch.py. docs/robot.md and docs/rewards.md explain each group.
/**/selector:
  ros__parameters:
    experts: [careful, fast, social]  # the first is the baseline: what the robot uses today
    expert:
      fast: {not_in: [aisle, ramp]}  # labels in which it may not drive
    action: {topic: cmd_vel, type: geometry_msgs/msg/Twist}

    rewards: [speed, bump, battery]
    reward:
      speed: {topic: odom, field: twist.twist.linear.x}
      bump: {topic: bumper, mode: edges, weight: -5}
      battery: {topic: battery_state, field: percentage, mode: changes, weight: 200}

    situations: [zone, place]
    situation:
      zone: {topic: zone}
      place: {topic: amcl_pose, field: pose.pose.position, resolution: 2.0}

    locks: [e_stop, joystick, docked, people]
    lock:
      joystick: {topic: joy_vel, type: geometry_msgs/msg/Twist, effect: forward}
      docked: {effect: no_learning}
      people: {topic: person_near, effect: bar, experts: [fast]}

    adaptive_ucb: {trial_share: 0.05}
    fleet: {topic: /fleet}
