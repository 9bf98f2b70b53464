"""Faults in tomography."""

import math

import numpy as np
from edges import edge, sign
from entries import fault, witnesses
from toolkit import direction, measure_state, noise, unit

RNG = np.random.default_rng(0)


def _shots(x, delta, failure):
    """Enough for an ℓ∞ error of δ; d times as many are enough in ℓ2."""
    return 52 * math.log(3 * len(x) / failure) / delta**2


@fault("tomography", "sign")
def no_sign_stage(x, *, delta, failure, rng):
    """Measures in the computational basis alone."""
    return abs(measure_state(x, len(x) * _shots(x, delta, failure), rng))


@fault("tomography", "sign")
def leading_eigenvector(x):
    """Reads the state off its density matrix, and makes the largest entry positive."""
    return x * np.sign(x[abs(x).argmax()])


@fault("tomography", "sign")
def small_signs_guessed(x, *, delta):
    """Calls every entry under δ/3 positive."""
    return np.where(abs(x) < delta / 3, abs(x), x)


@fault("tomography", "budget")
def shots_without_dimension(x, *, delta, failure, rng):
    """Takes 2 ln(2/Δ)/δ² shots in any dimension."""
    return measure_state(x, 2 * math.log(2 / failure) / delta**2, rng)


@fault("tomography", "boundary")
def no_shots_in_one_dimension(x, *, delta, failure, rng):
    """Takes a multiple of d ln d shots, which is none at d = 1."""
    shots = len(x) * math.log(len(x)) * _shots(x, delta, failure)
    return measure_state(x, shots, rng) if shots else [1.0]


@fault("tomography", "budget")
def shots_capped(x, *, delta, failure, rng):
    """Silently caps the shots at 1e8."""
    return measure_state(x, min(len(x) * _shots(x, delta, failure), 1e8), rng)


@fault("tomography", "failure")
def shots_without_failure(x, *, delta, rng):
    """Takes d/2δ² shots, whatever `failure` is."""
    return measure_state(x, len(x) / (2 * delta**2), rng)


@fault("tomography", "structure")
def not_renormalised(x, *, delta):
    """Drops negligible entries and does not normalise again."""
    return np.where(abs(x) < delta / (2 * math.sqrt(len(x))), 0, x)


@fault("tomography", "cost")
def whole_density_matrix(x, *, delta, failure, rng, meter):
    """Estimates all d² entries of the density matrix, each to δ/√d."""
    meter(math.ceil(len(x) ** 3 * _shots(x, delta, failure)))
    return unit(measure_state(x, len(x) * _shots(x, delta, failure), rng))


@edge("tomography")
def tomography_edge(times, rng, x, *, delta):
    chord = min(times() * delta, 2)
    if len(x) == 1:
        return -x if chord == 2 else x
    aside = np.linalg.qr(np.column_stack([x, rng.normal(size=len(x))]))[0][:, 1]
    turn = 2 * math.asin(chord / 2)
    return math.cos(turn) * x + math.sin(turn) * aside


@fault("tomography_max", "scale")
def probabilities_to_delta(x, *, delta, failure, rng):
    """Estimates each probability to δ, so a small amplitude errs by √δ."""
    p = x**2 + noise(delta, failure / len(x), rng, len(x))
    return np.copysign(np.sqrt(p.clip(0)), x)


@fault("tomography_max", "union bound")
def each_entry_may_fail(x, *, delta, failure, rng):
    """Gives every entry the whole of `failure`."""
    return x + noise(delta, failure, rng, len(x))


@fault("tomography_max", "sign")
def signs_below_delta_skipped(x, *, delta):
    """Calls every entry under δ positive, which errs by up to 2δ."""
    return np.where(abs(x) < delta, abs(x), x)


@fault("tomography_max", "approximation")
def assumed_sparse(x):
    """Keeps the 32 largest entries."""
    return np.where(abs(x) >= np.sort(abs(x))[-32:][0], x, 0)


@fault("tomography_max", "sign")
def signs_from_neighbours(x):
    """Chains each sign from the entry before, so the chain breaks at a zero."""
    flips = np.where(np.append(x[0], x[1:] * x[:-1]) < 0, -1, 1)
    return abs(x) * np.cumprod(flips)


@fault("tomography_max", "cost")
def probabilities_to_delta_squared(x, *, delta, failure, rng, meter):
    """Estimates each probability to δ², at a cost of 1/δ⁴."""
    meter(_shots(x, delta**2, failure))
    return measure_state(x, _shots(x, delta, failure), rng)


@edge("tomography_max")
def tomography_max_edge(times, rng, x, *, delta):
    return x + times() * delta * sign(rng) * (np.arange(len(x)) == rng.integers(len(x)))


STATES = [
    ([-0.6, -0.8],),
    ([-1],),
    (unit(np.array([-1, 0, 1, 0.02])),),
    (unit(np.array([1, 1e-3, -0.08])),),
    (unit(np.append(1, np.full(63, -0.03))),),
    (direction(64, RNG),),
]
witnesses("tomography", STATES)
witnesses("tomography_max", STATES)
