"""Refuting a rate of misses that is far too small to sample, by tilting the machine's outcomes.

A tilted call misses often, and has the weight w = ∏ P/Q of its outcomes. If the code keeps its
promise, e = w·[missed]/Δ has a mean of at most 1, however the tilt was chosen from earlier calls.
So each product of (1 − λ + λe) is a supermartingale, and so is their mixture.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from qmlspec.conformance.adapters.connection import TimedOutError
from qmlspec.conformance.adapters.sealing import oracles_of
from qmlspec.conformance.engine.caller import Caller
from qmlspec.conformance.engine.trial import BrokenCallError
from qmlspec.spec.case import Case
from qmlspec.spec.claims import Rate
from qmlspec.spec.neighbours import Way, ways

DISTANCES, STRENGTHS = (1.2, 2.2), (0.35, 0.9)
"""Of the decoy, in bounds; and of the tilt towards it."""
STAKES = np.array([0.01, 0.05, 0.15, 0.4])
LONGEST = 8
"""The most calls, in multiples of those that are made whatever they show."""
MOST_ERRORS = 8


@dataclass(frozen=True)
class Aim:
    """Where one call's outcomes are drawn towards."""

    way: Way
    distance: float
    strength: float

    def near(self, rng: random.Random) -> "Aim":
        """A slight variation."""
        distance = np.clip(self.distance * rng.uniform(0.93, 1.07), *DISTANCES)
        strength = np.clip(self.strength * rng.uniform(0.93, 1.07), *STRENGTHS)
        return replace(self, distance=float(distance), strength=float(strength))


@dataclass(frozen=True)
class Refutation:
    """The input that gave most of the evidence, and about how often it is missed."""

    case: Case
    calls: int
    rate: float


def refute(
    caller: Caller, claims: Sequence[Rate], cases: Sequence[Case], calls: int, enough: float
) -> dict[Rate, Refutation]:
    """Make `calls` tilted calls, and more while they look promising, until the evidence against
    a claim is `enough`."""
    rng, options = caller.random, [own for case in cases if (own := list(ways(case)))]
    aims: list[Aim] = []
    logs: dict[Rate, list[float]] = {claim: [] for claim in claims}
    errors = 0
    while options and len(aims) < LONGEST * calls and errors < MOST_ERRORS:
        # ln e where it is positive: an aim that paid is tried again, the more the more it paid.
        payouts = np.clip(np.max(list(logs.values()), axis=0), 0, 20)
        if len(aims) >= calls and payouts.sum() < len(aims) / 25:
            break
        if payouts.any() and rng.random() < 0.7:
            aim = rng.choices(aims, payouts.tolist())[0].near(rng)
        else:
            aim = Aim(
                rng.choice(rng.choice(options)), rng.uniform(*DISTANCES), rng.uniform(*STRENGTHS)
            )
        aims.append(aim)
        try:
            found = _log_e(caller, claims, aim)
        except BrokenCallError as broken:  # outcomes that never really come may upset correct code
            found, errors = (
                {},
                errors
                + (MOST_ERRORS if isinstance(broken.cause, TimedOutError) else broken.cause.fatal),
            )
        for claim in claims:
            logs[claim].append(found.get(claim, -math.inf))
        if refuted := [claim for claim in claims if evidence(logs[claim]) >= enough]:
            return {claim: _refutation(claim, aims, logs[claim]) for claim in refuted}
    return {}


def evidence(log_es: Sequence[float]) -> float:
    """The logarithm of the mixture, from each call's ln e."""
    terms = np.logaddexp(np.log1p(-STAKES), np.log(STAKES) + np.array(log_es)[:, None])
    return float(np.logaddexp.reduce(terms.sum(axis=0)) - math.log(len(STAKES)))


def _log_e(caller: Caller, claims: Sequence[Rate], aim: Aim) -> dict[Rate, float]:
    """For the claims that one call misses."""
    from qmlspec.conformance.machine.computer import Tilt

    case = aim.way.case
    if not (decoy := aim.way.neighbour(aim.distance)):
        return {}
    answer, log_weight = caller.tilted(case, Tilt(oracles_of(decoy[0]), aim.strength))
    return {
        claim: log_weight - math.log(claim.chance(case))
        for claim in claims
        if (judged := claim.judge(case, answer, case.exact)) and judged.missed[0]
    }


def _refutation(claim: Rate, aims: list[Aim], log_es: list[float]) -> Refutation:
    by_case: dict[Case, list[float]] = {}
    for aim, log_e in zip(aims, log_es, strict=True):
        by_case.setdefault(aim.way.case, []).append(log_e)
    case = max(by_case, key=lambda each: evidence(by_case[each]))
    rate = claim.chance(case) * float(np.mean(np.exp(np.minimum(by_case[case], 100))))
    return Refutation(case, len(aims), min(rate, 1.0))
