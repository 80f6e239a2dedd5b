"""Keeping thousands of places without pausing the robot.

A place is dozens of Python objects. With 10,000 of them, the garbage collector would now and then
stop the process for a tenth of a second. So most are then packed into bytes, which it ignores.
The bytes never leave memory, and are no stored format.
"""

from __future__ import annotations

import pickle
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice

from mdp_expert_selector.selection.adaptive.place import Place
from mdp_expert_selector.selection.situation import Situation

MAX_OPEN = 1200  # places; up to here nothing is packed, since that takes time as well
OPEN_BESIDE_PACKED = 128  # each that is unpacked is new work for the collector, so few stay open


class Shelf:
    def __init__(self, opened: Iterable[Place] = (), packed: Iterable[Place] = ()) -> None:
        self.opened = OrderedDict((place.situation, place) for place in opened)
        self._packed = OrderedDict((place.situation, pickle.dumps(place)) for place in packed)

    def __len__(self) -> int:
        return len(self.opened) + len(self._packed)

    def situations(self) -> list[Situation]:
        return [*self.opened, *self._packed]

    @property
    def packed(self) -> Iterator[Place]:
        return map(pickle.loads, self._packed.values())

    def get(self, situation: Situation) -> Place | None:
        """A packed place is a copy, so `put` it back after changing it."""
        if (place := self.opened.get(situation)) is None and situation in self._packed:
            place = pickle.loads(self._packed[situation])
        return place

    def put(self, place: Place) -> None:
        if place.situation in self._packed:
            self._packed[place.situation] = pickle.dumps(place)

    def open(self, situation: Situation) -> Place:
        """The place itself, which stays open at least until another is opened. It may be new."""
        if (place := self.opened.get(situation)) is None:
            room = min(MAX_OPEN, OPEN_BESIDE_PACKED) if self._packed else MAX_OPEN
            for _ in range(min(2, len(self.opened) + 1 - room)):
                closing, oldest = self.opened.popitem(last=False)
                self._packed[closing] = pickle.dumps(oldest)
            packed = self._packed.pop(situation, None)
            place = self.opened[situation] = pickle.loads(packed) if packed else Place(situation)
        return place

    def next_open(self) -> Place:
        """Each of the open places in turn."""
        situation, place = next(iter(self.opened.items()))
        self.opened.move_to_end(situation)
        return place

    def remove_least_driven(self, choices: int) -> Place:
        """Of those that were packed longest ago. The others get another round."""
        oldest = list(islice(self.packed, choices))
        for place in oldest:
            self._packed.move_to_end(place.situation)
        place = min(oldest, key=lambda each: each.visits.steps + each.age)
        del self._packed[place.situation]
        return place
