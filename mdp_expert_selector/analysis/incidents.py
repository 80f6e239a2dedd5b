"""Stops, dropouts and the like, counted by their cause."""

from __future__ import annotations

from mdp_expert_selector.analysis.timeline import AT_START_UP, Mark, Timeline
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.events import Cause, What

CAUSES = {
    Cause.SILENT: "it fell silent",
    Cause.NOT_FINITE: "its commands held NaN or infinity",
    Cause.OLD_STAMP: "its stamps were too old",
    Cause.UNREADABLE: "its commands could not be read",
    Cause.REWARD_MISSING: "the reward was missing",
    Cause.REWARD_GAPS: "the reward had gaps",
    Cause.START_UNSEEN: "its start was not seen",
    Cause.END_UNSEEN: "its end was not seen",
    Cause.NO_CONTROLLER: "it failed or ended without the controller's doing",
    Cause.STOPPED: "the robot was stopped",
    Cause.TIME_JUMP: "time jumped",
    Cause.REPLACED: "its expert was replaced",
    Cause.CANCELLED: "its goal was cancelled",
    Cause.PREEMPTED: "a newer goal took its place",
    Cause.OVERRULED: "the robot did not follow the selector",
    Cause.NO_LEARNING: "learning was off",
    Cause.STALE_OBSERVATION: "the observation was stale",
    Cause.STALLED_CLOCK: "/clock had stalled",
}
STOPPED, TAKEN_OVER = "Stopped", "Taken over"
NOT_RECORDED = "this version of the record does not say"
LOCK_EFFECTS = {
    "forward": TAKEN_OVER,
    "bar": "Experts barred",
    "no_trials": "No trials",
    "no_learning": "No learning",
}
# By a mark's `what`: the incident, and its cause if the record gives none.
KINDS = {
    What.STOP.value: (STOPPED, ""),
    What.ALL_BANNED.value: (STOPPED, "bans left nobody to drive"),
    What.DROPOUT.value: ("{} dropped out", NOT_RECORDED),
    What.REST.value: ("{} was rested", NOT_RECORDED),
    What.UNSCORED_EPISODE.value: ("Episode not scored", NOT_RECORDED),
    What.LOST_REWARD.value: ("Step not scored", "its reward never came"),
    What.TIME_JUMP.value: ("Time jumped", "the clock was set, or a bag looped"),
    "restart": ("Restarted", "the selector resumed from its checkpoint"),
    "reset": ("Forgot {}", "the reset service was called"),
    "gap": ("Gap in the record", "messages are missing from the bag"),
}


def explain(mark: Mark, parameters: Json) -> tuple[str, str] | None:
    """What happened and why, or None for what is routine."""
    if mark.what == What.LOCK.value:
        if mark.cause == AT_START_UP:
            return "Start-up", f"the lock {mark.about} was engaged, or had yet to be heard"
        effect = str(parameters.get(f"lock.{mark.about}.effect"))
        return LOCK_EFFECTS.get(effect, STOPPED), f"the lock {mark.about} was engaged"
    if mark.what not in KINDS:
        return None
    what, cause = KINDS[mark.what]
    return what.format(mark.about), CAUSES[Cause(mark.cause)] if mark.cause else cause


def incidents(timeline: Timeline) -> list[Json]:
    """One entry for each kind and cause. `seconds` is how long they lasted in all, if known."""
    found: dict[tuple[str, str], Json] = {}
    for mark in timeline.marks:
        if key := explain(mark, timeline.parameters):
            entry = found.setdefault(
                key, {"what": key[0], "cause": key[1], "count": 0, "seconds": None}
            )
            entry.update(count=entry["count"] + 1, last=timeline.when(mark.at))
            if mark.until:
                entry["seconds"] = (entry["seconds"] or 0.0) + mark.until.seconds - mark.at.seconds
    return sorted(found.values(), key=lambda entry: (-(entry["seconds"] or 0), -entry["count"]))
