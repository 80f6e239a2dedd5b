"""Counting each event once, when it is heard through two subscriptions."""

from __future__ import annotations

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
