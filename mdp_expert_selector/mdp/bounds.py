"""The paper's bounds. Regret here is per block: each block counts alike, whatever its length.

They assume ergodic chains and rewards in [0, 1]. `horizons` holds T_0 ... T_{n-1}. The confidence
bound is with the strategy that uses it, in `selection.ucb`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from mdp_expert_selector.errors import InputError

PerExpert = Mapping[str, float]


class PreconditionError(InputError):
    """Proposition 4 does not apply. It would from `least_initial_horizon` on."""

    def __init__(self, message: str, least_initial_horizon: int) -> None:
        super().__init__(message)
        self.least_initial_horizon = least_initial_horizon


def block_bias_bound(factor: float, rate: float, horizon: int) -> float:
    """Corollary 1: a block's expected mean is within C (1 - α^T) / (T (1 - α)) of R̄^e."""
    if not (0 <= rate < 1 and factor >= 0 and horizon >= 1):
        raise InputError(f"need 0 ≤ α < 1, C ≥ 0 and T ≥ 1, not {rate}, {factor} and {horizon}")
    return factor * (1 - rate**horizon) / (horizon * (1 - rate))


def regret_decomposition(
    gaps: PerExpert, mixing: PerExpert, pulls: PerExpert, horizons: Sequence[int]
) -> float:
    """Proposition 2: Σ_{e ≠ e*} E[T_e(n)] (Δ_e + K_e/T0) + K* Σ 1/T_k bounds any strategy's regret.

    `pulls` holds E[T_e(n)], each expert's expected number of blocks. The last sum is exact,
    because the paper's logarithm is too small to bound it.
    """
    _check_horizons(horizons)
    best = min(gaps, key=gaps.__getitem__)
    rivals = sum(pulls[e] * (gaps[e] + mixing[e] / horizons[0]) for e in gaps if e != best)
    return rivals + mixing[best] * math.fsum(1 / horizon for horizon in horizons)


def least_initial_horizon(gaps: PerExpert, mixing: PerExpert) -> int:
    """The least T0 with Δ_e > 2 K_e / T0 for every suboptimal expert."""
    if sum(gap <= 1e-12 for gap in gaps.values()) != 1:
        raise InputError("Proposition 4 needs exactly one best expert; no T0 separates a tie")
    return max((int(2 * mixing[e] / gap) + 1 for e, gap in gaps.items() if gap > 1e-12), default=1)


def ucb_regret_bound(gaps: PerExpert, mixing: PerExpert, horizons: Sequence[int]) -> float:
    """Proposition 4: Proposition 2 with E[T_e(n)] ≤ 32 ln n / (Δ_e - 2 K_e/T0)² + 1 + π²/3."""
    _check_horizons(horizons)
    first, least = horizons[0], least_initial_horizon(gaps, mixing)
    margins = {e: gap - 2 * mixing[e] / first for e, gap in gaps.items() if gap > 1e-12}
    if first < least:
        failing = ", ".join(e for e, margin in margins.items() if margin <= 1e-12)
        raise PreconditionError(
            f"Proposition 4 needs Δ > 2K/T0 for each suboptimal expert. With T0 = {first} that "
            f"fails for {failing}; T0 = {least} would meet it",
            least,
        )
    log = math.log(len(horizons))
    pulls = {e: 32 * log / margin**2 + 1 + math.pi**2 / 3 for e, margin in margins.items()}
    return regret_decomposition(gaps, mixing, pulls, horizons)


def _check_horizons(horizons: Sequence[int]) -> None:
    if len(horizons) == 0 or horizons[0] < 1 or min(horizons) < horizons[0]:
        raise InputError("the bounds need one or more blocks, none shorter than the first (T0 ≥ 1)")
