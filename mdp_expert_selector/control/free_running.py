"""Selecting on a robot, where nothing waits for us and every failure must end in a stop."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable

from mdp_expert_selector.control.ledger import Ledger
from mdp_expert_selector.control.liveness import Liveness
from mdp_expert_selector.control.locks import make_lock
from mdp_expert_selector.control.steps import StepClock
from mdp_expert_selector.control.supervisor import Problem, Supervisor

WATCHDOG_PERIOD = 0.02
STOP_REPEATS = 3
DEAF_TICKS = 5  # after a jump, while queues empty of what is now old
DISCOVERY_TICKS = round(5.0 / WATCHDOG_PERIOD)


class FreeRunning(Supervisor):
    """Says which suggestions to forward, when to stop, and who earned each step's reward.

    The strategy's pick is *chosen* at once, and *drives* from its next suggestion on. Only then
    does the step clock run. A command is in force for its expert's timeout; then comes a stop.
    """

    def __init__(
        self, ledger: Ledger, announce: Callable[[str], None], stop: Callable[[], None]
    ) -> None:
        super().__init__(ledger, announce)
        parameters = self._parameters
        self._stop = stop
        self._forwarding = parameters["action.type"] != "none"
        self._events = parameters["reward.mode"] == "events"
        self._steps = StepClock(parameters["reward.period"], self._events)
        self._liveness = Liveness(self._timeouts)
        self._locks = {
            name: make_lock(parameters[f"lock.{name}.type"], parameters[f"lock.{name}.timeout"])
            for name in parameters["locks"]
        }
        self._engaged: list[str] = []
        self._holds: list[str] = []
        self._blockers: list[str] = []
        self._chosen = ""
        self._available: frozenset[str] = frozenset()
        self._ticks = self._deaf_until = self._stops_left = 0
        # Our own time follows the clock that we are handed, but never goes back.
        self._clock: float | None = None
        self._now = self._due = 0.0
        # A longer one is a jump in time, or we were frozen and commands have gone stale in queues.
        self._longest_gap = max(0.1, min(1.0, *self._timeouts.values()))
        self._command_expires = math.inf
        self._reward_expires = -math.inf
        self._observation_expires = -math.inf if parameters["observation.type"] else math.inf

    def suggestion(self, expert: str, now: float, usable: bool = True) -> bool:
        """Whether to forward the suggestion that has just arrived."""
        self._advance(now)
        if self._ticks < self._deaf_until:
            return False
        # This is the path of every command, so it calls as little as it can.
        live_until = self._liveness.live_until
        was_live = self._now < live_until[expert]
        live_until[expert] = expires = self._now + self._timeouts[expert] if usable else -math.inf
        if usable != was_live:
            self._settle()
        if expert != self._chosen or self._blockers:
            return False
        self._command_expires = expires
        if not self._steps.running:
            self._drive()
        return True

    def reward(self, reward: float, now: float) -> None:
        self._advance(now)
        if not self._usable(reward):
            return
        was_missing = self._now >= self._reward_expires
        self._reward_expires = self._now + self._parameters["reward.timeout"]
        if was_missing:
            self._settle()
        self._gather(reward)

    def observation(self, now: float) -> None:
        self._advance(now)
        self._observation_expires = self._now + self._parameters["observation.timeout"]
        if self._blockers:
            self._settle()

    def lock(self, name: str, now: float, engaged: bool = True, channel: Hashable = None) -> None:
        self._advance(now)
        self._locks[name].heard(self._now, engaged, channel)
        self._settle()

    def hold(self, reasons: list[str]) -> None:
        """Forbid driving for reasons that only the node can see, until it gives none."""
        if reasons != self._holds:
            self._holds = reasons
            self._settle()

    def tick(self, now: float) -> None:
        if self._stops_left:
            self._stops_left -= 1
            self._stop()
        self._ticks += 1
        self._advance(now)
        self._settle()

    def reset(self, expert: str | None = None) -> None:
        if expert in (None, self._chosen):
            self._pause()
        super().reset(expert)

    def is_live(self, expert: str) -> bool:
        return not self._forwarding or self._now < self._liveness.live_until[expert]

    def unheard_locks(self) -> list[str]:
        return [name for name, lock in self._locks.items() if not lock.is_heard]

    def problems(self) -> list[Problem]:
        problems = super().problems() + [Problem(f"stopped: {why}") for why in self._blockers]
        if silent := [name for name in sorted(self._allowed) if not self.is_live(name)]:
            stopped = "stopped: the pinned expert is " if self._parameters["pin"] else ""
            problems.append(Problem(f"{stopped}not live: {', '.join(silent)}"))
        if self._reward_is_missing():
            text = "no reward within reward.timeout: learning has stopped, the best known drives"
            problems.append(Problem(text))
        return problems

    def _advance(self, now: float) -> None:
        elapsed = 0.0 if self._clock is None else now - self._clock
        if elapsed > 0:
            self._now += elapsed
        # Simulated time is 0 until it is first heard, and leaving 0 is no jump.
        if not 0 <= elapsed <= self._longest_gap and self._clock:
            self._jump()
        self._clock = now
        if self._now >= self._due:
            self._settle()

    def _jump(self) -> None:
        self.ledger.note("time jump")
        self._steps.stop()
        self._liveness.silence_all()
        self._deaf_until = self._ticks + DEAF_TICKS
        if self._parameters["observation.type"]:
            self._observation_expires = -math.inf
        self._chosen, self._due = "", self._now
        self._halt()
        self._void_block()

    def _settle(self) -> None:
        while self._steps.ends <= min(self._now, self._deadline()):
            self._finish_step()
        if self._chosen and not self.is_live(self._chosen):
            self._note_dropout(self._chosen)
            self._liveness.failed(self._chosen, self._now)
            self._pause()
            self._chosen = ""
        self._blockers = self._find_blockers()
        self._follow_learning()
        self._offer(self._find_available())
        if self._blockers or not self._available or self._now >= self._command_expires:
            self._pause()
            self._halt()
        if self._available and not self._blockers:
            self._choose()
        self._due = min(self._steps.ends, self._deadline())

    def _deadline(self) -> float:
        """When driving must end if nothing more is heard."""
        locks = (lock.engages_at() for lock in self._locks.values())
        return min(self._command_expires, self._observation_expires, *locks)

    def _find_blockers(self) -> list[str]:
        engaged = [name for name, lock in self._locks.items() if lock.engaged(self._now)]
        for name in self._locks:
            if (name in engaged) != (name in self._engaged):
                self.ledger.note("lock" if name in engaged else "unlock", name)
        self._engaged = engaged
        blockers = self._holds + [f"lock {name} is engaged" for name in engaged]
        if self._closed:
            blockers.append("shutting down")
        if self._ticks < DISCOVERY_TICKS:
            blockers += [f"waiting to hear lock {name}" for name in self.unheard_locks()]
        if self._now >= self._observation_expires:
            blockers.append("the observation is stale")
        return blockers

    def _find_available(self) -> frozenset[str]:
        if not self._forwarding:
            return self._allowed
        return self._without_resting(self._liveness.live(self._allowed, self._now), self._chosen)

    def _resting(self) -> frozenset[str]:
        return super()._resting() | self._liveness.resting(self._now)

    def _pardon(self, expert: str) -> None:
        super()._pardon(expert)
        self._liveness.pardon(expert)

    def _offer(self, available: frozenset[str]) -> None:
        if self._chosen not in available:
            self._pause()
            self._chosen = ""
        if available - self._available and not self.ledger.selector.learning:
            self._reconsider()
        self._available = available

    def _choose(self) -> None:
        chosen = self.ledger.choose(self._available).expert
        if chosen != self._chosen:
            self._steps.stop()
            self._chosen = chosen
        if not self._forwarding and not self._steps.running:
            self._drive()

    def _drive(self) -> None:
        self._stops_left = 0
        self._steps.start(self._now)
        self._due = min(self._due, self._steps.ends, self._command_expires)
        self._set_driver(self._chosen)

    def _finish_step(self) -> None:
        self._liveness.drove(self._chosen, self._steps.period)
        if (reward := self._steps.next()) is not None:
            self._credit(reward)
            self._choose()

    def _pause(self) -> None:
        """Stop the step clock. An event, such as the bump that set off a lock, still counts."""
        reward = self._steps.stop()
        if reward is not None and self._events:
            self._credit(reward)

    def _halt(self) -> None:
        self._command_expires = math.inf
        if self.driver:
            self._stop()
            self._stops_left = STOP_REPEATS - 1
            self._set_driver("")

    def _gather(self, reward: float) -> None:
        if self._steps.running:
            self._steps.add(reward)

    def _credit(self, reward: float) -> None:
        self.ledger.credit(reward)

    def _void_block(self) -> None:
        self.ledger.interrupt()

    def _reconsider(self) -> None:
        """While nothing is learned no block ends by itself, so a better expert must end it."""
        if self._chosen:
            self._pause()
            self.ledger.interrupt()

    def _reward_is_missing(self) -> bool:
        return not self._events and self._now >= self._reward_expires

    def _follow_learning(self) -> None:
        learning = self._parameters["learning"] and not self._reward_is_missing()
        if learning != self.ledger.selector.learning:
            self._pause()
            self.ledger.set_learning(learning)
