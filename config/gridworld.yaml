# For gridworld.launch.py and `mdp-selector demo`. They start an expert node for each of the
# world's experts, and put the selector in lockstep.
/**/gridworld:
  ros__parameters:
    world: changing_grid  # a shipped world, or a path from this file's folder
    steps: 20000
    rate: 0.0             # steps per second; 0 is as fast as the answers come
    seed: 0

/**/selector:
  ros__parameters:
    strategy: adaptive_ucb
