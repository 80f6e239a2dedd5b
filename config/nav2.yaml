# For robot.launch.py beside Nav2: picks one of its controller plugins for each goal.
/**/selector:
  ros__parameters:
    # Exactly as in controller_server's controller_plugins: an unknown name aborts the goal.
    experts: [FollowPath, RegulatedPurePursuit]
    action:
      type: none  # forward nothing; publish the name on controller_selector
    episodic: true
    episode:
      action: navigate_to_pose
      time_scale: 60.0  # about the seconds that a goal takes
