"""Whether an episode gets a score, and what it costs its expert if not."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.control.roster import Roster
from mdp_expert_selector.record.events import Cause, What
from mdp_expert_selector.record.terms import add_terms
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection import Choice, Reason
from mdp_expert_selector.selection.strategy import LARGEST_REWARD

ESCAPES = (Cause.STOPPED, Cause.CANCELLED, Cause.REWARD_GAPS)
"""Causes of an unscored episode that a bad expert can bring about, and so avoid any score."""
ESCAPES_UNTIL_REST = 3  # in a row; an operator may well cancel two goals for reasons of their own
MOST_DROPPED = (
    0.1  # share of an episode's rewards that may be NaN, and leave its return nearly true
)
TRUSTED = (Reason.LEADS, Reason.BEST_KNOWN)
CHARGE_MEMORY = 20  # episodes


@dataclass
class Episode:
    choice: Choice | None = None
    total: float = 0.0
    values: dict[str, float] = field(default_factory=dict)
    """Summed over its steps, by term."""
    unfair_cause: Cause | None = None
    """The first reason that the total is no fair score."""
    penalties: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The sum of the negative rewards, by who drove."""
    penalty_values: defaultdict[str, dict[str, float]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """The `penalties`, split by term."""
    capped: defaultdict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    """The events that have a cap, by who drove and by term."""
    failed: set[str] = field(default_factory=set)
    rewards: int = 0
    dropped: int = 0


class EpisodeJudge:
    """An episode is scored only if one choice drove all of it, undisturbed.

    A bad expert must not profit from that rule. Where the penalties of an unscored episode exceed
    those of a usual episode, the excess is added to the expert's next score. An expert whose
    episodes keep ending without a score has to rest.
    """

    def __init__(self, learner: Learner, roster: Roster, record: RecordWriter) -> None:
        self.episode = Episode(unfair_cause=Cause.START_UNSEEN)
        self._learner, self._roster, self._record = learner, roster, record
        self._escapes: Counter[str] = Counter()
        self._scored = 0
        self._usual_penalty = self._usual_steps = 0.0
        self._steps = 0
        """Since the last scored episode, so that the unscored ones count for the caps too."""

    def driven_by(self, choice: Choice, now: float) -> None:
        before = self.episode.choice
        if before is not None and choice is not before:
            self.spoil(Cause.REPLACED)
            # A rival that is banned on every route would be tried for ever, so it must rest. The
            # leader does not rest for a ban.
            is_banned_rival = before.expert in self._roster.banned and before.reason not in TRUSTED
            if is_banned_rival or not self._roster.is_live(before.expert, now):
                self.episode.failed.add(before.expert)
        self.episode.choice = choice

    def accepts(self, reward: float) -> bool:
        usable = self._learner.accepts(reward)
        self.episode.rewards += 1
        self.episode.dropped += not usable
        return usable

    def add(self, reward: float, values: Mapping[str, float]) -> None:
        """`values` are the reward's terms."""
        episode = self.episode
        episode.total += reward
        self._steps += 1
        add_terms(episode.values, values)
        if episode.choice is None:
            return
        expert, caps = episode.choice.expert, self._learner.selector.oversight.at_most
        if reward < 0:
            episode.penalties[expert] += reward
            add_terms(episode.penalty_values[expert], values)
        add_terms(episode.capped[expert], {term: values[term] for term in caps if term in values})

    def spoil(self, cause: Cause) -> None:
        self.episode.unfair_cause = self.episode.unfair_cause or cause

    def close(self, learning: bool) -> None:
        """Judge the episode and open the next. Only here can `learning` change without a switch."""
        if self.episode.dropped > MOST_DROPPED * self.episode.rewards:
            self.spoil(Cause.REWARD_GAPS)
        self._learner.set_learning(learning)
        if self.episode.choice is not self._learner.selector.choice:
            self.spoil(Cause.REPLACED)
        episode, self.episode = self.episode, Episode()
        if episode.choice is None:
            return
        self._roster.back_off.now += 1
        if episode.unfair_cause is None:
            self._score(episode, episode.choice.expert)
        else:
            self._leave_unscored(episode, episode.choice.expert, episode.unfair_cause)

    def _score(self, episode: Episode, expert: str) -> None:
        total = min(max(episode.total, -LARGEST_REWARD), LARGEST_REWARD)
        self._scored += 1
        weight = 1 / min(self._scored, CHARGE_MEMORY)
        self._usual_steps += weight * (self._steps - self._usual_steps)
        self._steps = 0
        self._learner.episodes_last(self._usual_steps)
        self._learner.credit(total, self._learner.told.of_episode(episode.values))
        self._roster.back_off.drove_well(expert, 1)
        del self._escapes[expert]
        self._usual_penalty += weight * (episode.penalties[expert] - self._usual_penalty)

    def _leave_unscored(self, episode: Episode, expert: str, cause: Cause) -> None:
        self._record.note(What.UNSCORED_EPISODE, expert, cause)
        charged = self._charge(episode)
        self._charge_capped(episode)
        for name in sorted(episode.failed - {expert}):
            self._roster.rest(name, Cause.REPLACED)
        # A stream of goals that preempt each other is no fault of an expert that has a score.
        is_untried = self._learner.selector.estimates()[expert] is None
        if cause in ESCAPES or (cause is Cause.PREEMPTED and is_untried):
            self._escapes[expert] += 1
            crashed = cause is Cause.STOPPED and expert in charged
            if crashed or self._escapes[expert] >= ESCAPES_UNTIL_REST:
                self._roster.rest(expert, cause)
                self._learner.interrupt()

    def _charge(self, episode: Episode) -> set[str]:
        """Charge the unusual penalties of an unscored episode. Returns who was charged."""
        is_unknown_remnant = episode.unfair_cause is Cause.START_UNSEEN and not self._scored
        if episode.unfair_cause in (Cause.OVERRULED, Cause.NO_LEARNING) or is_unknown_remnant:
            return set()
        charged = {name for name, total in episode.penalties.items() if total < self._usual_penalty}
        for name in sorted(charged):
            charge = episode.penalties[name] - self._usual_penalty
            share = charge / episode.penalties[name]
            values = {term: share * value for term, value in episode.penalty_values[name].items()}
            for term in episode.capped[name].keys() & values.keys():
                episode.capped[name][term] -= values[term]
            self._learner.credit_late(name, charge, self._learner.told.of_step(values))
        return charged

    def _charge_capped(self, episode: Episode) -> None:
        """A cap counts every event, so the rest of those are passed on too."""
        told = self._learner.told
        for name, counts in episode.capped.items():
            if rest := {term: count for term, count in sorted(counts.items()) if count > 0}:
                charge = sum([told.weights[term] * count for term, count in rest.items()])
                self._learner.credit_late(name, charge, told.of_step(rest))
