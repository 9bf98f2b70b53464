"""Quantum linear algebra: estimate the singular values, rotate by them, and read the result out."""

import math

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.quantum_sim.amplitude_estimation import LEAST_PROBABILITY, estimate_amplitude_relative
from qmlspec.quantum_sim.block_encoding import (
    estimate_log_determinant,
    estimate_singular_values,
    mu,
    singular_value_queries,
)
from qmlspec.quantum_sim.device import Device, repeated
from qmlspec.quantum_sim.resolution import check_magnitude, check_resolution
from qmlspec.quantum_sim.state_tomography import read_out
from qmlspec.reference import arguments
from qmlspec.reference.glossary import documented
from qmlspec.spec.arrays import Array, Meter, Rng


@documented
def singular_values(
    A: ArrayLike,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """All min(n, d) singular values, descending, each within ε. Sorting adds no error."""
    arguments.check_promise(failure, epsilon=epsilon)
    entries = arguments.matrix(A, "A")
    check_magnitude(A=entries)
    values = np.linalg.svd(entries, compute_uv=False)
    check_resolution("epsilon", epsilon, values[0])
    estimates = estimate_singular_values(
        repeated(values, size), mu(entries), epsilon, failure / len(values), Device.of(rng, meter)
    )
    return np.sort(estimates)[..., ::-1]


@documented
def multiply(
    A: ArrayLike,
    x: ArrayLike,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """y = Ax to within ε‖y‖.

    A rough estimate of ‖y‖/‖x‖ comes first. Singular values within ε/4 of that move y by ε‖y‖/4.
    """
    arguments.check_promise(failure, epsilon=epsilon)
    entries = arguments.matrix(A, "A")
    operand = arguments.vector(x, "x", entries.shape[1])
    check_magnitude(A=entries, x=operand)
    device, scale, epsilon = Device.of(rng, meter), float(mu(entries)), min(epsilon, 1)
    bound, product = scale * math.hypot(*operand), entries @ operand
    if not product.any():
        return repeated(product, size).copy()
    check_resolution("epsilon", epsilon, bound / math.hypot(*product))
    branch = float(np.sum((product / bound) ** 2))
    floor = min(branch, LEAST_PROBABILITY)
    rough = estimate_amplitude_relative(repeated(branch, size), 1.0, failure / 4, device, floor)
    error = epsilon / 4 * scale * np.sqrt(np.maximum(rough, floor) / 2)
    left, values, right = np.linalg.svd(entries, full_matrices=False)
    share = failure / (4 * len(values))
    estimates = estimate_singular_values(
        repeated(values, size), scale, np.expand_dims(error, -1), share, device.unmetered
    )
    oracle = device.per_query(singular_value_queries(scale, error, share, device))
    return _read_image(estimates * (right @ operand) @ left.T, bound, epsilon, failure / 2, oracle)


@documented
def solve(
    A: ArrayLike,
    b: ArrayLike,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """y = A⁻¹b to within ε‖y‖.

    Singular values within σ_min·ε/(4 + ε) have inverses within ε/4 of the true ones, relatively.
    """
    arguments.check_promise(failure, epsilon=epsilon)
    entries = arguments.square_matrix(A, "A")
    target = arguments.vector(b, "b", len(entries))
    check_magnitude(A=entries, b=target)
    left, values, right = np.linalg.svd(entries)
    if values[-1] <= 1e-15 * values[0]:
        raise np.linalg.LinAlgError("A is singular")
    check_resolution("epsilon", epsilon, values[0] / values[-1])
    if not target.any():
        return repeated(target, size).copy()
    device, scale, epsilon = Device.of(rng, meter), mu(entries), min(epsilon, 1)
    error, share = values[-1] * epsilon / (4 + epsilon), failure / (2 * len(values))
    estimates = estimate_singular_values(
        repeated(values, size), scale, error, share, device.unmetered
    )
    cutoff = values[-1] / 2
    image = (target @ left) / np.maximum(estimates, cutoff) @ right
    oracle = device.per_query(singular_value_queries(scale, error, share, device))
    return _read_image(image, math.hypot(*target) / cutoff, epsilon, failure / 2, oracle)


@documented
def log_determinant(
    S: ArrayLike,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """ln det S to within ε."""
    arguments.check_promise(failure, epsilon=epsilon)
    entries = arguments.symmetric_matrix(S, "S")
    check_magnitude(S=entries)
    eigenvalues = np.linalg.eigvalsh(entries)
    if eigenvalues[0] <= 0:
        raise np.linalg.LinAlgError("S is not positive definite")
    # Each eigenvalue is known to the rounding of the largest.
    rounding = np.sum(eigenvalues[-1] / eigenvalues + abs(np.log(eigenvalues)))
    check_resolution("epsilon", epsilon, rounding)
    return estimate_log_determinant(
        repeated(eigenvalues, size), mu(entries), epsilon, failure, Device.of(rng, meter)
    )


def _read_image(
    image: Array, bound: float, epsilon: float, failure: float, device: Device
) -> Array:
    """The vector on a branch of amplitude ‖image‖/`bound`: its norm and direction, each to ε/4."""
    branch = np.sum((image / bound) ** 2, axis=-1)
    floor = float(np.min(branch, where=branch > 0, initial=LEAST_PROBABILITY))
    found = estimate_amplitude_relative(branch, epsilon / 2, failure / 2, device, floor)
    norms = bound * np.sqrt(found)
    return read_out(image, norms, bound, epsilon / 4, failure / 2, device)
