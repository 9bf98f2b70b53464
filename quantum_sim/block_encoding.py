"""Block encodings A/μ(A), and singular value estimation on them.

Batches, precisions and `failure` behave as in `amplitude_estimation`.
"""

import numpy as np

from qmlspec.quantum_sim import budgets
from qmlspec.quantum_sim.amplitude_estimation import estimate_amplitude, estimate_angle
from qmlspec.quantum_sim.device import Device, Numbers
from qmlspec.spec.arrays import Array

_EXPONENTS = 21
_LEAST_MU = 1e-200


def mu(matrices: Array) -> Array:
    """μ(A) ≥ ‖A‖ for each matrix on the last two axes: what a QRAM's encoding divides A by.

    It is the least of ‖A‖_F and of √(s₂ₚ(A)·s₂₋₂ₚ(Aᵀ)) for p = 0, 0.05, …, 1, where s_q is the
    largest row sum of |Aᵢⱼ|^q over the entries that are not zero.
    """
    magnitudes = np.abs(matrices, dtype=np.float64)
    factor = magnitudes ** (2 / (_EXPONENTS - 1))
    power = np.sign(magnitudes)
    across, down = np.ones(power.shape[-1]), np.ones(power.shape[-2])
    rows, columns = [], []
    for _ in range(_EXPONENTS):
        rows.append((power @ across).max(axis=-1))
        columns.append((down @ power).max(axis=-1))
        power *= factor
    products = np.multiply(rows, columns[::-1]).min(axis=0)
    least: Array = np.sqrt(np.minimum(products, np.sum(magnitudes**2, axis=(-2, -1))))
    return least


def estimate_singular_values(
    values: Array, scale: Numbers, epsilon: Numbers, failure: float, device: Device
) -> Array:
    """Each singular value σ to within ε, on a block encoding of A/`scale`.

    This is phase estimation of the walk that turns by θ, where cos(θ/2) = σ/`scale`.
    """
    scale = np.maximum(scale, _LEAST_MU)
    points = budgets.grid_points(epsilon / scale, device.shot_scale)
    # Near π/2 an angle has no digits left for a small σ. Its complement has, and M is even, so
    # the complement's law is the mirror image.
    fine, cosine = points > 2**48, np.clip(values / scale, 0, 1)
    angle = np.where(fine, np.arcsin(cosine), np.arccos(cosine))
    estimate = estimate_angle(angle, points, budgets.median_runs(failure), device)
    estimates: Array = scale * np.sin(np.where(fine, estimate, np.maximum(np.pi / 2 - estimate, 0)))
    return estimates


def singular_value_queries(
    scale: Numbers, epsilon: Numbers, failure: float, device: Device
) -> Numbers:
    """What `estimate_singular_values` spends on one value, or on all of them in superposition."""
    points = budgets.grid_points(epsilon / np.maximum(scale, _LEAST_MU), device.shot_scale)
    return budgets.median_runs(failure) * budgets.run_queries(points)


def estimate_log_determinant(
    eigenvalues: Array, scale: Numbers, epsilon: Numbers, failure: float, device: Device
) -> Array:
    """Σ ln λ over the last axis to within ε, on a block encoding of S/`scale`.

    Eigenvalues off by λ_min(1 − exp(−ε/2d)) move the sum by at most ε/2. The other half goes to
    amplitude estimation of the mean of ln λ over a uniformly mixed state, with ln λ mapped from
    [ln(λ_min/2), ln `scale`] to [0, 1].
    """
    dimension = eigenvalues.shape[-1]
    least = eigenvalues.min(axis=-1)
    error = -least * np.expm1(-epsilon / (2 * dimension))
    share = failure / (2 * dimension)
    estimates = estimate_singular_values(
        eigenvalues, np.expand_dims(scale, -1), np.expand_dims(error, -1), share, device.unmetered
    )
    span = np.log(2 * scale / least)
    heights = np.log(np.maximum(2 * estimates / least[..., None], 1)).mean(axis=-1) / span
    oracle = device.per_query(singular_value_queries(scale, error, share, device))
    mean = estimate_amplitude(heights, epsilon / (2 * dimension * span), failure / 2, oracle)
    total: Array = dimension * (np.log(least / 2) + span * mean)
    return total
