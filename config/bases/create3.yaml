# An iRobot Create 3, or a TurtleBot 4. Written from irobot_create_msgs, and not tried on the robot.
/**/selector:
  ros__parameters:
    experts: [careful, fast]
    action: {topic: cmd_vel, type: geometry_msgs/msg/Twist, either_twist: true}

    rewards: [speed, bump, cliff]
    reward:
      speed: {topic: odom, field: twist.twist.linear.x}
      # The list holds every hazard that is present, such as the limit on backing up.
      bump: {topic: hazard_detection, field: "detections[*].type", equals: BUMP, mode: edges, weight: -5}
      cliff: {topic: hazard_detection, field: "detections[*].type", equals: CLIFF, mode: edges, weight: -20}

    # stop_status is no lock: it says only that the robot is not moving.
    locks: [lifted, docked]
    lock:
      lifted: {topic: kidnap_status, field: is_kidnapped}
      docked: {topic: dock_status, field: is_docked, effect: no_learning}

    adaptive_ucb: {trial_share: 0.05}
