"""What the selector believes and has done, as names and plain numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.free_running import FreeRunning
from mdp_expert_selector.control.lockstep import Lockstep
from mdp_expert_selector.files.forms import REAL, Json
from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.record.oversight import compared
from mdp_expert_selector.record.terms import TermSums
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection import Selector

STATUS_NAME = "selection"
COMPARED = ("selector", "baseline", "gain", "low", "high")
Figures = dict[str, str | float]


def status_of(
    control: FreeRunning | Lockstep, config: SelectorConfig, legend: Legend, record: RecordWriter
) -> Figures:
    """A key is QUANTITY/EXPERT, or a quantity alone. What is not known yet is left out."""
    learner, selector, totals = control.learner, control.learner.selector, record.totals
    steps, estimates = sum([own.steps for own in totals.values()]), learner.estimates_here()
    roster = control.roster  # A pin does not change who leads.
    among = frozenset(
        n for n in roster.enabled if roster.is_live(n, control.clock.now) and n not in roster.banned
    )
    figures: Figures = {
        "situation": legend.describe(control.situation.now),
        "leader": learner.leader(among) if among and any(estimates.values()) else "",
        "driver": control.mux.driver,
        "reason": str(learner.reason or ""),
        "learning": int(selector.learning),
        "steps": steps,
    }
    if budget := selector.budget:
        figures["trials/share"] = learner.trial_steps / max(1, steps)
        figures["trials/budget"], figures["trials/debt"] = budget
    for name, overall in selector.estimates().items():
        figures[f"share/{name}"] = totals[name].steps / max(1, steps)
        if here := estimates[name]:
            figures[f"estimate/{name}"], figures[f"bound/{name}"] = here
        if overall:
            figures[f"overall/{name}"] = overall.mean
    everyone = sum(record.term_sums.values(), TermSums())
    for term, own in config.reward.terms.items():
        kind = "mean" if own.is_level else "per_hour"
        for whose, sums in {"": everyone, **record.term_sums}.items():
            if (figure := sums.figure(term, own.is_level, config.reward.period)) is not None:
                figures[f"{kind}/{term}/{whose}".removesuffix("/")] = figure
    return {**figures, **_comparison(selector, config)}


def _comparison(selector: Selector, config: SelectorConfig) -> Figures:
    """The keys are comparison/FIGURE for the reward, and comparison/FIGURE/TERM."""
    if not selector.parameters["baseline.share"]:
        return {}
    how = (config.meaning, config.episodic, bool(selector.weights))
    reward, terms = compared(selector.oversight.compare, *how)
    figures: Figures = {"baseline": selector.experts[0], "spells/share": selector.oversight.share}
    figures["spells/count"] = selector.oversight.watch.experiment.ledger.spells
    for term, own in {"": reward, **terms}.items():
        low, high = own["interval"] or (None, None)
        for key, value in {**own, "low": low, "high": high}.items():
            if key in COMPARED and value is not None:
                figures[f"comparison/{key}/{term}".removesuffix("/")] = value
    return figures


def read_status(texts: Mapping[str, str]) -> Json | None:
    """Parse the figures of `status_of`, grouped by expert. None if they are not a selector's."""
    status: Json = {"trials": {}, "terms": {}, "experts": defaultdict(dict)}
    status.update(baseline=texts.get("baseline"), spells={}, comparison=defaultdict(dict))
    try:
        status.update({key: texts[key] for key in ("situation", "leader", "driver", "reason")})
        status.update(learning=bool(int(texts["learning"])), steps=int(texts["steps"]))
        for key, text in texts.items():
            match key.split("/"):
                case ["trials" | "spells" as group, what]:
                    status[group][what] = REAL.read(float(text))
                case ["comparison", what, *term]:
                    status["comparison"]["/".join(term)][what] = REAL.read(float(text))
                case ["mean" | "per_hour" as kind, term, *expert]:
                    whose = status["experts"][expert[0]] if expert else status["terms"]
                    whose[f"{term}, {kind.replace('_', ' ')}"] = REAL.read(float(text))
                case [quantity, name]:
                    status["experts"][name][quantity] = REAL.read(float(text))
    except (KeyError, ValueError):
        return None
    return status if len(status["trials"]) in (0, 3) else None
