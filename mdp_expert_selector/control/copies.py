"""Taking each message once, when it is heard through several subscriptions."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable

COPY_WINDOW = 0.25  # seconds within which the copies of one message arrive
MOST_REMEMBERED = 10_000  # messages whose copy has not come; a resend is never this far behind


class Copies:
    """A reliable subscription loses nothing, but only a best-effort one hears every publisher.

    So the node has both. Of equal messages, as many count as the channel that got more has brought.
    """

    def __init__(self) -> None:
        self._lead: dict[int, int] = {}

    def is_new(self, message: bytes, is_reliable: bool) -> bool:
        key, step = hash(message), 1 if is_reliable else -1
        lead = self._lead.pop(key, 0) + step
        if lead:
            self._lead[key] = lead
            if len(self._lead) > MOST_REMEMBERED:
                del self._lead[next(iter(self._lead))]
        return lead * step > 0


class Echoes:
    """For a state, a late copy must not undo a newer message, and an old one must not mask it."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, bytes, set[Hashable]]] = deque(maxlen=8)

    def is_new(self, message: bytes, channel: Hashable, now: float) -> bool:
        for when, earlier, channels in self._recent:
            if channel not in channels and now - when < COPY_WINDOW and earlier == message:
                channels.add(channel)
                return False
        for _, _, channels in self._recent:  # Each channel is in order, so those will not come.
            channels.add(channel)
        self._recent.append((now, message, {channel}))
        return True
