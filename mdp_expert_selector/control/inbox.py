"""The bulletins of other robots: which to drop, which to pass over, and which to merge."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.learner import FaultCount
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.errors import InputError, printable
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.bulletin import Bulletin, may_be_bulletin, read_bulletin
from mdp_expert_selector.selection.conversion import NothingInCommonError

MOST_WAITING = 50 * 2**20  # bytes; a newcomer gets those of the whole fleet at once
MOST_SENDERS = 4000  # names; several times the limit on peers
MOST_NAMED, LONGEST_REASON = 5, 400  # so that the diagnostics stay readable


class Edition(NamedTuple):
    run: str
    started: float
    number: int


class BulletinOrder:
    """Tells a sender's new bulletins from repeated or outdated ones.

    Bulletins from an earlier run of the sender are ignored, unless that run keeps sending. Then it
    is really the newer run, and the sender's clock was set back.
    """

    def __init__(self) -> None:
        self._latest: dict[str, Edition] = {}
        self._doubted: dict[str, Edition] = {}

    def is_news(self, robot: str, edition: Edition) -> bool:
        latest = self._latest.get(robot)
        if latest and latest.run != edition.run and edition.started <= latest.started:
            latest = self._doubted.get(robot)
            if latest is None or latest.run != edition.run:
                latest = self._doubted[robot] = edition
        if latest and latest.run == edition.run and edition.number <= latest.number:
            return False
        self._doubted.pop(robot, None)
        self._latest.pop(robot, None)
        self._latest[robot] = edition
        if len(self._latest) > MOST_SENDERS:
            self._doubted.pop(oldest := next(iter(self._latest)), None)
            del self._latest[oldest]
        return True


class Inbox:
    """Receiving is quick. The work is done by `take_one`, whenever there is time.

    Args:
        own: One of our own bulletins.
        merge: Raises InputError if the evidence cannot be used.
    """

    def __init__(self, own: Bulletin, clock: Clock, merge: Callable[[str, Json], None]) -> None:
        self.dropped = FaultCount(clock)
        self._own, self._clock, self._merge = own, clock, merge
        self._waiting: deque[bytes] = deque()
        self._bytes = 0
        self._order = BulletinOrder()
        self._ignored: dict[str, tuple[str, float]] = {}

    def receive(self, text: bytes) -> None:
        if may_be_bulletin(text) and self._bytes + len(text) <= MOST_WAITING:
            self._waiting.append(text)
            self._bytes += len(text)
        else:
            self.dropped.add()

    def take_one(self) -> None:
        if not self._waiting:
            return
        self._bytes -= len(text := self._waiting.popleft())
        try:
            bulletin = read_bulletin(text)
        except ValueError:
            self.dropped.add()
            return
        robot, edition = bulletin.robot, Edition(bulletin.run, bulletin.started, bulletin.number)
        if robot == self._own.robot:
            self._order.is_news(robot, Edition(self._own.run, self._own.started, 0))
        if bulletin.run != self._own.run and self._order.is_news(robot, edition):
            self._ignored.pop(robot, None)
            if why := self._why_not(bulletin.robot, bulletin.evidence):
                self._ignored[robot] = (why[:LONGEST_REASON], self._clock.steady)
                if len(self._ignored) > MOST_SENDERS:
                    del self._ignored[next(iter(self._ignored))]

    def problems(self, lasting: float) -> list[Problem]:
        """An ignored peer is listed until its evidence is usable, or `lasting` silent seconds."""
        since = self._clock.steady - lasting
        self._ignored = {name: why for name, why in self._ignored.items() if why[1] > since}
        texts = [
            f"the evidence of {printable(name)} is ignored: {self._ignored[name][0]}"
            for name in sorted(self._ignored)[:MOST_NAMED]
        ]
        if len(self._ignored) > MOST_NAMED:
            texts.append("so is that of other peers")
        if self.dropped.is_recent:
            texts.append("malformed or oversized fleet messages were dropped")
        return list(map(Problem, texts))

    def _why_not(self, robot: str, evidence: Json) -> str:
        if robot == self._own.robot:
            return "it has our name; give each robot its own namespace or fleet.name"
        try:
            self._merge(robot, evidence)
        except InputError as error:
            if not isinstance(error.__cause__, NothingInCommonError):
                self.dropped.add()
            return str(error.__cause__ or error)
        return ""
