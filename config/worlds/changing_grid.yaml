# The paper's grid, with its motors rewired half-way. What is left out is as in paper_grid.yaml.
map: |
  S . . .
  . # . .
  . # . .
  . G G .

experts: {e1: URLD, e2: UDRL, e3: RDUL, e4: DRUL}

key_map: e1
changes:
  - {at: 50%, key_map: e3}
