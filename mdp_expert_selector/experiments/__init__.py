"""Runs without ROS: simulations, parameter sweeps and the paper's figures."""
