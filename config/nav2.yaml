# For robot.launch.py beside Nav2: picks one of its controller plugins for each place. See docs/nav2.md.
/**/selector:
  ros__parameters:
    # As in controller_server's controller_plugins. The first is the baseline. Stock Nav2 has only
    # that one, so it drives alone until you have added the others there.
    experts: [FollowPath, Fast, Careful]
    action: {type: none}  # forward nothing; publish the name on controller_selector

    # Speed alone favours the reckless, so charge for what you fear. config/bases has more examples.
    rewards: [speed, close_call]
    reward:
      during: navigate_to_pose
      speed: {topic: odom, field: twist.twist.linear.x}
      close_call: {topic: scan, field: "ranges[*]", below: 0.25, mode: edges, weight: -5}

    situations: [place]
    situation:
      place: {frame: base_link, resolution: 2.0}

    adaptive_ucb: {trial_share: 0.05}
