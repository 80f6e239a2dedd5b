# An arm for `mdp-selector gittins`.
discount: 0.75
states: [a, b, c, d]
rewards: [16, 19, 30, 4]  # of leaving each state
transitions:              # one row per state, each summing to 1
  - [0.1, 0, 0.8, 0.1]
  - [0.5, 0, 0.1, 0.4]
  - [0.2, 0.6, 0, 0.2]
  - [0, 0.8, 0, 0.2]
