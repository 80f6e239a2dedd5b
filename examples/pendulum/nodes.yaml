/**:
  ros__parameters:
    observation: {type: sensor_msgs/msg/JointState}
    action: {type: sensor_msgs/msg/JointState}

/**/gymnasium:
  ros__parameters:
    environment: task:HiddenPendulum-v0  # Gymnasium imports the module before the colon
    wait_for: [selector/record]

/**/selector:
  ros__parameters:
    experts: [swing, no_gyro, heavy, balance]
    lockstep: true
    episodic: true
