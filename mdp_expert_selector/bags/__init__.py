"""Messages into and out of rosbag2 files. Needs no ROS."""
