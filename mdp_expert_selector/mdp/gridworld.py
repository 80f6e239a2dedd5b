"""The paper's gridworld (§4.1): tiles, the dynamics on them, and experts trained for others."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.mdp.finite import FiniteMdp, greedy_actions, value_iteration
from mdp_expert_selector.validation.arrays import Array

DIRECTIONS = {"U": (-1, 0), "R": (0, 1), "L": (0, -1), "D": (1, 0)}
WIRED_RIGHTLY = "".join(DIRECTIONS)


@dataclass(frozen=True)
class Tile:
    reward: float = 0.0
    chance: float = 1.0
    """The probability that entering the tile pays its reward."""
    trap: bool = False
    start: bool = False
    restart: bool = False
    """Whether the next step, whatever its action, returns the robot to a start."""


@dataclass(frozen=True)
class Dynamics:
    key_map: str = WIRED_RIGHTLY
    """Where each of the four actions moves."""
    slip: float = 0.03
    """The probability of moving in one of the three other directions."""
    trap: float = 0.98
    """The probability of staying in a trap."""
    sensor_noise: float = 0.0
    """The probability of observing a neighbouring cell instead."""


@dataclass(frozen=True)
class Change:
    """New values for some of the dynamics, from a step or from a share of the run on."""

    at: float
    is_share: bool
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Gridworld:
    """A map and all that happens on it. Cells are numbered row by row from the top left."""

    rows: tuple[str, ...]
    tiles: Mapping[str, Tile]
    experts: Mapping[str, str]
    """The key map under which each expert was trained."""
    dynamics: Dynamics = Dynamics()
    changes: tuple[Change, ...] = ()
    discount: float = 0.9
    steps: int = 0
    """How long a demo of it lasts, or 0 for the usual."""
    regions: Mapping[int, str] = field(default_factory=dict)
    """The key maps of the cells that have one of their own. No change affects them."""

    @property
    def reward_range(self) -> dict[str, float]:
        """`reward.min` and `reward.max`, if the tiles go beyond the usual 0 to 1."""
        rewards = [self.tiles[symbol].reward for symbol in "".join(self.rows)]
        low, high = min(0.0, *rewards), max(1.0, *rewards)
        return {} if (low, high) == (0, 1) else {"reward.min": low, "reward.max": high}

    @property
    def cells(self) -> list[Tile]:
        return [self.tiles[symbol] for row in self.rows for symbol in row]

    def position(self, cell: int) -> tuple[int, int]:
        """A cell's x (rightwards) and y (upwards), from the bottom left."""
        row, column = divmod(cell, len(self.rows[0]))
        return column, len(self.rows) - 1 - row

    def key_map(self, name: str) -> str:
        """The key map of the expert of that name, or the letters themselves."""
        for spelling in (name, name.lower(), name.upper()):
            if spelling in self.experts:
                return self.experts[spelling]
        return check_key_map(name, f", or one of the experts {', '.join(self.experts)}")

    def schedule(self, steps: int) -> dict[int, dict[str, Any]]:
        """What changes at which step of a run. In an endless run (0), shares never come."""
        schedule: dict[int, dict[str, Any]] = {}
        for change in self.changes:
            step = round(change.at * steps) if change.is_share else int(change.at)
            if step < steps or (steps == 0 and not change.is_share):
                schedule.setdefault(step, {}).update(change.values)
        return dict(sorted(schedule.items()))

    def mdp(self, dynamics: Dynamics) -> FiniteMdp:
        cells, moves = self.cells, self._moves()
        stay = np.eye(len(cells))[:, None, :]
        others = (moves.sum(axis=1, keepdims=True) - moves) / 3
        transitions = np.where(
            np.array([tile.trap for tile in cells])[:, None, None],
            dynamics.trap * stay + (1 - dynamics.trap) * moves,
            (1 - dynamics.slip) * moves + dynamics.slip * others.clip(0),
        )
        starts = np.array([tile.start for tile in cells])
        transitions[[tile.restart for tile in cells]] = starts / starts.sum()
        key_maps = [self.regions.get(cell, dynamics.key_map) for cell in range(len(cells))]
        directions = np.array([list(map(WIRED_RIGHTLY.index, each)) for each in key_maps])
        noise = dynamics.sensor_noise
        return FiniteMdp(
            np.take_along_axis(transitions, directions[..., None], axis=1),
            [(tile.reward, 0) for tile in cells],
            reward_chances=[(tile.chance, 1 - tile.chance) for tile in cells],
            observations=(1 - noise) * stay[:, 0] + noise * moves.mean(axis=1),
            start=starts / starts.sum(),
        )

    def train(self, key_maps: Mapping[str, str]) -> dict[str, Array]:
        """For each key map, the policy [cell, action] that is optimal if it holds everywhere."""
        # Solving once, in directions, lets all experts break ties between routes alike.
        mdp = replace(self, regions={}).mdp(replace(self.dynamics, key_map=WIRED_RIGHTLY))
        wanted = [WIRED_RIGHTLY[d] for d in greedy_actions(value_iteration(mdp, self.discount))]
        return {
            name: np.eye(4)[[key_map.index(direction) for direction in wanted]]
            for name, key_map in key_maps.items()
        }

    def _moves(self) -> Array:
        """[cell, direction, cell reached]. A move off the grid lands on a random neighbour."""
        height, width = len(self.rows), len(self.rows[0])
        moves = np.zeros((height * width, 4, height * width))
        for cell in range(height * width):
            row, column = divmod(cell, width)
            neighbours = {
                direction: cell + down * width + right
                for direction, (down, right) in enumerate(DIRECTIONS.values())
                if 0 <= row + down < height and 0 <= column + right < width
            }
            for direction in range(4):
                ends = [neighbours[direction]] if direction in neighbours else neighbours.values()
                moves[cell, direction, list(ends)] = 1 / len(ends)
        return moves


def check_key_map(typed: object, alternative: str = "") -> str:
    letters = "".join(filter(str.isalnum, str(typed).upper()))
    if sorted(letters) != sorted(DIRECTIONS):
        raise InputError(
            f"{typed!r} is not a key map: give the letters U, R, L and D, each once{alternative}"
        )
    return letters
