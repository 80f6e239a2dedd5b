"""Where the baseline would spend its time: it may be slower in a place, or leave it another way."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import expit, gammaln

from mdp_expert_selector.analysis.arrays import numbered, of_groups
from mdp_expert_selector.analysis.gain.shrinkage import DRAWS, ratios
from mdp_expert_selector.analysis.gain.zones import Zones
from mdp_expert_selector.probability import Array

LARGEST_PACE = 3.0  # the rivals' mean, as a ratio to the regular's
# Scatter is the variance of the visits' lengths, over their mean squared. Above the first figure,
# they seem to end by luck and not by the ground covered. The second is for visits of one length.
MEMORYLESS, LEAST_SCATTER = 0.4, 0.01
PRIOR_VISITS = 2  # of the usual kind, in each estimate that few visits could swing
MOST_STEERED = (
    1024  # places; with more, solving the chain could take minutes, so exits are as usual
)
STEERING_PROOF = 3.0  # standard deviations of χ²
OWN_WAY, SAME_WAY = 1.0, 100.0  # visits' worth of prior, if the baseline leaves otherwise or alike
MOST_SOLVED, LEAST_ROUTES = 20_000, 20  # places times routes; further draws use the routes again


class Route:
    """A Markov chain over the places, in continuous time. An *exit* is a pair of places."""

    def __init__(self, zones: Zones, random: np.random.Generator) -> None:
        pieces, count = zones.pieces, len(zones.steps)
        self._zones, self._visit = zones, numbered(pieces.visits)
        self._places = of_groups(self._visit, zones.places)
        self._last_drivers = of_groups(self._visit, pieces.experts)
        self._visits = np.bincount(self._places)
        pairs, exits = np.unique(
            self._places * count + np.roll(self._places, -1), return_inverse=True
        )
        self.sources, self._targets = np.divmod(pairs, count)
        self.exits = exits[self._visit]
        """By which each piece's visit ended."""
        routes = min(DRAWS, max(LEAST_ROUTES, MOST_SOLVED // count))
        self._route_of_draw = np.arange(DRAWS) % routes
        own = np.bincount(exits, self._last_drivers == zones.baseline)
        usual = np.bincount(exits) / self._visits[self.sources]
        self.is_steered = count <= MOST_STEERED and self._differ(own, usual)
        self._chances = self._draw_exits(own, usual, routes, random) if self.is_steered else usual
        self._chances = np.broadcast_to(self._chances, (routes, len(usual)))
        self._paces = np.ones((routes, len(zones.is_rival)))
        self.travel = np.ones(zones.is_rival.shape)
        """By zone and expert: how much ground a step covers, if that is what ends a visit."""
        self.own_travel = self._paces[self._route_of_draw]
        """Draws of the baseline's."""
        if count > 1:
            self._draw_paces(routes, random)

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
        shares: Array = spsolve(balance.tocsc(), restart * start).reshape(routes, -1)[
            self._route_of_draw
        ]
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

    def _draw_paces(self, routes: int, random: np.random.Generator) -> None:
        """A *part* is one expert's steps in one visit. It gets credit for a share of the exit."""
        zones, pieces, places = self._zones, self._zones.pieces, self._places
        lengths = np.bincount(self._visit, pieces.steps)
        is_regular = pieces.experts == zones.regulars[zones.places]
        by_regular = np.bincount(self._visit, pieces.steps * is_regular)
        is_clean = by_regular == lengths
        clean = np.bincount(places, is_clean)
        stays = np.bincount(places, lengths * is_clean) / clean.clip(1)
        stay = np.where(clean > 0, stays, zones.steps / self._visits)[places]
        scatter = (((lengths / stay - 1)[is_clean] ** 2).sum() + PRIOR_VISITS / 2) / (
            (clean - 1).clip(0).sum() + PRIOR_VISITS
        )

        parts = numbered(self._visit * zones.experts + pieces.experts)
        rows, steps = of_groups(parts, np.arange(len(pieces))), np.bincount(parts, pieces.steps)
        visit = self._visit[rows]
        due = steps / stay[visit]
        if scatter > MEMORYLESS:
            weight, variance = np.ones(len(due)), due
            credit = 1.0 * (pieces.experts[rows] == self._last_drivers[visit])
        else:  # The rivals have covered the ground that the regular has not.
            weight = steps / lengths[visit]
            variance = np.maximum(1 - weight, due.clip(max=1))
            per_step = (1 - by_regular / stay) / (lengths - by_regular).clip(1)
            credit = np.where(is_regular[rows], due, steps * per_step[visit])
        counts, expected = (zones.table(weight * each, rows).clip(0) for each in (credit, due))
        noise = zones.table(weight**2 * variance, rows) * (scatter + LEAST_SCATTER)
        as_poisson = expected / noise.clip(1e-12)
        counts, expected = counts * as_poisson, expected * as_poisson
        drawn = ratios(zones, counts, expected, LARGEST_PACE, random)[:routes]
        self._paces = np.where(zones.is_rival[:, zones.baseline], drawn, 1.0)
        if scatter <= MEMORYLESS:
            self.travel = np.where(
                zones.is_rival, (counts + PRIOR_VISITS) / (expected + PRIOR_VISITS), 1.0
            )
            self.own_travel = self._paces[self._route_of_draw]
