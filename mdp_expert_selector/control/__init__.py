"""Who may drive now, and who earned a reward. docs/contributing.md has the flow and the states.

`FreeRunning` and `Lockstep` are each put together from small parts. The parts are handed events
and the time, and touch neither ROS nor a clock, so that every race is a fast, deterministic test.
"""
