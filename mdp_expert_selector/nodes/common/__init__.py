"""What all our nodes share. `configs` and `unknown_names` can be imported without ROS."""
