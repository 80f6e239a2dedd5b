"""An input whose type, and whose publishers' QoS, may have to be found on the graph."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.base import qos
from mdp_expert_selector.nodes.selector.inputs import Inputs

SEARCH_PERIOD = 0.1  # seconds; a publisher that has just started is not kept waiting for longer


class Channel(NamedTuple):
    """The QoS of one subscription. Each in `CHANNELS` also hears the publishers of later ones."""

    reliable: bool = False
    latched: bool = False


# No single subscription gets both a latched publisher's history and all other publishers.
CHANNELS = [Channel(), Channel(reliable=True), Channel(reliable=True, latched=True)]

Receiver = Callable[[Channel], Callable[[bytes], None]]


def channel_of(publisher: Any) -> Channel:
    """The channel with the strongest guarantees that matches this publisher."""
    profile = publisher.qos_profile
    reliable = profile.reliability == ReliabilityPolicy.RELIABLE
    return Channel(reliable, reliable and profile.durability == DurabilityPolicy.TRANSIENT_LOCAL)


def one_for_each(publishers: Sequence[Any]) -> set[Channel]:
    """The channels for a state. No latched or resent message is missed, but some come twice."""
    return {Channel(reliable=True), *map(channel_of, publishers)}  # A new one may speak at once.


def every_channel(publishers: Sequence[Any]) -> set[Channel]:
    """All channels, for inputs that bans and locks use. Late history could undo a newer value."""
    return set(CHANNELS)


def one_for_all(publishers: Sequence[Any]) -> set[Channel]:
    """One channel that hears all the publishers, so that each message comes once, and in order."""
    return {min(map(channel_of, publishers))} if publishers else set()


class Source:
    """The subscriptions of one input.

    If the type is given, a config error is raised at once. If the type is found on the graph later,
    the error is reported as a problem.

    Args:
        prepare: Is given the type, and raises InputError if that will not do.
        channels: Returns the channels to subscribe on, given the publishers.
        is_urgent: Whether its messages are never postponed, as when bans depend on them.
        on_publishers: Is given the publishers and the number of channels. Returns whether to fetch
            the latched messages again.
    """

    def __init__(
        self,
        inputs: Inputs,
        label: str,
        topic: str,
        kind: str,
        prepare: Callable[[str], Receiver],
        channels: Callable[[Sequence[Any]], Collection[Channel]],
        depth: int,
        is_optional: bool = False,
        is_urgent: bool = False,
        on_publishers: Callable[[Sequence[Any], int], bool] = lambda *_: False,
    ) -> None:
        self.label, self.kind = label, kind
        self.publishers: Sequence[Any] = []
        self._is_urgent, self._on_publishers = is_urgent, on_publishers
        self.mistake = ""
        self._inputs, self._topic, self._depth = inputs, topic, depth
        self._prepare, self._channels, self._is_optional = prepare, channels, is_optional
        self._receiver = prepare(kind) if kind else None
        self._subscriptions: dict[Channel, Any] = {}
        inputs.name(label, topic, kind)
        self.connect()

    @property
    def is_published(self) -> bool:
        return bool(self.publishers)

    def connect(self) -> None:
        if self._receiver is None:
            self._find_type()
        if self._receiver is None:
            return
        self.publishers = publishers = self._inputs.publishers(self.label)
        wanted = self._channels(publishers) or [*self._subscriptions]
        is_outdated = self._on_publishers(publishers, len(wanted)) and publishers
        for channel in [*self._subscriptions]:
            if channel not in wanted or (is_outdated and channel.latched):
                self._inputs.drop(self._subscriptions.pop(channel))
        for channel in set(wanted) - self._subscriptions.keys():
            receive, profile = self._receiver(channel), qos(self._depth, *channel)
            if not self._is_urgent:
                receive = partial(self._inputs.postponed.receive, receive)
            self._subscriptions[channel] = self._inputs.listen(
                self.label, self._topic, self.kind, receive, profile
            )

    def drain(self) -> None:
        """Take the waiting messages, without the executor."""
        for subscription in [*self._subscriptions.values()]:
            for _ in range(self._depth):
                with subscription.handle:
                    taken = subscription.handle.take_message(subscription.msg_type, True)
                if taken is None:
                    break
                subscription.callback(taken[0])

    def inspect(self) -> list[Problem]:
        self.connect()
        if self.mistake:
            return [Problem(self.mistake, is_error=True)]
        if self.is_published or self._is_optional:
            return []
        what = "the reward" if self.label == "reward" else self.label
        return [self._inputs.unpublished(self.label, what)]

    def _find_type(self) -> None:
        kinds, self.mistake = self._inputs.published_types(self.label), ""
        if len(kinds) > 1:
            self.mistake = f"{self.label}.type is needed. Choose from: {', '.join(kinds)}"
        elif kinds:
            try:
                receiver = self._prepare(kinds[0])
                self._inputs.name(self.label, self._topic, kinds[0])
                self._receiver, self.kind = receiver, kinds[0]
            except InputError as error:
                self.mistake = str(error)
