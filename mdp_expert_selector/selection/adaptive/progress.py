"""All that `adaptive_ucb` stores, and how its parts keep the beliefs up to date."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.selection.adaptive.beliefs import Beliefs, Residual
from mdp_expert_selector.selection.adaptive.conditions import TICK, ChangeDetector
from mdp_expert_selector.selection.adaptive.evidence import Evidence
from mdp_expert_selector.selection.adaptive.experience import FIRST_COLUMNS
from mdp_expert_selector.selection.adaptive.fit import LONG_STAY
from mdp_expert_selector.selection.adaptive.flicker import Flicker
from mdp_expert_selector.selection.adaptive.limits import Turn
from mdp_expert_selector.selection.adaptive.memory import FitRequest, Memory
from mdp_expert_selector.selection.adaptive.packing import MOST_CONDITIONS
from mdp_expert_selector.selection.adaptive.policy import Policy
from mdp_expert_selector.selection.adaptive.segmenter import Segmenter
from mdp_expert_selector.selection.adaptive.slumps import Slumps
from mdp_expert_selector.selection.schema import Schema
from mdp_expert_selector.selection.situation import BLIND, Situation
from mdp_expert_selector.selection.strategy import LARGEST_REWARD

MAX_PEERS = 1000
GONE = 36_000  # steps without news; only then does a peer make room for another


@dataclass
class Standing:
    """What is stored about one expert, apart from its rows in the table."""

    last_situation: Situation | None = None
    """Where the expert was last scored. None while it is untried."""
    owed: dict[str, float] = field(default_factory=dict)
    """Late rewards by term. They are added once the expert has finished its next stretch."""


@dataclass
class Peers:
    evidence: dict[str, Evidence] = field(default_factory=dict)
    """Each peer's latest evidence. The peer that was heard most recently comes last."""
    heard_at: dict[str, int] = field(default_factory=dict)

    def add(self, name: str, evidence: Evidence, now: int) -> bool:
        """Return whether the evidence is new. If it is unusable, raise and change nothing."""
        if self.evidence.get(name) == evidence:
            return False
        is_full = name not in self.evidence and len(self.evidence) >= MAX_PEERS
        replaced = next(iter(self.evidence)) if is_full else name
        if is_full and now - self.heard_at.get(replaced, 0) < GONE:
            raise InputError(f"the limit is {MAX_PEERS:,} peers")
        evidence.experience()
        for outdated in (replaced, f"{name} {evidence.history}"):  # as a joined file may name it
            self.evidence.pop(outdated, None)
            self.heard_at.pop(outdated, None)
        self.evidence[name], self.heard_at[name] = evidence, now
        return True


@dataclass
class AdaptiveProgress:
    segmenter: Segmenter = field(default_factory=Segmenter)
    memory: Memory = field(default_factory=Memory)
    detector: ChangeDetector = field(default_factory=ChangeDetector)
    route_detector: ChangeDetector = field(default_factory=ChangeDetector)
    """`detector` watches each expert's level, and this one the reward of the whole route."""
    policy: Policy = field(default_factory=Policy)
    flicker: Flicker = field(default_factory=Flicker)
    turn: Turn = field(default_factory=Turn)
    peers: Peers = field(default_factory=Peers)
    weights: dict[str, float] = field(default_factory=dict)
    schema: Schema = field(default_factory=Schema)
    earlier_steps: int = 0
    """The odometer minus `segmenter.now`. It is not 0 after a reset or a change of period."""
    is_outdated: bool = False
    """Whether the weights or the peers have changed, so that the next answer waits for a fit."""
    has_fallen: bool = False
    situation: Situation = BLIND
    visit_steps: int = 0
    length: int = 0
    is_rival: bool = False
    """`length` (the planned steps) and `is_rival` belong to the stretch in progress."""

    @property
    def odometer(self) -> int:
        return self.earlier_steps + self.segmenter.now

    def beliefs(self, experts: Sequence[str]) -> Beliefs | None:
        """None until there is any experience."""
        if not self.memory.is_ready:
            self.memory.get_ready(experts)
        if self.is_outdated:
            self.fit_now()
        return self.memory.beliefs

    def keep_fitting(self, experts: Sequence[str], can_wait: bool) -> None:
        """Between two stretches: begin a fit that is due, and adopt one that is done."""
        memory, now = self.memory, self.segmenter.now
        if memory.wants_a_fit(now):
            self.beliefs(experts)
            memory.begin_fit(self.request())
        if memory.fitting:
            if can_wait or memory.beliefs is None:
                memory.advance(to_the_end=True)
            self._adopt()

    def fit_now(self) -> None:
        self.is_outdated = False
        self.memory.begin_fit(self.request())
        self.memory.advance(to_the_end=True)
        self._adopt()

    def catch_up(self, experts: Sequence[str]) -> bool:
        """Do one slice of the fit for new weights. Returns False if there is nothing to do."""
        memory = self.memory
        if self.is_outdated or not memory.fitted or memory.fitted.weights == self.weights:
            return False
        self.beliefs(experts)
        if memory.fitting and memory.fitting.weights == self.weights:
            memory.advance()
        else:
            memory.begin_fit(self.request())
        self._adopt()
        return True

    def _adopt(self) -> None:
        before = self.memory.fitted
        self.memory.adopt(self.segmenter.now)
        if not before or not (now := self.memory.fitted) or before.weights == now.weights:
            return
        # The detectors and the trial measured the reward under the old weights, so restart them.
        self.route_detector, self.policy.trial = ChangeDetector(), None
        if any(
            before.weights.get(level) != now.weights.get(level) for level in self.segmenter.ranges
        ):
            self.detector, self.policy.slumps = ChangeDetector(), Slumps()

    def request(self) -> FitRequest:
        memory, segmenter = self.memory, self.segmenter
        return FitRequest(
            stretches=len(memory.journal),
            onsets=memory.onsets,
            is_new=memory.is_new,
            changes=max(memory.changes, memory.fitted.changes if memory.fitted else 0),
            columns=segmenter.columns.copy(),
            weights=self.weights,
            schema=self.schema,
            doubted=segmenter.doubted(),
            widths={term: usual.width for term, usual in segmenter.ranges.items()},
            peers=self.peers.evidence.copy(),
            robots=1 + sum([segmenter.now - at < GONE for at in self.peers.heard_at.values()]),
        )

    def watch(self, outcome: Residual, steps: int, scored: int, is_episodic: bool) -> None:
        """Pass a stretch's result to the policy and detectors. A change begins a new condition."""
        now, beliefs, policy = self.segmenter.now, self.memory.beliefs, self.policy
        assert beliefs is not None
        place, tick = beliefs.at(self.situation), 1 if is_episodic else TICK
        if policy.trial:
            policy.trial.add(outcome.worth * scored, scored)
        if place.stay >= LONG_STAY and not is_episodic:
            policy.learn(self.turn, outcome.level, scored, place, now)
        if beliefs.condition != self.memory.condition:  # The fit for the last change is not in yet.
            return
        miss = outcome.level * scored * math.sqrt(outcome.weight)
        change = self.detector.add(self.turn.expert, miss, scored, now, place.spread, tick)
        if beliefs.is_steered and not change:
            # Each situation may pay as it always did, while the leaders now lead to worse ones.
            miss = outcome.earned - beliefs.model.average * steps
            change = self.route_detector.add("", miss, steps, now, beliefs.overall.spread, tick)
            change = change if change and change.is_fall else None
        if change:
            self.detector.experts, self.route_detector.experts = {}, {}
            self.memory.begin_condition(change.began, now)
            self.has_fallen = change.is_fall
            policy.follow(change, self.turn)
            self.memory.begin_fit(self.request())

    def check(self) -> None:
        """Raises ValueError if the parts do not fit together, as in a damaged state."""
        segmenter, memory = self.segmenter, self.memory
        columns, requests = (
            segmenter.columns,
            [each for each in (memory.fitted, memory.fitting) if each],
        )
        numbers = [*segmenter.spikes, *[usual.column for usual in segmenter.ranges.values()]]
        prefixes = [request.columns for request in requests]
        all_onsets = [memory.onsets, *[request.onsets for request in requests]]
        weights = [self.weights, *[request.weights for request in requests]]
        detectors = (self.detector, self.route_detector)
        if not (
            len(segmenter.sums) == len(columns)
            and tuple(columns[: len(FIRST_COLUMNS)]) == FIRST_COLUMNS
            and self.odometer >= 0
            and all(number < len(columns) for number in numbers)
            and all(columns[number].term in segmenter.ranges for number in segmenter.spikes)
            and all(each and each == columns[: len(each)] for each in prefixes)
            and all(len(stretch.sums) <= len(columns) for stretch in memory.journal)
            and all(onsets and onsets[0].first == 0 for onsets in all_onsets)
            and all(0 < each.condition < MOST_CONDITIONS for own in all_onsets for each in own)
            and all(abs(weight) <= LARGEST_REWARD for own in weights for weight in own.values())
            and all(each.count for own in detectors for each in own.noise.scales)
            and all(request.stretches <= len(memory.journal) for request in requests)
            and all(n < len(request.columns) for request in requests for n in request.doubted)
        ):
            raise ValueError("its parts do not fit together")
        for evidence in self.peers.evidence.values():
            evidence.experience()
