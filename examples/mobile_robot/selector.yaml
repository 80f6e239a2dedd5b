/**/selector:
  ros__parameters:
    use_sim_time: true
    experts: [fast, gentle, bumper, filtered]
    expert:
      fast: {topic: fast/cmd_vel}
      gentle: {topic: gentle/cmd_vel}
      bumper: {topic: bumper/cmd_vel}
      filtered: {topic: filtered/cmd_vel}
    action: {topic: cmd_vel, type: geometry_msgs/msg/Twist}
    observation: {topic: scan, type: sensor_msgs/msg/LaserScan}
