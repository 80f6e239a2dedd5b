"""The selector node: topics in, `control`, one output."""
