"""A summary in sentences, for the terminal and the page alike."""

from __future__ import annotations

import json

from mdp_expert_selector.analysis.baseline import OTHER_BAG, PINNED, SPELLS
from mdp_expert_selector.analysis.figures import (
    against,
    count,
    digits_for,
    duration,
    figure,
    signed,
)
from mdp_expert_selector.analysis.maps import to_draw
from mdp_expert_selector.files.forms import Json

ESTIMATES = (
    "The figures under the experts are the selector's estimates of their reward, with a credit "
    "for leading to better situations."
)
FORECAST = (
    "This is the model's forecast for a robot that no longer tries anything, and no measurement. "
    "Both rewards are by the weights that were set."
)
NO_RANKING = (
    "Each drove in other situations, so these figures do not rank them. A penalty is listed under "
    "whoever drove when it came, who need not have caused it."
)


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
        return f"Cannot tell whether it helped: {baseline['missing']}."
    low, high = interval
    verdict = "It helped" if low > 0 else "It cost reward" if high < 0 else "No clear gain yet"
    verdict += "" if baseline["basis"] == SPELLS else ", by a comparison that was not randomised"
    return (
        f"{verdict}: {signed(gain)} reward per {unit} over {name} alone "
        f"(95% interval {signed(low)} to {signed(high)})."
    )


def overall_headline(result: Json) -> str:
    """The headline for a bag of several runs."""
    baseline, runs = result["baseline"], len(result["selectors"])
    unit = next((s["per"] for s in result["selectors"] if s["baseline"]["interval"]), "step")
    which = f"all {runs}" if baseline["runs"] == runs else f"{baseline['runs']} of the {runs}"
    over = f" That is over {which} runs." if baseline["interval"] else ""
    return headline(baseline, unit) + over


def by_term(baseline: Json) -> list[str]:
    """Each term against the baseline, with its 95% interval. A lone level is left out."""
    terms = baseline["terms"] if baseline["interval"] else {}
    return [
        against(name, own) for name, own in terms.items() if len(terms) > 1 or own["unit"] != "mean"
    ]


def basis(summary: Json) -> list[str]:
    """What the gain rests on, and what would make it surer."""
    baseline, sentences = summary["baseline"], []
    name, got, spells = baseline["name"], baseline["selector"], baseline["spells"]
    if baseline["interval"]:
        digits = digits_for(got, baseline["gain"])
        pieces = count(spells, "episode" if summary["unit"] == "episode" else "minute")
        where = {
            SPELLS: f"in {count(spells, 'spell')} that were drawn at random",
            PINNED: f"in the {pieces} for which it was pinned",
            OTHER_BAG: f"in the {pieces} of the other bag",
        }[baseline["basis"]]
        sentences.append(
            f"The robot earned {figure(got, digits)} per {summary['per']} in all, and {name} alone "
            f"earned {figure(baseline['baseline'], digits)} {where}."
        )
        if baseline["basis"] != SPELLS:
            sentences.append("Whatever else was different at those times is in the gain too.")
    elif summary["steps"] and not spells:
        sentences.append(
            "To measure it, run with learning on, and baseline.share above 0. "
            f"Or pin {name} for some minutes, or give report a second bag in which it drove alone."
        )
    for term, own in baseline["glitches"].items():
        sentences.append(
            f"Left out of the comparison: {count(own['count'], 'glitch')} in {term}, of up to "
            f"{figure(own['largest'])}. If that was real, give it a term that counts events."
        )
    for term, cap in summary["caps"].items():
        if (rate := summary["terms"].get(term, {}).get("all")) is not None:
            sentences.append(
                f"{term} came {figure(rate)} times an hour over the whole run. At the end its cap "
                f"was {figure(cap)}, and the estimates below include what that adds to its cost."
            )
    if baseline["exact"] is not None:
        sentences.append(f"The simulator knows the true gain: {signed(baseline['exact'])}.")
    return sentences


def best(summary: Json) -> str:
    """Which expert the strategy held to be best at the end."""
    if summary["best"]:
        return f"By the strategy's estimates at the end, {summary['best']} is best."
    if not summary["by_situation"]:
        return "It is not clear yet which expert is best."
    if summary["where"] is None:
        return "The bag has no whole snapshot of what was learned. Record for some minutes more."
    return where_sentence(summary["where"])


def map_title(chart: Json) -> str:
    return ", ".join(f"{feature} {label}" for feature, label in chart["situation"].items())


def trouble(chart: Json, term: str) -> str:
    """What the second map shows. `term` is empty if it has no penalty."""
    cells, sentence = chart["cells"], ""
    if term:
        worst = max(cells, key=lambda cell: abs(cell["penalties"].get(term, {"total": 0})["total"]))
        x, y = ((worst[axis] + 0.5) * chart["resolution"] for axis in "xy")
        own = worst["penalties"][term]
        amount = (
            f"a mean of {figure(own['rate'])}"
            if own["unit"] == "mean"
            else f"{figure(own['total'])} in all"
        )
        sentence = f"The circles show where {term} happened. "
        sentence += f"The largest is at ({x:.12g}, {y:.12g}), with {amount}. "
    if poor := sum([cell["poor"] for cell in cells]):
        return (
            f"{sentence}In {count(poor, 'dark cell')}, even the best expert earns over a quarter "
            "less than is usual. Another controller, or a change to the site, might pay there."
        )
    return f"{sentence}No cell is known in which every expert does badly."


def where_sentence(where: Json) -> str:
    cells = [cell for chart in to_draw(where) for cell in chart["cells"]]
    places, kind = (cells, "cell") if cells else (where["labels"], "situation")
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
    """The true regret, which only a simulator knows. Empty if the choice is by situation."""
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
    exceptions = "".join(f" On {robot}, {other} is." for robot, other in odd.items())
    return f"{opening}, {top} is clearly the best of {', '.join(verdict['experts'])}.{exceptions}"
