"""Whether the latest value of an input is still valid. Terms, features and locks all use this.

DDS counts a killed publisher for 20 s more, and most releases of rclpy do not say who sent a
message. So a dead input, and publishers that disagree, have to be told from the messages.
"""

from __future__ import annotations

import math
import operator
from collections import deque
from collections.abc import Callable, Hashable, Set
from enum import Enum
from typing import Any

STEADY_BEATS, STEADY_SECONDS = 5, 3.0  # fewer or shorter could be one announcement, repeated
MISSED_BEATS, LEAST_PATIENCE = 4, 2.0  # intervals and seconds; a wireless link can drop out as long
QUICK_RETURN = 5.0  # seconds; a value that returns later may have been a real change
SLOWEST_RIVAL = 10.0  # seconds between the messages of a publisher that disagrees
DISCOVERY_LAG = 1.0  # seconds by which a message may come before the graph shows its publisher

Same = Callable[[Any, Any], bool]


class Doubt(Enum):
    GONE = "has no publisher"
    SILENT = "spoke steadily, and has fallen silent"
    UNUSABLE = "has no usable value"
    DISPUTED = "has publishers that disagree"


class Rhythm:
    """Learns whether an input is published periodically. If so, silence means that it is lost."""

    def __init__(self, steady_seconds: float = STEADY_SECONDS) -> None:
        self.lost_at, self._steady_seconds = math.inf, steady_seconds
        self._last = self._began = -math.inf
        self._intervals: deque[float] = deque(maxlen=STEADY_BEATS)
        self.patience = math.inf
        """The seconds of silence after which the input counts as lost."""

    def heard(self, now: float, is_beat: bool) -> None:
        """A *beat* is a message that would not be sent by a publisher that sends only changes."""
        interval, self._last = now - self._last, now
        if not is_beat or interval == math.inf:
            self._began = now
            self._intervals.clear()
        else:
            intervals = self._intervals
            intervals.append(interval)
            usual = sorted(intervals)[len(intervals) // 2]
            patience = max(LEAST_PATIENCE, MISSED_BEATS * usual)
            if max(intervals) > max(LEAST_PATIENCE / 2, 2 * usual):
                self._began = now
            elif len(intervals) == STEADY_BEATS and now >= self._began + self._steady_seconds:
                self.patience = patience
        self.lost_at = now + self.patience


class Agreement:
    """Detects publishers that disagree: after a new value, an old value soon comes back."""

    def __init__(self, same: Same = operator.eq) -> None:
        self.disputed_until = -math.inf
        self.repeats = 0
        """How often the latest value has come in a row."""
        self._same, self._earlier_repeats = same, 0
        self._values: deque[Any] = deque(maxlen=4)
        self._since = self._last_return = -math.inf

    def heard(self, value: Any, now: float, publishers: int) -> None:
        values = self._values
        if values and self._same(value, values[-1]):
            self.repeats, values[-1] = self.repeats + 1, value
            return
        is_early = self.repeats < publishers and now < self._since + QUICK_RETURN
        if is_early and any(self._same(value, each) for each in [*values][-publishers:]):
            interval, self._last_return = now - self._last_return, now
            is_stream = self._earlier_repeats > 2 * publishers and interval < SLOWEST_RIVAL
            lasts = max(LEAST_PATIENCE, 2 * interval if is_stream else 0.0)
            self.disputed_until = max(self.disputed_until, now + lasts)
        values.append(value)
        self._earlier_repeats, self.repeats, self._since = self.repeats, 1, now


class Trust:
    """Decides whether to trust one topic. A value of None stands for an unusable message.

    Args:
        is_switch: The value is true or false, and the topic may be silent while it is false.
        is_state: The input is a feature. All latched publishers must then have sent the same value.
        has_timeout: The user has said how long it may be silent, so that need not be learned.
        may_differ: Its publishers need not agree.
        grace: Seconds after a usable value in which unusable ones raise no doubt.
        same: Whether two values are as good as equal.
    """

    def __init__(
        self,
        *,
        is_switch: bool = False,
        is_state: bool = False,
        has_timeout: bool = False,
        may_differ: bool = False,
        grace: float = LEAST_PATIENCE,
        same: Same = operator.eq,
    ) -> None:
        self._may_differ, self._grace = may_differ, grace
        self.value: Any = None
        self._raw: Any = None
        self._is_switch, self._is_state, self._has_timeout = is_switch, is_state, has_timeout
        self._same, self._rhythm, self._agreement = same, Rhythm(), Agreement(same)
        self._publishers: Set[Hashable] = frozenset()
        self._latched = 0
        self._heard = self._usable_until = -math.inf
        self._is_unusable = False

    def heard(self, value: Any, now: float, untested: Any = None) -> None:
        """`untested` is the field's own value, if a test has made it a true or a false."""
        last, self.value, self._heard, self._is_unusable = self.value, value, now, value is None
        if value is None:
            return
        raw = value if untested is None else untested
        # A measurement is a stream unless it is latched. AMCL's pose is, and it may pause.
        is_measured = isinstance(raw[0] if isinstance(raw, list) and raw else raw, (float, tuple))
        is_beat, self._raw = raw == self._raw or (is_measured and not self._latched), raw
        is_beat &= not (self._is_switch and (value or last))
        if not self._has_timeout:
            self._rhythm.heard(now, is_beat)
        if not self._may_differ:
            self._agreement.heard(value, now, len(self._publishers))
        self._usable_until = now + self._grace

    def published_by(self, publishers: Set[Hashable], latched: int, now: float) -> bool:
        """Note the publishers on the graph. Returns True if the value's sender may be gone."""
        before, was_disputed = self._publishers, self.doubt(now) is Doubt.DISPUTED
        self._publishers, self._latched = publishers, latched
        is_orphan = not publishers and self.value is not None and now > self._heard + DISCOVERY_LAG
        has_lost_one = bool(before - publishers)
        if is_void := is_orphan or (has_lost_one and (was_disputed or not before & publishers)):
            self.value, self._heard, self._is_unusable = None, -math.inf, False
            self._rhythm, self._agreement = Rhythm(), Agreement(self._same)
        return is_void

    def doubt(self, now: float) -> Doubt | None:
        if not self._publishers and now > self._heard + DISCOVERY_LAG:
            return Doubt.GONE
        if self._is_unusable and now >= self._usable_until:
            return Doubt.UNUSABLE
        if now >= self._rhythm.lost_at:
            return Doubt.SILENT
        agreement = self._agreement
        is_unconfirmed = self._is_state and 0 < agreement.repeats < self._latched
        return Doubt.DISPUTED if is_unconfirmed or now < agreement.disputed_until else None
