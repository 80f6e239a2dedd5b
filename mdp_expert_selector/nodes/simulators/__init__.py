"""Nodes that stand in for a robot, in lockstep."""
