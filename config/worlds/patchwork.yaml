# Four patches of floor, each wired for another expert. None of them gets far alone.
map: |
  S . . . . . G
  S . . . . . G
  S . . . . . G
  S . . . . . G

tiles:
  S: {reward: 0}
  ".": {reward: 0}
  G: {reward: 1, restart: true}

experts: {amber: URLD, blue: LDUR, green: DLRU, pink: RUDL}
slip: 0.15
steps: 10000

regions:
  map: |
    a a b b g g .
    a a b b g g .
    a b b p p p .
    a b b p p p .
  key_maps: {a: amber, b: blue, g: green, p: pink}
