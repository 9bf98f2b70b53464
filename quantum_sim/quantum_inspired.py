"""A classical imitation: length-squared sampling, on the access to data that a QRAM assumes.

It keeps every promise of accuracy, but needs 1/ε² samples where amplitude estimation needs 1/ε
queries, so it fails the claims on cost against precision. A query is one sample. Samples are
tallied by a multinomial draw, in time that does not depend on their number.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.quantum_sim import budgets
from qmlspec.quantum_sim.device import Device, repeated
from qmlspec.quantum_sim.state_tomography import draw_frequencies
from qmlspec.reference.arguments import check_promise, in_unit_interval, vector_pair
from qmlspec.reference.glossary import documented
from qmlspec.spec.arrays import Array, Meter, Rng

__all__ = ["amplitude", "inner_product", "squared_distance"]


@documented
def amplitude(
    a: float,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """The share of good samples, among as many as Hoeffding's inequality asks for."""
    check_promise(failure, epsilon=epsilon)
    law = repeated(np.array([in_unit_interval(a, "a"), 1 - a]), size)
    device, samples = Device.of(rng, meter), np.ceil(math.log(2 / failure) / (2 * epsilon**2))
    device.charge(samples, law.shape[:-1])
    return draw_frequencies(law, samples, device.rng)[..., 0][()]


@documented
def inner_product(
    v: ArrayLike,
    c: ArrayLike,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """A median of means of ‖v‖²cᵢ/vᵢ, with i drawn in proportion to vᵢ².

    One sample has variance at most ‖v‖²‖c‖², so by Chebyshev's inequality each mean misses no more
    often than one run of amplitude estimation, and the same number of runs serves.
    """
    check_promise(failure, epsilon=epsilon)
    first, second = vector_pair(v, c)
    device, mass, support = Device.of(rng, meter), first @ first, first**2 > 0
    if mass == 0:
        return repeated(0.0, size).copy()[()]
    samples = max(np.ceil(mass / epsilon * (second @ second) / epsilon / budgets.MISS), 1)
    laws = repeated(repeated(first[support] ** 2, budgets.median_runs(failure)), size)
    device.charge(samples, laws.shape[:-1])
    means = draw_frequencies(laws, samples, device.rng) @ (mass * second[support] / first[support])
    medians: Array = np.median(means, axis=-1)
    return medians


@documented
def squared_distance(
    v: ArrayLike,
    c: ArrayLike,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """‖v‖² + ‖c‖² − 2v·c, from the stored norms and a sampled inner product."""
    check_promise(failure, epsilon=epsilon)
    first, second = vector_pair(v, c)
    product = inner_product(
        first, second, epsilon=epsilon / 2, failure=failure, rng=rng, size=size, meter=meter
    )
    distances: Array = np.maximum(first @ first + second @ second - 2 * product, 0)
    return distances
