"""Robots that know something of their situation. No constant of a strategy was chosen on these.

A task reports a `situation`, and pays for a `step` of an expert. Its `worths` are what each
expert is really worth here and now. Each seed draws another site and other experts.
"""

import math
import random
from functools import partial

EXPERTS = ["e1", "e2", "e3", "e4"]
DT = 0.1  # seconds


class Task:
    episodic = False
    changes: tuple[int, ...] = ()

    def __init__(self, seed: int, steps: int) -> None:
        self.site = random.Random(f"site {seed}")
        self.luck = random.Random(f"luck {seed}")
        self.steps, self.now = steps, 0

    def oracle(self) -> str:
        return max(EXPERTS, key=self.worths().get)

    def table(self, conditions: int, low: float, high: float) -> list[dict[str, float]]:
        return [{e: self.site.uniform(low, high) for e in EXPERTS} for _ in range(conditions)]


class Corridors(Task):
    """A robot with inertia keeps to the middle of five corridors, whose floors shake it sideways.

    Each expert is a speed and a steering gain. A switch kicks the robot, which may scrape a wall
    a second later. The reward is speed, less 15 for a scrape.
    """

    def __init__(self, seed: int, steps: int, misread: float = 0.0, spill: bool = False) -> None:
        super().__init__(seed, steps)
        site, self._misread = self.site, misread
        speeds = site.sample([0.5, 0.8, 1.1, 1.4], 4)
        self._laws = {e: (v, site.uniform(2, 8)) for e, v in zip(EXPERTS, speeds, strict=True)}
        self._floors = [(site.uniform(8, 20), site.choice([0.3, 1.0, 2.0, 3.5])) for _ in range(5)]
        self.changes = (steps // 2,) * spill
        self._corridor, self._driver, self._wrong = 0, "", (0, 0)
        self._along = self._speed = self._aside = self._drift = 0.0
        self._worths = self._try_all()

    def _try_all(self) -> list[dict[str, float]]:
        """Each expert is tried alone on each floor, at length."""

        def earned(roughness: float, expert: str) -> float:
            self._aside = self._drift = 0.0
            return sum(self._move(expert, roughness) for _ in range(3000))

        return [{e: earned(roughness, e) for e in EXPERTS} for _, roughness in self._floors]

    def _move(self, expert: str, roughness: float) -> float:
        speed, gain = self._laws[expert]
        self._speed += (speed - self._speed) * DT / 0.6
        shake = self.luck.gauss(0, roughness * self._speed**2)
        self._drift += (shake - gain * self._aside - 2 * self._drift) * DT
        self._aside += self._drift * DT
        if abs(self._aside) < 0.35:
            return self._speed
        self._aside = self._drift = self._speed = 0.0
        return -15.0

    def situation(self) -> object:
        until, corridor = self._wrong
        if self.now >= until and self.luck.random() < self._misread:
            self._wrong = until, corridor = (
                self.now + self.luck.randint(1, 3),
                self.luck.randrange(5),
            )
        return f"corridor {corridor if self.now < until else self._corridor}"

    def worths(self) -> dict[str, float]:
        return self._worths[self._corridor]

    def step(self, expert: str) -> float:
        self.now += 1
        if self.now in self.changes:
            smoothest = min(range(5), key=lambda number: self._floors[number][1])
            self._floors[smoothest] = (self._floors[smoothest][0], 3.5)
            self._worths = self._try_all()
        if expert != self._driver:
            self._driver, self._drift = expert, self._drift + self.luck.gauss(0, 0.5)
        length, roughness = self._floors[self._corridor]
        reward = self._move(expert, roughness)
        self._along += self._speed * DT
        if self._along > length:
            self._along, self._corridor = 0.0, (self._corridor + self.luck.choice([1, 1, 2])) % 5
        return reward


class Errands(Task):
    """Each errand crosses three of four rooms and pays 10. Every step costs a little charge."""

    def __init__(self, seed: int, steps: int) -> None:
        super().__init__(seed, steps)
        self._speeds = self.table(4, 0.3, 1.2)
        self._route, self._left = [0, 1, 2], 6.0

    def situation(self) -> object:
        return f"room {self._route[0]}"

    def worths(self) -> dict[str, float]:
        return self._speeds[self._route[0]]

    def step(self, expert: str) -> float:
        self._left -= self._speeds[self._route[0]][expert] * DT
        reward = -self.luck.uniform(0.005, 0.015)
        if self._left <= 0:
            self._left = self.luck.uniform(5, 7)
            self._route.pop(0)
            if not self._route:
                self._route, reward = self.luck.sample(range(4), 3), reward + 10
        return reward


class Features(Task):
    """Floor and load matter only together. The operator and the dock's number do not matter."""

    def __init__(self, seed: int, steps: int, matter: bool = True) -> None:
        super().__init__(seed, steps)
        means = self.table(6, 0, 1)
        self._means = means if matter else means[:1] * 6
        self._features, self._level = [0, 0, 0, 0], 0.0

    def situation(self) -> object:
        floor, loaded, operator, dock = self._features
        return (("tile", "carpet", "steel")[floor], bool(loaded), f"operator {operator}", dock)

    def worths(self) -> dict[str, float]:
        return self._means[2 * self._features[0] + self._features[1]]

    def step(self, expert: str) -> float:
        self._level += (self.worths()[expert] - self._level) / 4
        for feature, (values, stay) in enumerate([(3, 150), (2, 400), (6, 1000), (12, 200)]):
            if self.luck.random() < 1 / stay:
                self._features[feature] = self.luck.randrange(values)
        return self._level + self.luck.expovariate(2) - self.luck.expovariate(2)


class Yard(Task):
    """A robot roams 24 by 24 cells, of five kinds of ground. Its pay is 50 plus thousandths."""

    def __init__(self, seed: int, steps: int) -> None:
        super().__init__(seed, steps)
        self._patches = [
            complex(self.site.uniform(0, 24), self.site.uniform(0, 24)) for _ in range(5)
        ]
        self._means = self.table(5, 0, 1)
        self._place, self._heading = 12 + 12j, 0.0

    def situation(self) -> object:
        return (int(self._place.real), int(self._place.imag))

    def worths(self) -> dict[str, float]:
        return self._means[min(range(5), key=lambda n: abs(self._patches[n] - self._place))]

    def step(self, expert: str) -> float:
        reward = 50 + self.luck.gauss(self.worths()[expert], 0.4) / 1000
        self._heading += self.luck.gauss(0, 0.1)
        ahead = self._place + 0.08 * complex(math.cos(self._heading), math.sin(self._heading))
        if 0 <= ahead.real < 24 and 0 <= ahead.imag < 24:
            self._place = ahead
        else:
            self._heading += math.pi
        return reward


class Jobs(Task):
    """Whole jobs of three kinds, which succeed or fail. One takes as long as 60 steps."""

    episodic = True

    def __init__(self, seed: int, steps: int) -> None:
        super().__init__(seed, steps)
        self._chances, self._kind = self.table(3, 0.2, 0.95), 0

    def situation(self) -> object:
        return f"job {self._kind}"

    def worths(self) -> dict[str, float]:
        return self._chances[self._kind]

    def step(self, expert: str) -> float:
        chance, self._kind = self._chances[self._kind][expert], self.luck.randrange(3)
        return float(self.luck.random() < chance)


TASKS = {
    "Corridors": Corridors,
    "Misread labels": partial(Corridors, misread=0.05),
    "A spill": partial(Corridors, spill=True),
    "Errands": Errands,
    "Four features": Features,
    "Useless features": partial(Features, matter=False),
    "Yard": Yard,
    "Jobs": Jobs,
}
