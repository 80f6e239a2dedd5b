# For ir-sim: a 10 m square with five round obstacles, and a robot with a 37-beam lidar.
world: {height: 10, width: 10, step_time: 0.1, collision_mode: contact}

robot:
  - kinematics: {name: diff}
    shape: {name: circle, radius: 0.2}
    state: [1, 1, 0]
    vel_min: [-1, -3]
    vel_max: [1, 3]
    sensors:
      - {type: lidar2d, range_max: 4, angle_range: 3.1416, number: 37}

obstacle:
  - number: 5
    distribution: {name: manual}
    static: true
    shape: {name: circle, radius: 0.6}
    state: [[5, 1.3, 0], [8.7, 5, 0], [5, 8.7, 0], [1.3, 5, 0], [5, 5, 0]]
