"""Which experts could drive: allowed by the operator, speaking, not banned, and not resting."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping

from mdp_expert_selector.control.back_off import IN_EPISODES, IN_SECONDS, BackOff
from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.record.events import Cause, What
from mdp_expert_selector.record.writer import RecordWriter

LONGEST_WAKING = 2.0  # seconds; the robot stands while it waits for an expert that may be dead
REFUSALS = {
    Cause.NOT_FINITE: "they hold NaN or infinity",
    Cause.OLD_STAMP: "their stamps are older than its timeout; check use_sim_time and the clocks",
    Cause.UNREADABLE: "they cannot be read",
}


class Roster:
    def __init__(self, config: SelectorConfig, record: RecordWriter) -> None:
        self.back_off = BackOff(IN_EPISODES if config.episodic else IN_SECONDS)
        self.dropouts: Counter[str] = Counter()
        self.rests: Counter[str] = Counter()
        self.timeouts = {name: expert.timeout for name, expert in config.expert.items()}
        # A controller that we only name cannot be heard, and so always counts as live.
        self._at_start = -math.inf if config.action.forwards else math.inf
        self.live_until = dict.fromkeys(config.experts, self._at_start)
        self.missing: frozenset[str] = frozenset()
        """The controllers that we must not name, because Nav2 may not have them."""
        self.banned: Mapping[str, str] = {}
        """Why each expert that is under a ban may not drive here and now."""
        self._record = record
        self._refusals: dict[str, tuple[Cause, float]] = {}
        self._woke_at = math.inf
        self._is_stranded = False
        self.configure(config)

    def configure(self, config: SelectorConfig) -> None:
        self.enabled = frozenset(name for name, expert in config.expert.items() if expert.enabled)
        self.allowed, self._is_pinned = config.allowed, bool(config.pin)

    # What is heard

    def heard(self, expert: str, now: float) -> bool:
        """Note a usable suggestion. Returns True if the expert was not live before."""
        was_silent = now >= self.live_until[expert]
        self.live_until[expert] = now + self.timeouts[expert]
        return was_silent

    def refused(self, expert: str, why: Cause, now: float) -> bool:
        """Note an unusable suggestion. Returns True if the expert was live until now."""
        was_live = self.is_live(expert, now)
        self.live_until[expert] = -math.inf
        self._refusals[expert] = (why, now + max(1.0, self.timeouts[expert]))
        return was_live

    def forget_all_heard(self) -> None:
        for name in self.live_until:
            self.live_until[name] = -math.inf if name in self.missing else self._at_start

    def set_missing(self, missing: Collection[str]) -> None:
        if self.missing != set(missing):
            self.missing = frozenset(missing)
            self.forget_all_heard()

    # Who could drive

    def is_live(self, expert: str, now: float) -> bool:
        return now < self.live_until[expert]

    def live(self, now: float) -> frozenset[str]:
        return frozenset([name for name in self.allowed if now < self.live_until[name]])

    def awake(self, now: float, holder: str) -> frozenset[str]:
        """The live experts, or none while the experts are stopping or starting one by one.

        Controllers are silent between tasks. An expert must not be chosen only because it was the
        last to stop or the first to start.

        Args:
            holder: The expert whose block is in progress, if any. It does not wait for others.
        """
        live = self.live(now)
        if holder and not self.is_live(holder, now):
            live &= self._outlasting(holder)
        if not live:
            self._woke_at = math.inf
            return live
        self._woke_at = min(self._woke_at, now)
        awaited = self.allowed - live - self.missing
        patience = max([self.timeouts[name] for name in awaited], default=0.0)
        if holder not in live and now < self._woke_at + min(patience, LONGEST_WAKING):
            return frozenset()
        self._woke_at = -math.inf
        return live

    def without_banned(self, experts: frozenset[str]) -> frozenset[str]:
        """Leave out the banned experts. If that leaves nobody, note it in the record."""
        left = experts.difference(self.banned) if self.banned else experts
        was_stranded, self._is_stranded = self._is_stranded, bool(experts and not left)
        if self._is_stranded and not was_stranded:
            self._record.note(What.ALL_BANNED, ", ".join(sorted(experts)))
        return left

    def without_resting(self, experts: frozenset[str], holder: str = "") -> frozenset[str]:
        """Leave out the experts that failed lately, unless no other expert would remain."""
        return experts - (self.back_off.resting() - {holder}) or experts

    # Failures

    def dropped_out(self, expert: str, now: float) -> Cause:
        """Record that a needed expert sent no usable command in time. Returns the cause."""
        self.live_until[expert] = min(self.live_until[expert], now)
        cause = self._refusal(expert, now) or Cause.SILENT
        self.dropouts[expert] += 1
        self._record.note(What.DROPOUT, expert, cause)
        return cause

    def failed_alone(self, expert: str) -> bool:
        """Whether another expert kept publishing. If all are silent, the robot is only idle."""
        return bool(self._outlasting(expert))

    def rest(self, expert: str, cause: Cause, least: float = 0.0) -> None:
        self.rests[expert] += 1
        self.back_off.rest(expert, least)
        self._record.note(What.REST, expert, cause)

    def forget(self, expert: str | None) -> None:
        for name in [expert] if expert else self.timeouts:
            self.back_off.forget(name)
            del self.rests[name]

    def problems(self, now: float) -> list[Problem]:
        problems = [] if self.allowed else [Problem("every expert is disabled")]
        if (live := self.live(now)) and live <= self.banned.keys():
            reasons = ", and ".join(f"{name} {self.banned[name]}" for name in sorted(live))
            who = "the pin and a ban" if self._is_pinned else "bans"
            problems.append(Problem(f"stopped: {who} leave nobody to drive, as {reasons}"))
        if silent := sorted(self.allowed - live - self.missing):
            stopped = "stopped: the pinned expert is " if self._is_pinned else ""
            problems.append(Problem(f"{stopped}not live: {', '.join(silent)}"))
        for name in sorted(self.allowed):
            if why := self._refusal(name, now):
                problems.append(Problem(f"commands of {name} are refused: {REFUSALS[why]}", True))
        if resting := sorted(self.back_off.resting()):
            problems.append(Problem(f"resting after a failure: {', '.join(resting)}"))
        return problems

    def _refusal(self, expert: str, now: float) -> Cause | None:
        why, until = self._refusals.get(expert, (None, -math.inf))
        return why if now < until else None

    def _outlasting(self, expert: str) -> frozenset[str]:
        """The experts that published in the second half of this expert's timeout, or later."""
        halfway = self.live_until[expert] - self.timeouts[expert] / 2
        ends = self.live_until.items()
        return frozenset([name for name, end in ends if end - self.timeouts[name] > halfway])
