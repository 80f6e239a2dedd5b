# Nav2's collision monitor as a bumper that needs no bump. Written from nav2_msgs.
# Set its state_topic to collision_monitor_state, and its cmd_vel_in_topic to our output.
/**/selector:
  ros__parameters:
    experts: [careful, fast]
    action: {topic: cmd_vel_selected, type: geometry_msgs/msg/Twist, either_twist: true}

    # It speaks only when its state changes, so these count how often it steps in, not for how long.
    rewards: [speed, stopped, slowed]
    reward:
      speed: {topic: odom, field: twist.twist.linear.x}
      stopped: {topic: collision_monitor_state, field: action_type, equals: STOP, mode: edges, weight: -3}
      slowed: {topic: collision_monitor_state, field: action_type, equals: SLOWDOWN, mode: edges, weight: -0.5}

    adaptive_ucb: {trial_share: 0.05}
