"""The expert node, which makes a controller of a function or a table."""
