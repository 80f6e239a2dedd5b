# A contact sensor in Gazebo, bridged as ros_gz_interfaces/msg/Contacts. Not tried in Gazebo.
# Put the sensor on a link that does not touch the floor. For Gazebo Classic, the field is "states[*]".
/**/selector:
  ros__parameters:
    use_sim_time: true
    experts: [careful, fast]
    action: {topic: cmd_vel, type: geometry_msgs/msg/Twist, either_twist: true}

    rewards: [speed, bump]
    reward:
      speed: {topic: odom, field: twist.twist.linear.x}
      # True while the list has any item. It does not matter whether empty lists are sent.
      bump: {topic: bumper_contact, field: "contacts[*]", mode: edges, weight: -5}
