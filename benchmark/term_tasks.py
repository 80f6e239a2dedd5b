"""Robots with momentum, whose reward has terms. No constant of a strategy was chosen on these.

A task has `weights`, `events` and a `situation`, and a `step` of an expert returns its terms. Harm
comes some time after its cause, whoever drives by then. Each seed draws another site.
"""

import math
import random
from functools import partial

from tasks import DT, EXPERTS


class Tugger:
    """A cart is towed up and down a line of bays. Each expert has a top speed on each floor.

    Some bays hold a ramp. The faster the cart takes it, the more its load sways, which takes a
    second or two to build up. That costs as a level, or else it may spill the load.
    """

    BAY, BAYS = 2.5, 24  # metres

    def __init__(self, seed: int, steps: int, spills: bool = True, by_trip: bool = False) -> None:
        site, self.luck = random.Random(f"site {seed}"), random.Random(f"luck {seed}")
        tops = dict(zip(EXPERTS, site.sample([0.45, 0.65, 0.9, 1.2], 4), strict=True))
        self._floors = [{e: top * site.uniform(0.7, 1.1) for e, top in tops.items()} for _ in "abc"]
        self._ramps = {bay: site.uniform(0.55, 0.8) for bay in site.sample(range(2, 22, 3), 3)}
        pay = {"trip": 600.0} if by_trip else {"speed": 1.0}
        self.weights = {**pay, "spill": -120.0} if spills else {**pay, "sway": -6.0}
        self.events = [name for name in ("trip", "spill") if name in self.weights]
        self._place, self._heading, self._speed, self._halt = 1.0, 1, 0.0, 0
        self._push = self._sway = 0.0

    def situation(self) -> object:
        return int(self._place // self.BAY)

    @property
    def is_heading_east(self) -> bool:
        return self._heading > 0

    def _tops(self) -> dict[str, float]:
        return self._floors[3 * self.situation() // self.BAYS]

    def oracle(self) -> str:
        """The fastest that is safe in this bay."""
        tops, safe = self._tops(), self._ramps.get(self.situation(), math.inf)
        return max(tops, key=lambda e: tops[e] if tops[e] <= safe else -tops[e])

    def step(self, expert: str) -> dict[str, float]:
        terms, bay = dict.fromkeys(("speed", "trip", "spill", "sway"), 0.0), self.situation()
        self._push *= 0.9
        self._sway += (self._push - self._sway) / 12
        if self._halt:
            self._halt -= 1
        else:
            self._speed += min(0.06, max(-0.08, self._tops()[expert] - self._speed))
            before, self._place = self._place, self._place + self._heading * self._speed * DT
            middle = (bay + 0.5) * self.BAY
            if bay in self._ramps and (before - middle) * (self._place - middle) < 0:
                self._push = 6.0 * (self._speed > self._ramps[bay] + 0.02) * self._speed
            if not 0 <= self._place < self.BAY * self.BAYS:
                self._place, self._heading, self._speed = before, -self._heading, 0.0
                terms["trip"], self._halt = 1.0, self.luck.randint(20, 40)
        is_settling = self._push < self._sway / 2
        if "spill" in self.weights and is_settling and self.luck.random() < 0.06 * self._sway:
            terms["spill"], self._halt, self._speed, self._sway, self._push = 1.0, 25, 0.0, 0.0, 0.0
        terms["speed"] = self._speed + self.luck.gauss(0, 0.04)
        terms["sway"] = self._sway / 4 + abs(self.luck.gauss(0, 0.01))
        return {name: terms[name] for name in self.weights}


class Field:
    """A mower roams 10 by 10 cells, and turns at random. Each expert slips on other ground.

    With `weather`, dew comes and goes unseen, and slows two of the experts everywhere.
    """

    weights, events = {"speed": 1.0, "stall": -15.0}, ("stall",)

    def __init__(self, seed: int, steps: int, weather: bool = False) -> None:
        site, self.luck = random.Random(f"site {seed}"), random.Random(f"luck {seed}")
        self._patches = [complex(site.uniform(0, 10), site.uniform(0, 10)) for _ in range(4)]
        self._grounds = [
            {e: (site.uniform(0.5, 1.2), site.choice([0.0002, 0.0002, 0.01])) for e in EXPERTS}
            for _ in self._patches
        ]
        self._slowed, self._spell = site.sample(EXPERTS, 2), steps // 5 if weather else steps
        self._place, self._heading, self._speed, self._now = 5 + 5j, 0.0, 0.0, 0

    def situation(self) -> object:
        return (int(self._place.real), int(self._place.imag))

    @property
    def is_heading_east(self) -> bool:
        return math.cos(self._heading) > 0

    def _ability(self, expert: str) -> tuple[float, float]:
        ground = min(range(4), key=lambda n: abs(self._patches[n] - self._place))
        speed, stalls = self._grounds[ground][expert]
        is_slowed = self._now // self._spell % 2 and expert in self._slowed
        return speed * (0.4 if is_slowed else 1.0), stalls

    def oracle(self) -> str:
        return max(EXPERTS, key=lambda e: self._ability(e)[0] - 20 * self._ability(e)[1])

    def step(self, expert: str) -> dict[str, float]:
        speed, stalls = self._ability(expert)
        self._now += 1
        is_stalled = self.luck.random() < stalls
        self._speed = 0.0 if is_stalled else self._speed + (speed - self._speed) / 5
        self._heading += self.luck.gauss(0, 0.08)
        way = complex(math.cos(self._heading), math.sin(self._heading))
        ahead = self._place + way * self._speed * DT / 2
        if 0 <= ahead.real < 10 and 0 <= ahead.imag < 10:
            self._place = ahead
        else:
            self._heading += math.pi
        return {"speed": self._speed + self.luck.gauss(0, 0.1), "stall": float(is_stalled)}


TERM_TASKS = {
    "Spills": Tugger,
    "Sway": partial(Tugger, spills=False),
    "Paid by the trip": partial(Tugger, by_trip=True),
    "Field": Field,
    "Dew": partial(Field, weather=True),
}
