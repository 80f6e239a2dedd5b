"""Which situations would change hands under other weights or bans, and what the robot would get."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from mdp_expert_selector.analysis.checkpoints import learned_in
from mdp_expert_selector.analysis.overrides import read_overrides
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.checkpoint import Checkpoint
from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.record.oversight import caps_per_step
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.selection.oversight.caps import HIGHEST_PRICE, first_price
from mdp_expert_selector.selection.situation import BLIND, Situation

DOUBLINGS = 1 + round(math.log2(HIGHEST_PRICE))
TermRates = Mapping[str, float | None]


def legend_of(checkpoint: Checkpoint, changes: Json | None = None) -> Legend:
    """An expert that is in the checkpoint, but was not listed when it was written, is disabled."""
    limits = checkpoint.limits
    unlisted = {f"expert.{name}.enabled": False for name in checkpoint.state["experts"] if limits}
    listed = {f"{name.rpartition('.')[0]}.enabled": True for name in limits}
    return Legend(
        {**checkpoint.meaning.situation, **unlisted, **listed, **limits, **(changes or {})}
    )


def what_if_in(paths: Sequence[Path], typed: Mapping[str, str]) -> Json | None:
    """The what-if for all the experience in the bags. None if no parameter is set."""
    return what_if(*learned_in(paths)[:2], typed) if typed else None


def what_if(checkpoint: Checkpoint, selector: Selector, typed: Mapping[str, str]) -> Json:
    """`selector` must come from the checkpoint. This call leaves it with the new weights."""
    if not selector.can_share:
        strategy = checkpoint.state["strategy"]
        raise InputError(f"{strategy} knows only the whole reward. A what-if needs adaptive_ucb")
    meaning, is_episodic = checkpoint.meaning, checkpoint.is_episodic
    changes = read_overrides(typed, meaning, selector.experts)
    legend, before = (
        legend_of(checkpoint, changes),
        _drivers_within(
            {} if is_episodic else caps_per_step(checkpoint.limits, meaning),
            selector,
            legend_of(checkpoint),
        ),
    )
    meaning = Meaning({name: changes.get(name, v) for name, v in meaning.reward.items()}, {})
    selector.configure(weights=(weights := meaning.weights(is_episodic)))
    caps = caps_per_step({**checkpoint.limits, **changes}, meaning)
    if is_episodic and any(name.endswith(".max_per_hour") for name in changes):
        raise InputError("a what-if cannot tell how long episodes take, so it cannot apply a cap")
    after = _drivers_within({} if is_episodic else caps, selector, legend)
    selector.configure(weights=weights)
    now, then = selector.forecast(before.get, after.get)
    if any(before.values()) and any(after.values()) and then.get("") is None:
        raise InputError(
            "nothing is known under those weights: release 0.2.0 stored only the sum of the terms. "
            "Use a bag, which has each term"
        )
    steps = {each: selector.verdict(each).steps for each in after if each or len(after) == 1}
    changed = [
        {"situation": legend.words(each), "was": before[each], "would_be": after[each], "steps": n}
        for each, n in sorted(steps.items(), key=lambda item: -item[1])
        if before[each] != after[each]
    ]
    return {
        "set": changes,
        "situations": len(steps),
        "changed": changed,
        "steps": sum(steps.values()),
        "forecast": _forecast(meaning, is_episodic, now, then),
    }


def _drivers_within(
    caps: Mapping[str, float], selector: Selector, legend: Legend
) -> dict[Situation, str | None]:
    """A term that would break its cap gets a price, which doubles as it does on the robot."""
    weights, prices, drivers = (
        selector.weights,
        dict.fromkeys(caps, 0.0),
        _drivers(selector, legend),
    )
    for _ in range(DOUBLINGS if caps else 0):
        (forecast,) = selector.forecast(drivers.get)
        if not (over := [term for term, cap in caps.items() if (forecast.get(term) or 0.0) > cap]):
            break
        for term in over:
            first = first_price(weights[term], abs(forecast[""] or 0.0), caps[term])
            prices[term] = max(2 * prices[term], first)
        selector.configure(weights={term: weights[term] - price for term, price in prices.items()})
        drivers = _drivers(selector, legend)
    return drivers


def _drivers(selector: Selector, legend: Legend) -> dict[Situation, str | None]:
    """The expert for each situation with learning off. None where every expert is banned."""
    permitted = {s: legend.permitted(selector.experts, s) for s in (BLIND, *selector.situations())}
    return {
        situation: selector.verdict(situation, available=among).expert if among else None
        for situation, among in permitted.items()
    }


def _forecast(meaning: Meaning, is_episodic: bool, now: TermRates, then: TermRates) -> Json:
    """The reward is by the new weights in both, so that the two can be compared."""

    def entry(unit: str, parts: Mapping[str, float]) -> Json:
        found: Json = {"unit": unit}
        for key, figures in (("now", now), ("then", then)):
            known = [
                factor * x for part, factor in parts.items() if (x := figures.get(part)) is not None
            ]
            found[key] = sum(known) + 0.0 if known else None
        return found

    per = "episode" if is_episodic else "second" if meaning.is_per_second else "step"
    terms = {name: entry(*unit) for name, unit in meaning.units(is_episodic).items()}
    return {"reward": entry(f"per {per}", {"": 1.0}), "terms": terms}
