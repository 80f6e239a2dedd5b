/**/selector:
  ros__parameters:
    use_sim_time: true
    experts: [filtered, fast, gentle, blind]
    action: {topic: cmd_vel, type: geometry_msgs/msg/Twist}
    observation: {topic: scan, type: sensor_msgs/msg/LaserScan}

    rewards: [progress, bump]  # metres towards the goal, less 2 for each bump
    reward:
      bump: {topic: bumper, mode: edges, weight: -2}

    situations: [place]
    situation:
      place: {topic: odom, field: pose.pose.position, resolution: 2.5}
