"""A summary in sentences, for the terminal and the page alike."""

from __future__ import annotations

import json

from mdp_expert_selector.analysis.figures import count, digits_for, duration, figure, signed
from mdp_expert_selector.analysis.intervals import LONG_TURN
from mdp_expert_selector.stored import Json

WELL_SEEN = 0.8  # of the steps; a baseline that drove this much lacks no further turns
ESTIMATES = (
    "The figures under the experts are the selector's estimates of their reward, with a credit "
    "for leading to better situations."
)
FORECAST = (
    "This is the model's forecast for a robot that no longer tries anything, and no measurement. "
    "Both rewards are by the weights that were set."
)
NO_RANKING = "Each drove in other situations, so these figures do not rank them."


def scope(summary: Json) -> str:
    """Whose run it is, and how long."""
    steps, switches = count(summary["steps"], summary["unit"]), sum(summary["switches"].values())
    began = f", from {summary['began']}" if summary["began"] else ""
    return (
        f"{summary['selector']} with {summary['strategy']}: {steps} and "
        f"{count(switches, 'switch')} in {duration(summary['seconds'])}{began}"
    )


def headline(baseline: Json, unit: str) -> str:
    name, gain, interval = baseline["name"], baseline["gain"], baseline["interval"]
    if interval is None:
        return f"Cannot tell yet whether it helped: {baseline['missing']}."
    low, high = interval
    verdict = "It helped" if low > 0 else "It cost reward" if high < 0 else "No clear gain yet"
    if low > 0 and (within := baseline["holds_within"]):
        verdict += f", unless {name} needs over {count(within, 'step')} to get going"
    return (
        f"{verdict}: {signed(gain)} reward per {unit} over {name} alone "
        f"(95% interval {signed(low)} to {signed(high)})."
    )


def overall_headline(result: Json) -> str:
    """For a bag of several runs."""
    baseline, runs = result["baseline"], len(result["selectors"])
    unit = next((s["per"] for s in result["selectors"] if s["baseline"]["interval"]), "step")
    which = f"all {runs}" if baseline["runs"] == runs else f"{baseline['runs']} of the {runs}"
    over = f" That is over {which} runs." if baseline["interval"] else ""
    return headline(baseline, unit) + over


def basis(summary: Json) -> list[str]:
    """What the gain rests on, and what would make it surer."""
    baseline, unit, sentences = summary["baseline"], summary["unit"], []
    name, interval, mean = baseline["name"], baseline["interval"], summary["mean_reward"]
    if interval:
        digits = digits_for(mean, baseline["gain"])
        sentences.append(
            f"The selector earned {figure(mean, digits)} per {summary['per']}. Judging by its "
            f"{count(baseline['steps'], unit)} in this run, {name} alone would have earned about "
            f"{figure(mean - baseline['gain'], digits)}."
        )
        is_said = interval[0] > 0 and baseline["holds_within"]
        if unit == "step" and baseline["longest_turn"] < LONG_TURN and not is_said:
            sentences.append(
                f"{name} never drove for more than {count(baseline['longest_turn'], unit)} in a "
                "row. If it needs longer to get going, the gain is less."
            )
    if outlier := baseline["outlier"]:
        sentences.append(
            f"One reward, of {figure(outlier['reward'])} at {outlier['when']}, outweighs all the "
            "others. If that was a glitch, these figures mean nothing."
        )
    is_open = not interval or interval[0] <= 0 <= interval[1]
    if is_open and baseline["steps"] < WELL_SEEN * summary["steps"]:
        sentences.append(
            f"A longer run will say more, above all if you pin {name} for a part of that run."
        )
    if baseline["exact"] is not None:
        sentences.append(f"The simulator knows the true gain: {signed(baseline['exact'])}.")
    return sentences


def best(summary: Json) -> str:
    """Which expert earned most, how sure that is, and for which turns it holds."""
    change, where = summary["last_change"], summary["where"]
    when = f"since the change at {summary['unit']} {change:,}" if change else "in this run"
    if summary["best"]:
        sentence = f"{summary['best']} earned most {when}, with {_sure(summary)} confidence."
        if within := summary["best_within"]:
            sentence += f" That holds only for turns of up to {count(within, 'step')}: "
            sentence += "one of the others had none longer, and might be a slow starter."
        return sentence
    if not summary["by_situation"]:
        return f"Not enough data to tell which expert is best {when}."
    if where is None:
        return "The bag has no whole snapshot of what was learned. Record for some minutes more."
    return where_sentence(where)


def where_sentence(where: Json) -> str:
    chart = where["map"]
    places, kind = (chart["cells"], "cell") if chart else (where["labels"], "situation")
    sure = [place["steps"] for place in places if place["sure"]]
    sentence = f"The best expert is clear in {len(sure):,} of {count(len(places), kind)}"
    if any(sure):
        sentence += f", which had {sum(sure) / sum(p['steps'] for p in places):.0%} of the driving"
    return f"{sentence}."


def where_notes(where: Json) -> list[str]:
    notes = [
        f"The ban of {name} in {', '.join(labels)} never applied: the robot met no such label."
        for name, labels in where["unmet_bans"].items()
    ]
    stale = "This is from before the last gap in the record, since no whole snapshot came after it."
    return notes if where["is_final"] else [stale, *notes]


def what_if(answer: Json) -> str:
    changed, steps = answer["changed"], answer["steps"]
    asked = ", ".join(f"{name}={json.dumps(value)}" for name, value in answer["set"].items())
    sentence = f"With {asked}, {len(changed):,} of {count(answer['situations'], 'situation')}"
    sentence += " would change hands"
    if changed and steps:
        sentence += (
            f", which had {sum([row['steps'] for row in changed]) / steps:.0%} of the driving"
        )
    if stranded := sum([row["would_be"] is None for row in changed]):
        sentence += f". In {stranded:,} nobody could drive. The forecast leaves those out"
    return f"{sentence}."


def trials(summary: Json) -> str:
    if (spent := summary["trials"]) is None:
        return ""
    seconds, steps = spent["seconds"], spent["steps"]
    amount = duration(seconds) if seconds else count(steps, summary["unit"])
    return f"Trials took {spent['share']:.1%} of the driving, or {amount}."


def regret(summary: Json) -> str:
    """Only a simulator knows it. It says nothing of a selector that chooses by situation."""
    total, steps = summary["regret"]["total"], summary["regret"]["steps"]
    if not summary["regret"]["true"] or summary["by_situation"]:
        return ""
    luck = " By luck it earned more than the best expert does on average." if total < 0 else ""
    return f"True regret: {total:,.1f} in {steps:,} simulated steps.{luck}"


def pooled(result: Json) -> str:
    verdict = result["pooled"]
    opening, top = f"Over all {len(verdict['robots'])} robots", verdict["best"]
    if top is None:
        return (
            f"{opening}, no one expert is known to be best: {verdict['note'] or 'not enough data'}."
        )
    odd = {
        own["selector"]: own["best"]
        for own in result["selectors"]
        if own["best"] not in (None, top)
    }
    exceptions = "".join(f" On {robot}, {other} did." for robot, other in odd.items())
    among = ", ".join(verdict["experts"])
    return f"{opening}, {top} earned most of {among}, with {_sure(verdict)} confidence.{exceptions}"


def _sure(verdict: Json) -> str:
    return "over 99.9%" if verdict["confidence"] > 0.999 else f"{verdict['confidence']:.1%}"
