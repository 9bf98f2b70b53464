"""Faults in inner products and distances."""

import math

import numpy as np
from edges import edge, sign
from entries import fault, witnesses
from numpy.linalg import norm
from toolkit import estimate_amplitude, noise

RNG = np.random.default_rng(0)


def _total(v, c):
    return v @ v + c @ c


def _apart(v, c):
    return (v - c) @ (v - c)


def _circuit(v, c, precision, failure, rng):
    """‖v − c‖², from the distance circuit's probability estimated to `precision`."""
    scale = 2 * _total(v, c)
    return scale and scale * estimate_amplitude(_apart(v, c) / scale, precision, failure, rng)


@fault("inner_product", "sign")
def swap_test(v, c):
    """A swap test sees only the magnitude."""
    return abs(v @ c)


@fault("inner_product", "norm")
def norms_forgotten(v, c):
    """Returns the overlap of the two states."""
    return v @ c / (norm(v) * norm(c) or 1)


@fault("inner_product", "boundary")
def zero_has_no_state(v, c):
    """Normalises a vector of zeros."""
    return norm(v) * norm(c) * ((v / norm(v)) @ (c / norm(c)))


@fault("inner_product", "scale")
def overlap_to_epsilon(v, c, *, epsilon, failure, rng):
    """Estimates the overlap to ε, then multiplies it by the norms."""
    return v @ c + norm(v) * norm(c) * noise(epsilon, failure, rng)


@fault("inner_product", "boundary")
def qubits_rounded_down(v, c):
    """Loads only the first 2^⌊log₂ d⌋ entries."""
    kept = 2 ** int(math.log2(len(v)))
    return v[:kept] @ c[:kept]


@fault("inner_product", "failure")
def two_standard_errors(v, c, *, epsilon, rng):
    """Takes shots until ε is two standard errors, whatever `failure` is."""
    return v @ c + rng.normal() * epsilon / 2


@fault("inner_product", "cost")
def hadamard_test_shots(v, c, *, epsilon, failure, rng, meter):
    """Repeats a Hadamard test 1/ε² times."""
    meter(math.ceil(2 * math.log(2 / failure) * (_total(v, c) / epsilon) ** 2))
    return v @ c + noise(epsilon, failure / 2, rng)


@edge("inner_product")
def inner_product_edge(times, rng, v, c, *, epsilon):
    return v @ c + times() * epsilon * sign(rng)


@fault("squared_distance", "sign")
def distance_by_swap_test(v, c):
    """Takes the inner product from a swap test, without its sign."""
    return _total(v, c) - 2 * abs(v @ c)


@fault("squared_distance", "formula")
def distance_not_squared(v, c):
    """Returns the distance itself."""
    return norm(v - c)


@fault("squared_distance", "norm")
def equal_norms_assumed(v, c):
    """Uses Z(1 − cos θ), which is right only for equal norms."""
    return _total(v, c) * (1 - v @ c / (norm(v) * norm(c) or np.inf))


@fault("squared_distance", "scale")
def factor_two_lost(v, c, *, epsilon, failure, rng):
    """Estimates the probability to ε/Z and not ε/2Z."""
    return _circuit(v, c, epsilon / (_total(v, c) or 1), failure, rng)


@fault("squared_distance", "regularisation")
def guarded_norms(v, c):
    """Adds 1e-6 to each norm before normalising."""
    overlap = (v / (norm(v) + 1e-6)) @ (c / (norm(c) + 1e-6))
    return _total(v, c) - 2 * norm(v) * norm(c) * overlap


@fault("squared_distance", "union bound")
def three_estimates(v, c, *, epsilon, failure, rng):
    """Gives each of two norms and an inner product the whole of `failure`."""
    errors = np.where(rng.random(3) < failure, 9, rng.uniform(-1, 1, 3)) * epsilon / 3
    return _apart(v, c) + errors.sum()


@fault("squared_distance", "failure")
def three_runs_at_most(v, c, *, epsilon, failure, rng):
    """Caps the median at three runs."""
    return _circuit(v, c, epsilon / (2 * _total(v, c) or 1), max(failure, 0.1), rng)


@fault("squared_distance", "cost")
def chebyshev_repeats(v, c, *, epsilon, failure, rng, meter):
    """Sizes its repeats by Chebyshev's inequality, at a cost of 1/Δ."""
    meter(math.ceil((1 + _total(v, c) / epsilon) / failure))
    return _apart(v, c) + noise(epsilon, failure / 2, rng)


@edge("squared_distance")
def squared_distance_edge(times, rng, v, c, *, epsilon):
    return (v - c) @ (v - c) + times() * epsilon * sign(rng)


@fault("squared_distance_relative", "formula")
def additive_for_relative(v, c, *, epsilon, failure, rng):
    """Spends η/ε, which buys an additive error."""
    return _circuit(v, c, epsilon / (2 * max(_total(v, c), 1)), failure, rng)


@fault("squared_distance_relative", "rounding")
def cancels_in_float32(v, c):
    """Expands the square in float32."""
    v, c = v.astype(np.float32), c.astype(np.float32)
    return _total(v, c) - 2 * v @ c


@fault("squared_distance_relative", "scale")
def relative_on_the_root(v, c, *, epsilon, failure, rng):
    """Estimates the distance to relative ε, then squares it."""
    return _apart(v, c) * (1 + noise(epsilon, failure, rng)) ** 2


@fault("squared_distance_relative", "formula")
def relative_to_the_estimate(v, c, *, epsilon, rng):
    """Stops when the error is within ε of the estimate, and not of the truth."""
    return _apart(v, c) / (1 + epsilon * rng.uniform(-1, 1))


@fault("squared_distance_relative", "boundary")
def close_means_equal(v, c):
    """Returns 0 for a squared distance under 1e-10."""
    return _apart(v, c) * (_apart(v, c) >= 1e-10)


@fault("squared_distance_relative", "budget")
def doubling_capped(v, c, *, epsilon, failure, rng):
    """Stops doubling M at about 2²⁰."""
    p = _apart(v, c) / (2 * _total(v, c))
    return _circuit(v, c, max(epsilon * math.sqrt(p) / 4, 3e-6), failure, rng)


@fault("squared_distance_relative", "union bound")
def every_stage_may_fail(v, c, *, epsilon, failure, rng):
    """Gives each doubling of M the whole of `failure`; a wrong stage stops too early."""
    stages = math.ceil(math.log2(4 * _total(v, c) / _apart(v, c)) / 2)
    wrong = np.flatnonzero(rng.random(stages) < failure)
    return _apart(v, c) * (4.0 ** (stages - wrong[0]) if len(wrong) else 1)


@edge("squared_distance_relative")
def squared_distance_relative_edge(times, rng, v, c, *, epsilon):
    return (v - c) @ (v - c) * (1 + times() * epsilon * sign(rng))


PAIRS = [
    ([1, 2], [2, -3]),
    ([1], [1.01]),
    ([0, 0], [1, 0]),
    ([3, 1, 4], [1, 5, 9]),
    ([1e-3], [2e-3]),
    ([1], [1.0002]),
    ([1e-3], [1.005e-3]),
    *(RNG.normal(size=(2, 3)) for _ in range(8)),
]
witnesses("inner_product", PAIRS)
witnesses("squared_distance", PAIRS)
witnesses("squared_distance_relative", PAIRS)
