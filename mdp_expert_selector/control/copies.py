"""Taking each message once, when it is heard through several subscriptions."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable

COPY_WINDOW = 0.25  # seconds within which the copies of one message arrive
MOST_REMEMBERED = 10_000  # messages whose copy has not come; a resend is never this far behind


class Copies:
    """Drops the second copy of an event that arrives on two subscriptions.

    A reliable subscription loses nothing, but only a best-effort one hears every publisher, so the
    node has both. Equal messages count as often as they came on the subscription that got more.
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
    """Drops copies of a state message, so that a late copy cannot undo a newer message.

    A message that repeats an earlier value, and is not a copy, still counts as new.
    """

    def __init__(self) -> None:
        self._recent: deque[tuple[float, bytes, set[Hashable]]] = deque(maxlen=8)

    def is_new(self, message: bytes, channel: Hashable, now: float) -> bool:
        for when, earlier, channels in self._recent:
            if channel not in channels and now - when < COPY_WINDOW and earlier == message:
                channels.add(channel)
                return False
        # A channel delivers in order, so it will not bring the older messages any more.
        for _, _, channels in self._recent:
            channels.add(channel)
        self._recent.append((now, message, {channel}))
        return True
