# A TurtleBot3. Written from turtlebot3_msgs and its driver, and not tried on the robot.
/**/selector:
  ros__parameters:
    experts: [careful, fast]
    action: {topic: cmd_vel, type: geometry_msgs/msg/Twist, either_twist: true}

    # Its battery's percentage runs from 0 to over 100, so a weight for that would be per percent.
    rewards: [speed, bump, close_call]
    reward:
      speed: {topic: odom, field: twist.twist.linear.x}
      # Each bumper is a bit. They stay 0 unless sensors.bumper_1 and bumper_2 are set in its driver.
      bump: {topic: sensor_state, field: bumper, above: 0, mode: edges, weight: -5}
      close_call: {topic: scan, field: "ranges[*]", below: 0.2, mode: edges, weight: -1}

    locks: [motors_off]
    lock:
      motors_off: {topic: sensor_state, field: torque, equals: false}

    adaptive_ucb: {trial_share: 0.05}
