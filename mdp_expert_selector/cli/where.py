"""Which expert is best where, in the terminal. Letters say all that colours do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from mdp_expert_selector.cli.terminal import console, left_out, print_table, say
from mdp_expert_selector.record.palette import Badge, badges

MOST_ROWS, MOST_NAMES, MOST_MAPS = 40, 16, 6
NO_CELL = Text("   ")


def print_where(where: dict[str, Any], experts: Sequence[str], unit: str) -> None:
    from mdp_expert_selector.analysis import maps, tables, words

    charts = maps.to_draw(where)
    for chart in charts[:MOST_MAPS]:
        if chart["situation"]:
            print(f"{words.map_title(chart)}:")
        _print_map(chart, experts)
        print()
    say(left_out(len(charts), MOST_MAPS, "maps"))
    if where["labels"]:
        print_table(tables.labels(where, experts, unit, MOST_ROWS))
        say(words.ESTIMATES, left_out(len(where["labels"]), MOST_ROWS, "situations"))


def squares(chart: dict[str, Any], experts: Sequence[str]) -> dict[tuple[int, int], Text]:
    by_expert = badges(experts)
    return {(c["x"], c["y"]): _square(by_expert[c["best"]], c["sure"]) for c in chart["cells"]}


def key(experts: Sequence[str]) -> Text:
    by_expert = list(badges(experts).items())
    entries = [_square(badge, True) + f" {name}" for name, badge in by_expert[:MOST_NAMES]]
    rest = "and so on, in their order; " if len(by_expert) > MOST_NAMES else ""
    return Text("  ").join([*entries, Text(f"({rest}? is not clear yet)")])


def _square(badge: Badge, is_sure: bool) -> Text:
    style = f"{badge.ink} on {badge.colour}" if is_sure else f"{badge.colour}"
    return Text(f"{badge.sign:>2}{' ' if is_sure else '?'}", style)


def _print_map(chart: dict[str, Any], experts: Sequence[str]) -> None:
    cells, out, size = squares(chart, experts), console(), chart["resolution"]
    (left, right), (bottom, top) = ((min(each), max(each)) for each in zip(*cells, strict=True))
    print(
        f"{chart['feature']}: x from {left * size:.12g} to {(right + 1) * size:.12g} rightwards, "
        f"y from {bottom * size:.12g} to {(top + 1) * size:.12g} upwards"
    )
    width = max(map(len, cells.values()))
    if max(right - left, top - bottom) >= out.width // width:
        print("That is too large for this terminal. The report's page and --json have the map.")
        return
    for y in range(top, bottom - 1, -1):
        row = [cells.get((x, y), NO_CELL) for x in range(left, right + 1)]
        out.print(Text().join(Text(" " * (width - len(cell))) + cell for cell in row))
    out.print(key(experts))
