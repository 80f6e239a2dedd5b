"""How sure a mean of correlated rewards is.

A *turn* is an expert's unbroken run of steps. Its start reflects the expert before, so only the
rest says what the expert would earn if it drove for ever.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from mdp_expert_selector.analysis.arrays import TINY
from mdp_expert_selector.probability import Array

Turns = Sequence[Array]
LEAST_INDEPENDENT = 20  # rewards' worth of data for an interval
LONG_TURN = 1000  # steps; in shorter turns, a slow starter looks just like a poor expert
SETTLING = 2  # correlation times to drop from each turn
MOST_STEPS = 1_000_000  # of each expert; they bound the memory, and more would add no certainty
NOT_ENOUGH = "not enough data"
TOO_SHORT = "blocks too short to tell"


@dataclass(frozen=True)
class Verdict:
    steps: int
    longest_turn: int
    mean: float | None
    """Of all the steps, settled or not."""
    interval: tuple[float, float] | None
    """95% for the steady-state reward."""
    note: str = ""


def correlation_time(rewards: Array) -> float:
    """How many steps are worth one independent reward, by Geyer's initial monotone sequence."""
    size = len(rewards) // 2 * 2
    if size < 4 or np.ptp(rewards) < TINY:
        return 1.0
    spectrum = np.fft.rfft(rewards - rewards.mean(), 1 << (2 * size).bit_length())
    covariance = np.fft.irfft(abs(spectrum) ** 2)[:size]
    pairs = np.minimum.accumulate(covariance[0::2] + covariance[1::2]).clip(0)
    return max(1.0, float(2 * pairs.sum() / covariance[0] - 1))


def judge(turns: Mapping[str, Turns], episodic: bool) -> dict[str, Verdict]:
    """Each expert's interval, or the reason that it has none."""
    latest = {name: _latest(own) for name, own in turns.items()}
    joined = {name: np.concatenate([[], *own]) for name, own in latest.items()}
    # The expert with most data shows best how long this world remembers.
    most = max(joined.values(), key=len)
    memory, span = correlation_time(most), _span(joined)
    verdicts = {}
    for name, rewards in joined.items():
        time = max(memory, correlation_time(rewards))
        enough = len(rewards) >= LEAST_INDEPENDENT * time
        interval = _interval(latest[name], time, span, episodic) if enough else None
        steps = sum(map(len, turns[name]))
        verdicts[name] = Verdict(
            steps=steps,
            longest_turn=max(map(len, turns[name]), default=0),
            mean=float(sum(turn.sum() for turn in turns[name]) / steps) if steps else None,
            interval=interval,
            note="" if interval else TOO_SHORT if enough else NOT_ENOUGH,
        )
    return verdicts


def compare(turns: Mapping[str, Turns]) -> tuple[str | None, float]:
    """The expert that earned most per step, and one less the chance that luck explains its lead.

    A rival's few steps cannot show its own noise, so they are given at least the noise of the
    expert that drove most.
    """
    turns = {name: _latest(own) for name, own in turns.items()}
    joined = {name: np.concatenate([[], *own]) for name, own in turns.items()}
    if min(map(len, joined.values()), default=0) == 0:
        return None, 0.0
    most, span = max(joined.values(), key=len), _span(joined)
    memory = correlation_time(most)
    variances = {}
    for name, rewards in joined.items():
        typical_turn = sum(len(turn) ** 2 for turn in turns[name]) / len(rewards)
        noise = max(
            rewards.var() * correlation_time(rewards), most.var() * min(memory, typical_turn)
        )
        variances[name] = noise / len(rewards) + (span / 2 / len(rewards)) ** 2
    top = max(joined, key=lambda name: joined[name].mean())
    freedom, luck = max(1.0, len(joined[top]) / memory - 1), 0.0
    for name in joined.keys() - {top}:
        lead = joined[top].mean() - joined[name].mean()
        score = lead / math.sqrt(variances[top] + variances[name]) if span >= TINY else 0.0
        luck += 2 * special.stdtr(freedom, -score)
    return top, max(0.0, 1 - float(luck))


def _interval(turns: Turns, time: float, span: float, episodic: bool) -> tuple[float, float] | None:
    skip = 0 if episodic else max(math.ceil(SETTLING * time), _warm_up(turns))
    rests = [turn[skip:] for turn in turns if len(turn) > skip]
    settled = np.concatenate([[], *rests])
    if len(settled) < LEAST_INDEPENDENT * time:
        return None
    if not episodic and max(map(len, turns)) < LONG_TURN:
        return None
    own_time = correlation_time(settled)
    freedom = max(2.0, len(settled) / own_time / (1 if own_time < 2 else 4) - 1)
    error = settled.std(ddof=1) * math.sqrt(own_time / len(settled))
    # The second term is for rewards too rare to have been seen yet: the rule of three.
    margin = math.hypot(special.stdtrit(freedom, 0.975) * error, 3 * span / len(settled))
    # A strategy ends turns that go badly, so those that last are lucky ones. As in Corollary 1 of
    # the paper, each turn can be off by about one correlation time's worth of reward.
    bias = settled.std() * (own_time - 1) / 2 * len(rests) / len(settled)
    if bias > margin / 3 and not episodic:
        return None
    return float(settled.mean() - margin - bias), float(settled.mean() + margin + bias)


def _latest(turns: Turns) -> Turns:
    kept, room = [], MOST_STEPS
    for turn in reversed(turns):
        if room > 0:
            kept.append(turn[-room:])
        room -= len(turn)
    return kept[::-1]


def _span(joined: Mapping[str, Array]) -> float:
    extremes = [
        end for rewards in joined.values() if len(rewards) for end in (rewards.min(), rewards.max())
    ]
    return float(np.ptp(extremes)) if extremes else 0.0


def _warm_up(turns: Turns) -> int:
    """Steps to drop so that what is left of the turns shows no trend: for slow starters."""
    rewards = np.concatenate(list(turns))
    places = np.concatenate([np.arange(len(turn)) for turn in turns])
    skip, edge = 0, 4
    while len(late := rewards[places >= edge]) > len(rewards) / 4:
        early = rewards[(places >= edge // 2) & (places < edge)]
        noise = max(late.var(), early.var()) * correlation_time(late[:100_000])
        if abs(early.mean() - late.mean()) > 4 * math.sqrt(
            noise * (1 / len(early) + 1 / len(late))
        ):
            skip = 2 * edge
        edge *= 2
    return skip
