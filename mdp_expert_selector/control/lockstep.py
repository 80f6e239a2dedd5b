"""Selecting in lockstep with a simulator: one observation, action and reward per stamp."""

from __future__ import annotations

from collections.abc import Callable

from mdp_expert_selector.control.ledger import Ledger
from mdp_expert_selector.control.supervisor import Problem, Supervisor

Stamp = tuple[int, ...]


class Lockstep(Supervisor):
    """Algorithm 1 of the paper over a network that may lose, repeat and reorder messages.

    An action is sent once the last one's reward is in and every live expert has answered the
    observation. So the timing of messages changes no choice. Stamps are only compared for equality.
    """

    def __init__(
        self, ledger: Ledger, announce: Callable[[str], None], forward: Callable[[bytes], None]
    ) -> None:
        super().__init__(ledger, announce)
        self._forward = forward
        self._now = self._observed_at = 0.0
        self._stamp: Stamp | None = None
        self._answers: dict[str, tuple[Stamp, bytes | None]] = {}
        self._live: set[str] = set()
        self._sent: tuple[Stamp, bytes] | None = None
        self._begins_episode = False
        self._owed = False  # whether the reward of the action sent is still to come

    def observation(self, stamp: Stamp, now: float, begins_episode: bool = False) -> None:
        self._now = now
        if stamp != self._stamp:
            self._stamp, self._observed_at, self._begins_episode = stamp, now, begins_episode
            self._settle()
        elif self._sent and self._sent[0] == stamp and not self._closed:
            self._forward(self._sent[1])  # a repeat means that the action was lost

    def suggestion(self, expert: str, stamp: Stamp, action: bytes | None) -> None:
        """An expert's answer, or None for one that is unusable. It may overtake its observation."""
        if action is not None:
            self._live.add(expert)
        elif expert in self._live:
            self._drop(expert)
        self._answers[expert] = (stamp, action)
        self._settle()

    def reward(self, stamp: Stamp, reward: float, episode_ends: bool = False) -> None:
        if self._closed or not (self._owed and self._sent and self._sent[0] == stamp):
            return
        self._owed = False
        if not self._parameters["episodic"]:
            if self._usable(reward) and self.ledger.selector.choice is self._choice:
                self.ledger.credit(reward)
        else:
            if self._usable(reward):
                self._episode.add(reward)
            if episode_ends:
                self._close_episode()
        self._settle()

    def tick(self, now: float) -> None:
        self._now = now
        self._settle()

    def is_live(self, expert: str) -> bool:
        return expert in self._live

    def problems(self) -> list[Problem]:
        problems = super().problems()
        if self._stamp is None:
            problems.append(Problem("waiting for the first observation"))
        elif unheard := sorted(self._allowed - self._answers.keys()):
            problems.append(Problem(f"waiting for the first answer of {', '.join(unheard)}"))
        elif silent := sorted(self._allowed - self._live):
            problems.append(Problem(f"not live: {', '.join(silent)}"))
        if self._owed and self._now - self._observed_at > 1:
            problems.append(Problem("waiting for the reward of the last action"))
        return problems

    def _settle(self) -> None:
        stamp, waited = self._stamp, self._now - self._observed_at
        if stamp is None or self._closed or (self._sent and self._sent[0] == stamp):
            return
        if self._owed:
            if waited <= self._parameters["reward.timeout"]:
                return
            self._owed, self._episode.unscored = False, True
            self.ledger.note("lost reward", self.driver)
        for expert in self.experts:
            if expert not in self._allowed:
                continue
            if expert not in self._answers:
                return
            if expert in self._live and self._answers[expert][0] != stamp:
                if waited <= self._timeouts[expert]:
                    return
                self._drop(expert)
        if available := self._allowed & self._live:
            self._act(stamp, available)
        else:
            self._set_driver("")

    def _act(self, stamp: Stamp, available: frozenset[str]) -> None:
        if self._begins_episode and self._episode.choice:  # the simulator has restarted
            self._episode.unscored = True
            self._close_episode()
        if self._episode.choice is None:
            self.ledger.set_learning(self._parameters["learning"])
        chosen = self._episode.choice.expert if self._episode.choice else ""
        self._choice = self.ledger.choose(self._without_resting(available, chosen))
        if self._parameters["episodic"]:
            self._episode.driven_by(self._choice)
        action = self._answers[self._choice.expert][1]
        assert action is not None
        self._sent, self._owed = (stamp, action), True
        self._forward(action)
        self._set_driver(self._choice.expert)

    def _drop(self, expert: str) -> None:
        self._live.remove(expert)
        self._note_dropout(expert)
