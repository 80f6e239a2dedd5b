rosbag2_bagfile_information:
  version: 5
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 100099999999
  duration:
    nanoseconds: 89900000001
  message_count: 19
  topics_with_message_count:
  - topic_metadata:
      name: /selector/record
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 19
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - flicker_0.mcap
  files:
  - path: flicker_0.mcap
    starting_time:
      nanoseconds_since_epoch: 100099999999
    duration:
      nanoseconds: 89900000001
    message_count: 19
