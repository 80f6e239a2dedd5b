# A starting point for robot.launch.py. Every parameter is described in docs/parameters.md.
/**/selector:  # the wildcard makes this hold under any namespace
  ros__parameters:
    experts: [careful, fast]  # until rewards come, the first drives
    expert:
      careful:
        topic: careful/cmd_vel
        type: geometry_msgs/msg/TwistStamped
      fast:
        topic: fast/cmd_vel
        type: geometry_msgs/msg/Twist  # the two twists may be mixed
    action:
      topic: cmd_vel_selected  # change it to the base's cmd_vel once `mdp-selector check` passes
      type: geometry_msgs/msg/Twist
      either_twist: true  # sends TwistStamped instead if that is what the listeners take
    reward:  # one term; warehouse.yaml has several
      topic: reward
      type: std_msgs/msg/Float64
      field: data
    locks: [emergency_stop]
    lock:
      emergency_stop:
        topic: e_stop  # a std_msgs/Bool; true stops the robot, and so does having no publisher
