"""Adapters between rclpy and the rest: parameters, topics, clocks and signals."""
