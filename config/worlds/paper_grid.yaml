# The gridworld of Mazumdar et al. (arXiv 1707.05714), reconstructed from their table of rewards.
map: |
  S . . .
  . # . .
  . # . .
  . G G .

tiles:  # the reward is that of the tile entered
  S: {reward: 0.1, start: true}
  ".": {reward: 0.1}
  "#": {reward: 0, trap: true}
  G: {reward: 1}

experts:  # where each believes that actions 1 to 4 move: up, right, left or down
  e1: URLD
  e2: UDRL
  e3: RDUL
  e4: DRUL

key_map: e1      # where they really move
slip: 0.03       # chance of moving in another direction
trap: 0.98       # chance of staying in a trap
sensor_noise: 0  # chance of observing a neighbouring cell
