"""All the places, up to a limit, and the totals through which they learn from each other."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from mdp_expert_selector.selection.adaptive.noise import Noise
from mdp_expert_selector.selection.adaptive.overall import Overall
from mdp_expert_selector.selection.adaptive.place import Arm, Place, Visits
from mdp_expert_selector.selection.adaptive.pooling import Pool
from mdp_expert_selector.selection.adaptive.shelf import Shelf
from mdp_expert_selector.selection.adaptive.views import groups_of
from mdp_expert_selector.selection.adaptive.worth import Worth
from mdp_expert_selector.selection.situation import Situation

MAX_SITUATIONS = 10_000
EVICTION_CHOICES = 8  # past the limit, the least driven of this many places makes room
FIRST_STAY = 10  # steps; a visit is first taken to be short, so a bad start is soon over
STAY_PRIOR = 1.0  # visits; a new place is expected to take as long as the others


@dataclass
class Atlas:
    places: Shelf = field(default_factory=Shelf)
    visits: Visits = field(default_factory=Visits)
    """Of all places, without exits."""
    noise: Noise = field(default_factory=Noise)
    pool: Pool = field(default_factory=Pool)
    worth: Worth = field(default_factory=Worth)
    overall: Overall = field(default_factory=Overall)

    def enter(self, situation: Situation) -> Place:
        place = self.places.open(situation)
        if len(self.places) > MAX_SITUATIONS:
            self._evict()
        if place.entries_left:
            place.entries_left -= 1
        return place

    def leave(self, place: Place, reward: float, steps: int, exit: Situation) -> None:
        """Count a visit. One other place is backed up too, so that h spreads at a steady cost."""
        place.visits.add(reward, steps, exit)
        visits = self.visits
        visits.count += 1
        visits.steps += steps
        visits.reward += reward
        self.worth.back_up(place, visits)
        self.worth.back_up(self.places.next_open(), visits)

    def usual_stay(self, place: Place) -> float:
        anywhere = (self.visits.steps + FIRST_STAY) / (self.visits.count + 1)
        return (place.visits.steps + STAY_PRIOR * anywhere) / (place.visits.count + STAY_PRIOR)

    def add(
        self, place: Place, expert: str, rate: float, steps: int, exit: Situation | None, rare: bool
    ) -> Arm:
        """Take a stretch, with its reward per step. `exit` is where it led, if it was whole."""
        leader, belief = place.arms.get(place.leader), place.beliefs.get(expert)
        credit, from_leader = 0.0, rate - leader.mean if leader else None
        if exit is not None and (trust := self.worth.trust(rare)):
            credit = trust * self.worth.credit(place, exit) / steps
            if leader and (usual := self.worth.usual_credit(place, leader)) is not None:
                from_leader = rate + credit - leader.mean - trust * usual
        believed = belief.mean if belief and self.noise.has_scale else self.noise.mean
        self.noise.add(rate + credit, steps, believed, from_leader)
        if (arm := place.arms.get(expert)) is None:
            arm = place.arms[expert] = Arm()
        arm.add(rate * steps, steps, exit)
        arm.last_driven = place.age
        return arm

    def add_late(self, place: Place, expert: str, reward: float) -> None:
        place.arms[expert].add_late(reward)
        place.is_outdated = True
        if place.visits.count:
            place.visits.reward += reward
            self.visits.reward += reward
        self.places.put(place)

    def forget(self, place: Place, experts: Iterable[str]) -> None:
        """Drop these experts' evidence here, and what other places have taken from it."""
        for name in experts:
            place.arms.pop(name, None)
        effects = {name: each for name, each in place.share.effects.items() if name in place.arms}
        self.pool.replace(groups_of(place.situation), place.share.effects, effects)
        place.share.effects, place.is_outdated = effects, True
        self.noise.replace(place, 0.0, 0.0)
        self.worth.replace(place, 0.0, 0.0)

    def forget_everywhere(self, expert: str) -> None:
        for place in chain(self.places.opened.values(), self.places.packed):
            for by_expert in (place.arms, place.beliefs, place.past, place.share.effects):
                by_expert.pop(expert, None)
            place.leader = "" if place.leader == expert else place.leader
            self.places.put(place)
        self.pool.forget(expert)
        self.overall.totals.pop(expert, None)

    def condense_visits(self, place: Place) -> None:
        """After a change, the next few visits outweigh all earlier ones."""
        self._count_visits(place, -1)
        place.visits.condense()
        self._count_visits(place, 1)

    def _count_visits(self, place: Place, sign: int) -> None:
        self.visits.count += sign * place.visits.count
        self.visits.steps += sign * place.visits.steps
        self.visits.reward += sign * place.visits.reward

    def _evict(self) -> None:
        place = self.places.remove_least_driven(EVICTION_CHOICES)
        self.forget(place, list(place.arms))
        self.overall.replace(place, {})
        self.worth.values.pop(place.situation, None)
