"""Who may drive now, and who earned a reward.

These are plain state machines. They are handed events and the time, and touch neither ROS nor a
clock, so that every race and fault is a fast, deterministic test.
"""
