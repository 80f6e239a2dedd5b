"""Bags in; summary, replay and report out. None of it needs ROS, and no bag is written to."""
