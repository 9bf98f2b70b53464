"""Amplitude estimation: to a given precision, and as one run of the canonical circuit."""

import math
from typing import Annotated

import numpy as np

from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case
from qmlspec.spec.cost import cost_floor, cost_in_precision, prolate_width
from qmlspec.spec.operations import operation
from qmlspec.spec.oracles import PROBABILITY
from qmlspec.spec.outcomes import Drawn, Within
from qmlspec.spec.parts import Part
from qmlspec.spec.sources import BRASSARD, DERIVED

CHAPTER = 3
EVALUATIONS = [2**bits for bits in (1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, *range(7, 16))]
"""The small ones are listed, and so tried, more often."""


class Probability(Case):
    """The probability of the good outcome."""

    a: Annotated[float, Part()]


class ToPrecision(Probability):
    """An estimate is asked for."""

    epsilon: float


class OneRun(Probability):
    """One run of the canonical circuit is asked for."""

    evaluations: int


def probability(case: Probability) -> bool:
    """0 ≤ a ≤ 1."""
    return bool(0 <= case.a <= 1)


@operation(
    takes=ToPrecision,
    returns={"estimate": Part()},
    precisions={"epsilon": 1},
    optimum=lambda failure: 2 * prolate_width(failure),
    oracles={"a": PROBABILITY},
    requirements=[probability],
)
def amplitude(a: float) -> float:
    """The probability a of the good outcome."""
    return a


@amplitude.claim(f"{BRASSARD}, with a median", metric=True)
def additive_error(case: ToPrecision, estimate: Array, exact: Array) -> Within:
    """|estimate − a| ≤ ε, except with probability Δ."""
    return Within(abs(estimate - exact), case.epsilon)


cost_in_precision(amplitude, exponent=1)
cost_floor(amplitude)
amplitude.agreement()


@operation(
    takes=OneRun,
    returns={"estimate": Part()},
    choices={"evaluations": EVALUATIONS},
    may_fail=False,
    oracles={"a": PROBABILITY},
    requirements=[probability],
)
def canonical_amplitude(a: float) -> float:
    """The probability a, of which the circuit returns sin²(πy/M) for its outcome y."""
    return a


@canonical_amplitude.claim(BRASSARD, chance=1 - 8 / math.pi**2)
def brassard_bound(case: OneRun, estimate: Array, exact: float) -> Within:
    """|estimate − a| ≤ 2π√(a(1 − a))/M + π²/M², with probability at least 8/π²."""
    step = math.pi / case.evaluations
    return Within(abs(estimate - exact), 2 * step * math.sqrt(exact * (1 - exact)) + step**2)


def folded_law(a: float, evaluations: int) -> Array:
    """The probability of each estimate sin²(πy/M), for y = 0 … M/2."""
    outcomes = np.arange(evaluations)
    offset = outcomes / evaluations - math.asin(math.sqrt(a)) / math.pi
    offset -= np.round(offset)
    # sin²(Mπδ) / (M² sin²(πδ)), written with sinc so that it is 1 at δ = 0.
    law = (np.sinc(evaluations * offset) / np.sinc(offset)) ** 2
    return np.bincount(np.minimum(outcomes, evaluations - outcomes), law)


@canonical_amplitude.law(DERIVED)
def output_law(case: OneRun, estimate: Array, exact: float) -> Drawn:
    """The estimate is sin²(πy/M), where y has probability sin²(Mπδ)/(M² sin²(πδ)) with
    δ = y/M − θ/π and a = sin²θ."""
    step = math.pi / case.evaluations
    y = np.rint(np.arcsin(np.sqrt(np.clip(estimate, 0, 1))) / step).astype(int)
    # Libraries round their estimates, so the grid is met to six decimals.
    on_grid = abs(np.sin(y * step) ** 2 - estimate) <= 1e-6
    return Drawn(np.where(on_grid, y, -1), folded_law(exact, case.evaluations))
