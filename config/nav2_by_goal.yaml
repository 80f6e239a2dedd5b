# For robot.launch.py beside Nav2: picks one of its controller plugins for each goal. See docs/nav2.md.
/**/selector:
  ros__parameters:
    experts: [FollowPath, RegulatedPurePursuit]  # as in controller_server's controller_plugins
    action: {type: none}
    episodic: true
    episode:
      action: navigate_to_pose
      time_scale: 60.0  # about the seconds that a goal takes
