"""Numbers as people read them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def figure(value: float | None, digits: int = 3) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"


def digits_for(value: float, difference: float) -> int:
    """Enough to show a difference in a value."""
    return next((n for n in range(3, 10) if abs(value) <= abs(difference) * 10 ** (n - 1)), 3)


def count(number: int, unit: str) -> str:
    return (
        f"{number:,} {unit}{'es' if unit.endswith('ch') else 's'}" if number != 1 else f"1 {unit}"
    )


def duration(seconds: float) -> str:
    for length, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.1f} s"


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + figure(value)


def against(term: str, own: Mapping[str, Any]) -> str:
    """One term's comparison with the baseline. A level is in percent, if that makes sense."""
    got, alone, interval = own["selector"], own["baseline"], own["interval"]
    digits = digits_for(got, got - alone)
    unit = {"per hour": " an hour", "per episode": " an episode"}.get(own["unit"], "")
    both = f"{figure(got, digits)}{unit} against {figure(alone, digits)}"
    if interval is None:
        return f"{term} {both} (too early for an interval)"
    if own["unit"] == "mean" and alone > interval[1] - interval[0] and got >= 0:
        low, high = (f"{end / (got - end):+.0%}" if end < got else "more" for end in interval)
        return f"{term} {got / alone - 1:+.0%} ({low} to {high}): {both}"
    return f"{term} {both} (difference {' to '.join(map(signed, interval))})"
