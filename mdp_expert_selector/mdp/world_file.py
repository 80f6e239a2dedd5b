"""A gridworld, as users write it in YAML."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mdp_expert_selector.errors import InputError, located, unknown
from mdp_expert_selector.files.typed import (
    describe,
    mapping,
    number,
    parse_yaml,
    read_text,
    rows,
    section,
)
from mdp_expert_selector.mdp.gridworld import Change, Dynamics, Gridworld, Tile, check_key_map
from mdp_expert_selector.validation.settings import Setting, by_name, check_names

MAX_CELLS = 1024
MAX_CHANGES = 100
SEPARATORS = r"[\s,;|]"
NO_REGION = "."
PAPER_TILES = {
    "S": Tile(0.1, start=True),
    ".": Tile(0.1),
    "#": Tile(0.0, trap=True),
    "G": Tile(1.0),
}
TILE = by_name(
    [
        Setting("reward", 0.0, "Paid on entering the tile.", (-1e9, 1e9)),
        Setting("chance", 1.0, "Probability that it is paid.", (0, 1)),
        Setting("trap", False, "Whether the tile holds the robot."),
        Setting("start", False, "Whether a run may start here."),
        Setting("restart", False, "Whether the tile returns the robot to a start."),
    ]
)
CHANCES = by_name(Setting(name, 0.0, "", (0, 1)) for name in ("slip", "trap", "sensor_noise"))
DISCOUNT = Setting("discount", 0.9, "Used to train the experts.", (0.01, 0.999))
STEPS = Setting("steps", 0, "How long a demo lasts.", (0, 1e15))
DYNAMICS_KEYS = ("key_map", *CHANCES)


def load_world(path: Path) -> Gridworld:
    keys = ("map", "experts", "tiles", "regions", "changes", "discount", "steps", *DYNAMICS_KEYS)
    with located(path):
        text = read_text(path)
        _refuse_comments(text, _is_tile_key)
        file = section(parse_yaml(text), keys, required=keys[:2])
        with located("tiles"):
            tiles = _tiles(file.get("tiles"))
        if isinstance(file["map"], list):
            _refuse_comments(text, partial(_is_cut_row, tiles))
        with located("map"):
            grid = _grid(file["map"], "tile", tiles)
            if not any(tiles[symbol].start for line in grid for symbol in line):
                raise InputError("has no start tile, such as S")
        world = Gridworld(grid, tiles, _experts(file["experts"]))
        return replace(
            world,
            dynamics=Dynamics(**_dynamics(file, world)),
            regions=_regions(file["regions"], world) if file.get("regions") else {},
            steps=STEPS.parse(file.get("steps", "0")),
            changes=_changes(file.get("changes") or [], world),
            discount=DISCOUNT.parse(file.get("discount", str(DISCOUNT.default))),
        )


def _refuse_comments(text: str, hides_a_tile: Callable[[str, str], object]) -> None:
    """The trap's symbol also starts a comment, and YAML would drop it without a word."""
    for place, line in enumerate(text.splitlines(), start=1):
        before, *comments = re.split(r"(?<!\S)#", line)
        if comments and hides_a_tile(before, comments[0]):
            raise InputError(
                f"line {place}: YAML takes this # for a comment. Put the tile or the row in quotes"
            )


def _is_tile_key(before: str, comment: str) -> bool:
    return comment.lstrip().startswith(":")


def _is_cut_row(tiles: Collection[str], before: str, comment: str) -> bool:
    start, rest = (set(_row(part)) - set("-[]") for part in (before.rpartition(":")[2], comment))
    is_row = ":" not in before or before.lower().startswith("map")
    return is_row and bool(start) and start.union(rest).issubset(tiles)


def _by_symbol(typed: Any, kind: str) -> dict[str, Any]:
    symbols = [symbol.upper() for symbol in mapping(typed)]
    for symbol in symbols:
        if len(symbol) != 1 or re.match(SEPARATORS, symbol) or symbols.count(symbol) > 1:
            raise InputError(
                f"{kind} {symbol!r}: a {kind} is one character, of either case, and no separator"
            )
    return dict(zip(symbols, mapping(typed).values(), strict=True))


def _tiles(typed: Any) -> dict[str, Tile]:
    tiles = dict(PAPER_TILES)
    for symbol, entry in _by_symbol(typed, "tile").items():
        with located(f"tile {symbol!r}"):
            values = {key: TILE[key].parse(text) for key, text in section(entry, TILE).items()}
            tiles[symbol] = replace(tiles.get(symbol, Tile()), **values)
    return tiles


def _grid(typed: Any, kind: str, symbols: Collection[str]) -> tuple[str, ...]:
    lines = rows(typed)
    if isinstance(typed, str) and len(lines) < 2:
        raise InputError("write 'map: |' and one row per line below it, or a list of rows")
    if isinstance(typed, list) and "" in typed:
        raise InputError(f"row {typed.index('') + 1} is empty; quote a row that starts with #")
    if len(lines) > MAX_CELLS:
        raise InputError(f"has {len(lines)} rows; the limit is {MAX_CELLS} cells")
    grid = tuple(_row(line) for line in lines)
    if not 2 <= (cells := sum(map(len, grid))) <= MAX_CELLS:
        raise InputError(f"has {cells} cells, but must have 2 to {MAX_CELLS}")
    for row, line in enumerate(grid, start=1):
        if len(line) != len(grid[0]):
            raise InputError(f"row {row} has {len(line)} tiles, but row 1 has {len(grid[0])}")
        for column, symbol in enumerate(line, start=1):
            if symbol not in symbols:
                raise InputError(f"row {row}, column {column}: {unknown(kind, symbol, symbols)}")
    return grid


def _regions(typed: Any, world: Gridworld) -> dict[int, str]:
    with located("regions"):
        if not isinstance(typed, dict):
            raise InputError(
                "give a 'map' with a letter for each cell, and the letters' 'key_maps'"
            )
        entry = section(typed, ("map", "key_maps"), required=("map", "key_maps"))
        key_maps = {}
        with located("key_maps"):
            for symbol, name in _by_symbol(entry["key_maps"], "region").items():
                with located(f"region {symbol!r}"):
                    key_maps[symbol] = _key_map(name, world)
        with located("map"):
            grid = _grid(entry["map"], "region", [*key_maps, NO_REGION])
            ours, theirs = (f"{len(each)} rows of {len(each[0])}" for each in (grid, world.rows))
            if ours != theirs:
                raise InputError(f"has {ours}, but the world's map has {theirs}")
    return {cell: key_maps[s] for cell, s in enumerate("".join(grid)) if s in key_maps}


def _row(line: Any) -> str:
    if not isinstance(line, (str, list)) or not all(isinstance(part, str) for part in line):
        raise InputError(f"a row is a line of tiles, not {describe(line)}")
    return re.sub(SEPARATORS, "", "".join(line)).upper()


def _experts(typed: Any) -> dict[str, str]:
    experts = {}
    with located("experts"):
        if not mapping(typed):
            raise InputError("name at least one, with its key map, such as 'e1: URLD'")
        for name, letters in typed.items():
            with located(name):
                experts[name] = check_key_map(_row(letters))
    check_names("experts", experts)
    return experts


def _dynamics(entry: Mapping[str, Any], world: Gridworld) -> dict[str, Any]:
    values = {key: setting.parse(entry[key]) for key, setting in CHANCES.items() if key in entry}
    if "key_map" in entry:
        with located("key_map"):
            values["key_map"] = _key_map(entry["key_map"], world)
    return values


def _key_map(typed: Any, world: Gridworld) -> str:
    return world.key_map(typed if isinstance(typed, str) else _row(typed))


def _changes(typed: Any, world: Gridworld) -> tuple[Change, ...]:
    if not isinstance(typed, list) or len(typed) > MAX_CHANGES:
        raise InputError(f"changes must be a list of up to {MAX_CHANGES}, each starting with '- '")
    changes = []
    for place, item in enumerate(typed, start=1):
        with located(f"change {place}"):
            entry = section(item, ("at", *DYNAMICS_KEYS), required=["at"])
            at = number(entry["at"])
            is_share = entry["at"].strip().endswith("%")
            if not (0 <= at <= 1 if is_share else entry["at"].replace("_", "").isdigit()):
                raise InputError(f"'at' is a step such as 5000, or 0% to 100%, not {entry['at']}")
            changes.append(Change(at, is_share, _dynamics(entry, world)))
    return tuple(changes)
