# Four patches of floor, each wired for another expert. None of them gets far alone.
map: |
  S . . . . .
  . . . . . .
  . . . . . .
  . . . . . G

tiles:
  S: {reward: 0}
  ".": {reward: 0}
  G: {reward: 1, restart: true}

experts: {amber: URLD, blue: LDUR, green: DLRU, pink: RUDL}

regions:
  map: |
    a a a b b b
    a a b b b g
    a a g g p p
    a g g p p p
  key_maps: {a: amber, b: blue, g: green, p: pink}
