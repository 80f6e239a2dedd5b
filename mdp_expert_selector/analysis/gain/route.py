"""Where the baseline would spend its time: it may be slower in a place, or leave it another way."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import expit, gammaln

from mdp_expert_selector.analysis.gain.pace import draw_paces
from mdp_expert_selector.analysis.gain.shrinkage import DRAWS
from mdp_expert_selector.analysis.gain.zones import Zones
from mdp_expert_selector.probability import Array

MOST_STEERED = 1024  # places; with more, solving the chain could take minutes
STEERING_PROOF = 3.0  # standard deviations of χ²
OWN_WAY, SAME_WAY = 1.0, 100.0  # visits' worth of prior, if the baseline leaves otherwise or alike
MOST_SOLVED, LEAST_ROUTES = 20_000, 20  # places times routes; further draws use the routes again


class Route:
    """A Markov chain over the places, in continuous time. An *exit* is a pair of places."""

    def __init__(self, zones: Zones, random: np.random.Generator) -> None:
        count, places = len(zones.steps), zones.visited
        self._zones, self._visits = zones, np.bincount(places)
        pairs, exits = np.unique(places * count + np.roll(places, -1), return_inverse=True)
        self.sources, self._targets = np.divmod(pairs, count)
        self.exits = exits[zones.visits]
        """By which each piece's visit ended."""
        routes = min(DRAWS, max(LEAST_ROUTES, MOST_SOLVED // count))
        self._route_of_draw = np.arange(DRAWS) % routes
        own = np.bincount(exits, zones.last_drivers == zones.baseline)
        usual = np.bincount(exits) / self._visits[self.sources]
        self.is_steered = count <= MOST_STEERED and self._differ(own, usual)
        chances = self._draw_exits(own, usual, routes, random) if self.is_steered else usual
        self._chances = np.broadcast_to(chances, (routes, len(usual)))
        paces = draw_paces(zones, random)
        self._paces = paces.own[:routes]
        self.paces = paces._replace(own=self._paces[self._route_of_draw])

    def expected(self, by_exit: Array) -> Array:
        """By draw and place, the mean of something that depends on the exit."""
        means = np.add.reduceat(self._chances * by_exit, self._first_exits, axis=1)
        by_draw: Array = means[self._route_of_draw]
        return by_draw

    def time_shares(self) -> Array:
        """By draw and place, over a run as long as this one. So a trap need not hold for ever."""
        zones, (routes, _), count = self._zones, self._paces.shape, len(self._visits)
        if not self.is_steered:  # The visits are the same, and only last longer or shorter.
            times = zones.steps / self._paces[:, zones.of_place].clip(self._visits.sum() ** -1.0)
            paced: Array = (times / times.sum(axis=1, keepdims=True))[self._route_of_draw]
            return paced
        leaving = self._paces[:, zones.of_place] * self._visits / zones.steps
        # A chain that restarts after half a run, on average, is as old as the run's average step.
        restart, offsets = 2 / zones.steps.sum(), count * np.arange(routes)[:, None]
        flows = (self._chances * leaving[:, self.sources]).ravel()
        ends = ((offsets + self._targets).ravel(), (offsets + self.sources).ravel())
        balance = sparse.diags(leaving.ravel() + restart) - sparse.csc_matrix((flows, ends))
        start = np.tile(zones.steps / zones.steps.sum(), routes)
        solved = spsolve(balance.tocsc(), restart * start).reshape(routes, -1)
        shares: Array = solved[self._route_of_draw]
        return shares

    @property
    def _first_exits(self) -> Array:
        return np.flatnonzero(np.diff(self.sources, prepend=-1))

    def _differ(self, own: Array, usual: Array) -> bool:
        """Pearson's test of the baseline's exits against the others', in all places together."""
        visits, tries = self._visits[self.sources], np.bincount(self.sources, own)[self.sources]
        variance = usual * tries * (visits - tries) / (visits - 1).clip(1)
        tells = variance > 0
        square = ((own - tries * usual)[tells] ** 2 / variance[tells]).sum()
        freedom = tells.sum() - len(np.unique(self.sources[tells]))
        return bool(freedom and square > freedom + STEERING_PROOF * math.sqrt(2 * freedom))

    def _draw_exits(
        self, own: Array, usual: Array, routes: int, random: np.random.Generator
    ) -> Array:
        """In each place the baseline goes the usual way, or one of its own."""
        priors = OWN_WAY / np.bincount(self.sources)[self.sources], SAME_WAY * usual
        tries = np.bincount(self.sources, own)
        fits = [
            np.bincount(self.sources, gammaln(prior + own) - gammaln(prior))
            + (gammaln(weight) - gammaln(weight + tries))
            for prior, weight in zip(priors, (OWN_WAY, SAME_WAY), strict=True)
        ]
        is_own = random.random((routes, len(tries))) < expit(fits[0] - fits[1])
        drawn = random.gamma(own + np.where(is_own[:, self.sources], *priors)) + 1e-200
        chances: Array = drawn / np.add.reduceat(drawn, self._first_exits, axis=1)[:, self.sources]
        return chances
