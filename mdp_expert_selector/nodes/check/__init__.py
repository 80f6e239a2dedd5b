"""Listening to a robot as a selector would, and saying what would not work."""
