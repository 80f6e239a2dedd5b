"""Adapters between rclpy and the rest: parameters, topics, clocks and signals.

`plan`, `parameters`, `bag_writer` and `process` can be imported without ROS.
"""
