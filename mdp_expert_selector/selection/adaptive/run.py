"""All that the strategy remembers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from mdp_expert_selector.selection.adaptive.atlas import Atlas
from mdp_expert_selector.selection.adaptive.changes import Changes
from mdp_expert_selector.selection.adaptive.fleet.peers import Fleet
from mdp_expert_selector.selection.adaptive.flicker import Flicker
from mdp_expert_selector.selection.adaptive.handover import Jolts
from mdp_expert_selector.selection.adaptive.limits import Budget, Hold
from mdp_expert_selector.selection.adaptive.outliers import Held, Outliers
from mdp_expert_selector.selection.adaptive.pace import EPISODIC, RARE_WAIT, Terms, terms_for
from mdp_expert_selector.selection.adaptive.payments import Payments
from mdp_expert_selector.selection.adaptive.place import Place
from mdp_expert_selector.selection.adaptive.slump import Slump
from mdp_expert_selector.selection.adaptive.stretch import Stretch
from mdp_expert_selector.selection.situation import BLIND, Situation
from mdp_expert_selector.selection.strategy import Reason

LARGEST_GAIN = 2.0  # standard deviations of the stretches, whatever other places pay
STEPS_PER_REFRESH, SAVED_REFRESHES = 16, 1000  # in the long run, and at once


@dataclass
class Standing:
    """What is known of an expert, wherever it drives."""

    last_scored_in: Situation | None = None
    owed: float = 0.0
    """Late rewards that came before it had a score to add them to."""
    warm_up: float = 0.0
    """The steps that it needs to reach its level, if it was seen to start slowly."""


@dataclass(slots=True)
class Turn:
    """One expert's stretches in a row."""

    expert: str = ""
    steps: int = 0
    losing_steps: int = 0
    """The latest steps in which it was not the leader."""
    trial: Reason | None = None
    lead: float = 0.0
    """What the trial has earned above the leader's mean."""
    long_trial_steps: int = 0

    def add(self, stretch: Stretch) -> None:
        self.steps += stretch.steps
        if stretch.is_rival:
            self.losing_steps += stretch.steps
        if stretch.to_beat is not None:
            self.lead += stretch.scored_reward - stretch.to_beat * stretch.scored_steps


@dataclass(slots=True)
class Visit:
    situation: Situation
    is_new: bool = True
    """Whether nobody has driven since it began."""
    steps: int = 0
    reward: float = 0.0
    drivers: dict[str, int] = field(default_factory=dict)
    """Their steps, also from before it was overdue."""


@dataclass
class Run:
    now: int = 0
    """In steps or episodes."""
    origin: float = 0.0
    """The first reward. It is taken off all others, so that equal rewards tie exactly."""
    wait: float = 1.0
    """The steps between payments, as of the latest choice."""
    no_rivals_until: int = 0
    refreshes_paid_until: int = 0
    atlas: Atlas = field(default_factory=Atlas)
    payments: Payments = field(default_factory=Payments)
    outliers: Outliers = field(default_factory=Outliers)
    changes: Changes = field(default_factory=Changes)
    slump: Slump = field(default_factory=Slump)
    flicker: Flicker = field(default_factory=Flicker)
    jolts: Jolts = field(default_factory=Jolts)
    fleet: Fleet = field(default_factory=Fleet)
    budget: Budget = field(default_factory=Budget)
    hold: Hold = field(default_factory=Hold)
    turn: Turn = field(default_factory=Turn)
    visit: Visit | None = None
    stretch: Stretch | None = None

    @property
    def pay_is_rare(self) -> bool:
        return self.wait > RARE_WAIT

    def terms(self, place: Place, episodic: bool) -> Terms:
        if episodic:
            return EPISODIC
        stay = math.inf if place.situation == BLIND else self.atlas.usual_stay(place)
        return terms_for(stay, self.wait)

    def afford_refresh(self) -> bool:
        """Recomputing beliefs is most of the work, so each step earns only a part of one."""
        if self.refreshes_paid_until > self.now + SAVED_REFRESHES * STEPS_PER_REFRESH:
            return False
        self.refreshes_paid_until = max(self.refreshes_paid_until, self.now) + STEPS_PER_REFRESH
        return True

    def gain(self, place: Place, leader: str) -> float:
        """Payments are measured over all places, so only a lone one can be compared with them."""
        if len(self.atlas.places) == 1:
            arm = place.arms.get(leader)
            return self.payments.gain(arm.mean if arm else None)
        return min(self.payments.gain(None), LARGEST_GAIN * math.sqrt(self.atlas.noise.spread))

    @property
    def here(self) -> Place:
        assert self.visit is not None
        return self.atlas.places.opened[self.visit.situation]

    def own_means(self, place: Place, pay_is_rare: bool) -> dict[str, float]:
        """To compare with peers'. A first payment counts, since they will have had its like."""
        means = self.atlas.worth.apart_from_pace(place, pay_is_rare)
        for held in self.outliers.likely():
            if held.situation == place.situation and held.expert in means:
                means[held.expert] += (held.reward - held.counted) / place.arms[held.expert].steps
        return means

    def is_scoring(self, expert: str) -> bool:
        stretch = self.stretch
        return stretch is not None and stretch.expert == expert and stretch.scored_steps > 0

    def credit_late(self, situation: Situation, expert: str, reward: float) -> None:
        """Add to what an expert has earned there, unless that has been forgotten since."""
        stretch, place = self.stretch, self.atlas.places.get(situation)
        if stretch and self.is_scoring(expert) and place is self.here:
            stretch.reward += reward
            stretch.scored_reward += reward
        elif place and expert in place.arms:
            self.atlas.add_late(place, expert, reward)

    def release(self, released: Sequence[Held]) -> None:
        """Pay what was held back. Evidence that was mostly held back is dropped: it was a level."""
        for held in released:
            self.credit_late(held.situation, held.expert, held.reward - held.counted)
        counts = Counter((held.situation, held.expert) for held in released)
        for (situation, expert), count in counts.items():
            place = self.atlas.places.get(situation)
            arm = place.arms.get(expert) if place else None
            if place and arm and count > max(1, arm.steps / 2):
                self.atlas.forget(place, [expert])
                self.atlas.places.put(place)
                self.atlas.noise.steps_within = 0.0
