"""Finite MDPs, the gridworld, and the paper's analysis of them.

Import from the modules. `chain` and `bounds` load SciPy, which most nodes can do without.
"""
