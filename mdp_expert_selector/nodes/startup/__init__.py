"""Starting nodes and ending them. `process` and `executables` can be imported without ROS."""
