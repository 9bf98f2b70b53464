"""Softmax, and how little it moves when its logits do."""

import math
from typing import Annotated

import numpy as np

from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case, per_case
from qmlspec.spec.claims import Pairing, Partner
from qmlspec.spec.operations import operation
from qmlspec.spec.outcomes import STRUCTURE, Within, length
from qmlspec.spec.parts import Part
from qmlspec.spec.sources import CONTRACT, DERIVED, NOTES

CHAPTER = 1
ACCURACY = 1e-9


class Logits(Case):
    """The argument of a softmax."""

    z: Annotated[Array, Part("d")]


def bounded_logits(case: Logits) -> bool:
    """Logits are at most 1e4 in size."""
    return bool(np.abs(case.z).max() <= 1e4)


def off_simplex(probabilities: Array) -> Array:
    """How far the last axis is from being non-negative with a sum of 1."""
    negative, excess = -probabilities.min(axis=-1), np.abs(probabilities.sum(axis=-1) - 1)
    return np.asarray(np.maximum(negative, excess))


@operation(
    takes=Logits,
    returns={"probabilities": Part("d")},
    may_fail=False,
    norms=lambda case: length(case.z),
    requirements=[bounded_logits],
)
def softmax(z: Array) -> Array:
    """exp(zᵢ) / Σⱼ exp(zⱼ)."""
    weights = np.exp(z - z.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


@softmax.always(CONTRACT, metric=True)
def value(case: Logits, p: Array, exact: Array) -> Within:
    """Each probability is within 1e-9 of exp(zᵢ) / Σⱼ exp(zⱼ)."""
    return Within(abs(p - exact), ACCURACY)


@softmax.always(CONTRACT)
def simplex(case: Logits, p: Array, exact: Array) -> Within:
    """The probabilities are non-negative and sum to 1, to within 1e-6."""
    return Within(off_simplex(p), STRUCTURE)


@per_case
def nudged(case: Logits) -> Partner:
    """Nearby logits. Pulling the two largest apart is what comes nearest to the bounds."""
    rng = case.rng()
    step = rng.normal(size=case.z.shape) * rng.choice([0, 1])
    step[np.argsort(-case.z)[:2]] = [1, -1][: len(step)]
    step *= 10 ** rng.uniform(-6, 0.5) / np.abs(step).max()
    return Partner(case.but(z=np.clip(case.z + step, -1e4, 1e4)))


NUDGED = Pairing(nudged)


def _step(case: Logits) -> tuple[float, float]:
    """The ℓ2 and ℓ∞ sizes of the nudge."""
    step = nudged(case).case.data["z"] - case.z
    return float(length(step)), float(np.abs(step).max())


def _allowance(entries: float) -> float:
    return 2 * ACCURACY * entries


@softmax.always(DERIVED, pairing=NUDGED)
def lipschitz(case: Logits, p: Array, q: Array) -> Within:
    """‖σ(z) − σ(z′)‖₂ ≤ ½ ‖z − z′‖₂."""
    return Within(length(p - q), _step(case)[0] / 2 + _allowance(math.sqrt(len(case.z))))


@softmax.always(DERIVED, pairing=NUDGED)
def lipschitz_coordinate(case: Logits, p: Array, q: Array) -> Within:
    """|σ(z)ᵢ − σ(z′)ᵢ| ≤ ‖z − z′‖₂ / (2√2)."""
    return Within(abs(p - q), _step(case)[0] / math.sqrt(8) + _allowance(1))


@softmax.always(NOTES, pairing=NUDGED)
def lipschitz_stated(case: Logits, p: Array, q: Array) -> Within:
    """|σ(z)ᵢ − σ(z′)ᵢ| ≤ √2 ‖z − z′‖₂: the published constant, true and loose."""
    return Within(abs(p - q), math.sqrt(2) * _step(case)[0] + _allowance(1))


@softmax.always(DERIVED, pairing=NUDGED)
def lipschitz_shift(case: Logits, p: Array, q: Array) -> Within:
    """With every logit off by at most ε, each probability moves at most tanh(ε/2)."""
    return Within(abs(p - q), math.tanh(_step(case)[1] / 2) + _allowance(1))


@softmax.always(NOTES, pairing=NUDGED)
def lipschitz_shift_stated(case: Logits, p: Array, q: Array) -> Within:
    """With each of k logits off by at most ε, each probability moves at most √(2k) ε."""
    return Within(abs(p - q), math.sqrt(2 * len(case.z)) * _step(case)[1] + _allowance(1))


@softmax.always(DERIVED, pairing=NUDGED)
def lipschitz_total(case: Logits, p: Array, q: Array) -> Within:
    """With every logit off by at most ε, ‖σ(z) − σ(z′)‖₁ ≤ 2 tanh(ε/2)."""
    bound = 2 * math.tanh(_step(case)[1] / 2) + _allowance(len(case.z))
    return Within(abs(p - q).sum(axis=-1), bound)


@softmax.always(DERIVED, pairing=NUDGED)
def lipschitz_ratio(case: Logits, p: Array, q: Array) -> Within:
    """With every logit off by at most ε, each σ(z′)ᵢ / σ(z)ᵢ lies within exp(±2ε)."""
    growth = math.expm1(2 * _step(case)[1])
    smaller = np.maximum(np.minimum(p, q) + ACCURACY, 0)
    return Within(abs(p - q), growth * smaller + _allowance(1))


softmax.agreement()
