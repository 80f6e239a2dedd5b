"""How long an expert must drive before its reward says something. That span is a *stretch*."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

TICK = 16  # steps; the usual stretch of a dense reward, and how often a longer one is looked at
RARE_WAIT = 16.0  # steps between payments; Gaussian noise alone gives π
LONGEST_VISIT = 300  # steps; a longer stay has room for trials within it
WAITS_PER_VISIT = 3  # and so has one that holds this many payments


class Pace(Enum):
    STEPS = "steps"
    """Reward is dense and stays are long, so a few steps will do."""
    PAYMENTS = "payments"
    """From one rare payment to the next: the cycles of the lecture notes, §3.2."""
    VISITS = "visits"
    """From entering a situation to leaving it, so that the time taken and the exit count."""
    EPISODES = "episodes"


class Terms(NamedTuple):
    """How experts are judged in one place."""

    pace: Pace
    length: float
    """The steps of a usual stretch."""
    pay_is_rare: bool


EPISODIC = Terms(Pace.EPISODES, 1.0, False)


def terms_for(stay: float, wait: float) -> Terms:
    """Given the usual steps of a visit, and from one payment to the next."""
    is_rare = wait > RARE_WAIT
    if stay < LONGEST_VISIT or stay < WAITS_PER_VISIT * wait:
        return Terms(Pace.VISITS, stay, is_rare)
    return Terms(Pace.PAYMENTS, wait, True) if is_rare else Terms(Pace.STEPS, TICK, False)
