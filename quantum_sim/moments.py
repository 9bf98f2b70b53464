"""The M-step: read each component's weight, mean and covariance out of its states.

With u = min(1, δμ/√η), the precisions below and log-densities within min(u/24, δθ/√2) give weights
within δθ, means within δμ/4 and covariances within 0.955 δμ√η.

| quantity | precision |
|---|---|
| the weight θ = Σ rᵢ/n | min(u/25, δθ/2), relative |
| the norms of Σ rᵢvᵢ/n and Σ rᵢvᵢvᵢᵀ/n | (u/25)√η·θ and (u/25)η·θ |
| their directions | u/12 and u/4 |

Weights with a relative error of e move by at most e/(√2(1 − e)) in ℓ2 once they are divided by
their sum. So one estimate serves as weight and as divisor, and no small component is rounded away.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from qmlspec.quantum_sim.amplitude_estimation import estimate_amplitude_relative
from qmlspec.quantum_sim.device import Device
from qmlspec.quantum_sim.state_tomography import estimate_vector
from qmlspec.reference.covariances import multiplicities
from qmlspec.reference.families import Family
from qmlspec.reference.gaussians import Gaussians
from qmlspec.spec.arrays import Array

LEAST_WEIGHT = 1e-10
"""Below this a weight is estimated only to an absolute error."""
FINE = 1e-13
"""Errors under this share of η are lost in the rounding of a second moment less μμᵀ."""


@dataclass(frozen=True)
class Budget:
    """The precisions of one step."""

    eta: float
    u: float
    delta_theta: float

    @classmethod
    def of(cls, eta: float, delta_theta: float, delta_mu: float) -> Self:
        return cls(eta, min(1, delta_mu / math.sqrt(eta)), delta_theta)

    @property
    def log_density(self) -> float:
        return min(self.u / 24, self.delta_theta / math.sqrt(2))

    @property
    def weight(self) -> float:
        return min(self.u / 25, self.delta_theta / 2)


def read_mixture(
    held: Family, old: Family, budget: Budget, failure: float, device: Device
) -> Family:
    """Estimate the mixture that the states hold. A component found empty keeps its `old` self."""
    share = failure / (3 * len(old.weights))
    weights = estimate_amplitude_relative(held.weights, budget.weight, share, device, LEAST_WEIGHT)
    empty = weights == 0
    divisors = np.where(empty, 1, weights)

    def average(statistic: Array, bound: float, direction: float) -> Array:
        error = budget.u / 25 * bound * divisors / (1 + budget.weight)
        totals = held.weights[..., None] * statistic
        found = estimate_vector(totals, bound, error, direction, share, device.per_query(~empty))
        return np.asarray(found / divisors[..., None])

    means = average(held.means, math.sqrt(budget.eta), budget.u / 12)
    means = np.where(empty[..., None], old.means, means)
    result = replace(held, weights=weights / weights.sum(axis=-1, keepdims=True), means=means)
    if not (isinstance(held, Gaussians) and isinstance(old, Gaussians)):
        return result.floored(0)

    # Weighted so, the packed entries are a vector with the matrix's Frobenius norm.
    form, d = held.form, means.shape[-1]
    isometry = np.sqrt(multiplicities(form, d))
    second = form.pack(held.covariances + form.outer(held.means)) * isometry
    second = form.unpack(average(second, budget.eta, budget.u / 4) / isometry, d)
    # Errors too fine for float64 are left out, or its own would stand in for them.
    resolved = budget.u >= FINE
    covariances = form.clipped(second - form.outer(means)) if resolved else held.covariances.copy()
    covariances[empty] = np.broadcast_to(old.covariances, covariances.shape)[empty]
    return replace(held, weights=result.weights, means=means, covariances=covariances)
