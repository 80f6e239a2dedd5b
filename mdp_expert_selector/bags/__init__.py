"""Messages into and out of rosbag2 files. Needs no ROS.

The `mcap` library is imported only where an MCAP file is met, because rosdep cannot install it.
"""
