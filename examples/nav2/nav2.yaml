# run.py puts the robot's namespace in place of /ROBOT.
/**:
  ros__parameters:
    use_sim_time: true

/**/controller_server:
  ros__parameters:
    controller_frequency: 10.0
    costmap_update_timeout: 2.0
    failure_tolerance: 0.3
    goal_checker_plugins: [anywhere_near]
    anywhere_near: {plugin: nav2_controller::SimpleGoalChecker, xy_goal_tolerance: 0.35, yaw_goal_tolerance: 7.0}
    # One plugin under three names, each with its own speed.
    controller_plugins: [FollowPath, Brisk, Fast]
    FollowPath: &pursuit
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.35
      lookahead_dist: 0.45
      max_angular_accel: 10.0
      transform_tolerance: 0.5
    Brisk: {<<: *pursuit, desired_linear_vel: 0.6, lookahead_dist: 0.6}
    Fast: {<<: *pursuit, desired_linear_vel: 1.0, lookahead_dist: 0.9}

/**/local_costmap:
  ros__parameters:
    global_frame: map
    robot_radius: 0.22
    update_frequency: 5.0
    rolling_window: true
    width: 3
    height: 3
    resolution: 0.1
    plugins: [lidar, inflation]
    lidar:
      plugin: nav2_costmap_2d::ObstacleLayer
      observation_sources: scan
      scan: {topic: /ROBOT/scan, data_type: LaserScan, clearing: true, inf_is_valid: true, max_obstacle_height: 2.0}
    inflation: &inflation {plugin: nav2_costmap_2d::InflationLayer, inflation_radius: 0.9, cost_scaling_factor: 3.0}

/**/global_costmap:
  ros__parameters:
    robot_radius: 0.22
    update_frequency: 0.5
    resolution: 0.1
    plugins: [walls, inflation]
    walls: {plugin: nav2_costmap_2d::StaticLayer, map_topic: /ROBOT/map}
    inflation: *inflation

/**/behavior_server:
  ros__parameters:
    cycle_frequency: 10.0
    local_frame: map
    behavior_plugins: [spin, backup, wait]
    spin: {plugin: nav2_behaviors::Spin}
    backup: {plugin: nav2_behaviors::BackUp}
    wait: {plugin: nav2_behaviors::Wait}

/**/bt_navigator:
  ros__parameters:
    default_server_timeout: 500
    navigators: [navigate_to_pose]
    navigate_to_pose: {plugin: nav2_bt_navigator::NavigateToPoseNavigator}
    error_code_names: [compute_path_error_code, follow_path_error_code]
