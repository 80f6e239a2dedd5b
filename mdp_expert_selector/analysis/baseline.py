"""The gain over the baseline as plain data, or what is missing to tell it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mdp_expert_selector.analysis.arrays import TINY
from mdp_expert_selector.analysis.changes import Change
from mdp_expert_selector.analysis.gain import gain_over
from mdp_expert_selector.analysis.intervals import LONG_TURN
from mdp_expert_selector.analysis.pooled import reward_of
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.errors import unknown
from mdp_expert_selector.stored import Json

LEAST_STEPS, LEAST_EPISODES = 100, 20  # in all; fewer cannot show how noisy the reward is
LEAST_OWN = 2  # steps or episodes of the baseline
MOST_UNTRIED = 0.5  # of the run


def check_name(baseline: str, timelines: Sequence[Timeline]) -> None:
    experts = dict.fromkeys(name for timeline in timelines for name in timeline.experts)
    if baseline and baseline not in experts:
        raise unknown("baseline", baseline, experts)


def compare_with(baseline: str, timeline: Timeline, changes: Sequence[Change]) -> Json:
    name, episodic = baseline or next(iter(timeline.experts), ""), timeline.header.episodic
    rewards, units = np.asarray(timeline.rewards), "episodes" if episodic else "steps"
    result: Json = {"name": name, "gain": None, "interval": None, "missing": ""}
    result.update(
        steps=0, longest_turn=0, exact=_exact(name, timeline), outlier=None, holds_within=None
    )
    if not len(rewards):
        return {**result, "missing": f"no {units} were scored"}
    number = timeline.experts.index(name) if name in timeline.experts else -1
    own = timeline.pieces[timeline.pieces.experts == number]
    if not len(own):
        return {**result, "missing": f"{name} never drove"}
    steps = int(own.steps.sum())
    result.update(steps=steps, longest_turn=int((own.ages + own.steps).max()))
    if steps == len(rewards):
        return {**result, "gain": 0.0, "missing": f"only {name} drove"}
    if np.ptp(rewards) < TINY:
        return {**result, "gain": 0.0, "missing": f"the reward was always {rewards[0]:g}"}
    gain = gain_over(number, timeline.pieces, changes, episodic)
    result.update(gain=gain.estimate, outlier=_outlier(timeline))
    least = LEAST_EPISODES if episodic else LEAST_STEPS
    if len(rewards) < least:
        return {**result, "missing": f"it takes {least} {units}, and there are {len(rewards)}"}
    if steps < LEAST_OWN:
        return {**result, "missing": f"it takes {LEAST_OWN} {units} of {name}, which had {steps}"}
    if gain.untried > MOST_UNTRIED:
        when = f"the conditions of {gain.untried:.0%} of the run"
        return {**result, "missing": f"{name} was never tried in {when}"}
    # With situations an expert gets whole visits. Without, it may never be left to get going.
    is_cut_short = not (episodic or timeline.has_situations) and result["longest_turn"] < LONG_TURN
    result["holds_within"] = result["longest_turn"] if is_cut_short else None
    return {**result, "interval": [gain.low, gain.high]}


def over_all(timelines: Sequence[Timeline], summaries: Sequence[Json]) -> Json:
    """The mean of the runs that have an interval, by their steps. So are the ends of theirs."""
    measured = [
        pair for pair in zip(timelines, summaries, strict=True) if pair[1]["baseline"]["interval"]
    ]
    if len(measured) < 2:
        longest = max([summary for _, summary in measured] or summaries, key=lambda s: s["steps"])
        return {**longest["baseline"], "runs": len(measured)}
    each, weights = [s["baseline"] for _, s in measured], [s["steps"] for _, s in measured]
    result = {
        "name": each[0]["name"],
        "gain": None,
        "interval": None,
        "missing": "",
        "runs": len(measured),
    }
    result.update(
        steps=sum([own["steps"] for own in each]),
        longest_turn=max([own["longest_turn"] for own in each]),
        exact=None,
        outlier=None,
        holds_within=max(
            [own["holds_within"] for own in each], key=lambda steps: steps or LONG_TURN
        ),
    )
    if len({own["name"] for own in each}) > 1:
        return {**result, "missing": "the runs have different baselines; name one with --baseline"}
    if any(reward_of(timeline) != reward_of(measured[0][0]) for timeline, _ in measured):
        return {**result, "missing": "the runs have different rewards"}
    gain, *ends = np.average([[own["gain"], *own["interval"]] for own in each], 0, weights).tolist()
    return {**result, "gain": gain, "interval": ends}


def _outlier(timeline: Timeline) -> Json | None:
    """One reward that outweighs all others. Only its owner knows a glitch from a crash."""
    distances = abs(np.subtract(timeline.rewards, np.median(timeline.rewards)))
    if 2 * distances[step := int(distances.argmax())] <= distances.sum():
        return None
    return {"reward": timeline.rewards[step], "when": timeline.when(timeline.moment(step))}


def _exact(name: str, timeline: Timeline) -> float | None:
    """By the simulator's steady rewards."""
    steps, steady = len(timeline.rewards), timeline.steady_rewards
    if not steps or 0 not in steady or not all(name in phase for phase in steady.values()):
        return None
    spans = pairwise([*(since for since in steady if since < steps), steps])
    return (sum(timeline.rewards) - sum([steady[a][name] * (b - a) for a, b in spans])) / steps
