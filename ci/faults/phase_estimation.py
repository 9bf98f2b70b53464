"""Faults in phase estimation."""

import math

import numpy as np
from edges import edge, sign
from entries import fault, witnesses
from toolkit import circular_median, median_runs, power_of_two, readout

RNG = np.random.default_rng(0)


def _phases(phi, epsilon, failure, rng):
    return readout(phi, power_of_two(3 / epsilon), rng, median_runs(failure))


@fault("phase", "boundary")
def median_on_a_line(phi, *, epsilon, failure, rng):
    """Takes the ordinary median of phases, which fails where they wrap round."""
    return np.median(readout(phi, power_of_two(1 / epsilon), rng, median_runs(failure)))


@fault("phase", "sign")
def forward_transform(phi, *, epsilon, failure, rng):
    """Applies the Fourier transform and not its inverse."""
    return -circular_median(_phases(phi, epsilon, failure, rng)) % 1


@fault("phase", "sign")
def cosine_alone(phi):
    """Inverts one Hadamard test, which cannot tell phi from 1 − phi."""
    return math.acos(math.cos(2 * math.pi * phi)) / (2 * math.pi)


@fault("phase", "failure")
def two_spare_qubits(phi, *, epsilon, rng):
    """Runs once with two spare qubits, whatever `failure` is."""
    return readout(phi, 4 * power_of_two(1 / epsilon), rng)


@fault("phase", "budget")
def bits_truncated(phi, *, epsilon):
    """Keeps ⌊log₂(1/ε)⌋ bits and drops the rest."""
    points = 2 ** math.floor(math.log2(1 / epsilon))
    return math.floor(phi * points) / points


@fault("phase", "union bound")
def each_bit_may_fail(phi, *, epsilon, failure, rng):
    """Iterative estimation that gives every bit the whole of `failure`."""
    bits = math.ceil(math.log2(1 / epsilon))
    flips = (rng.random(bits) < failure) @ 2 ** np.arange(bits)
    return (round(phi * 2**bits) % 2**bits ^ int(flips)) / 2**bits


@fault("phase", "cost")
def textbook_spare_qubits(phi, *, epsilon, failure, rng, meter):
    """Buys confidence with log₂(2 + 1/2Δ) more qubits, at a cost of 1/Δ."""
    points = power_of_two(1 / epsilon) * power_of_two(2 + 1 / (2 * failure))
    meter(points - 1)
    return circular_median(_phases(phi, epsilon, failure, rng))


@edge("phase")
def phase_edge(times, rng, phi, *, epsilon):
    return (phi + min(times() * epsilon, 0.5) * sign(rng)) % 1


witnesses("phase", [(phi,) for phi in (0.75, 0.999, 0.97, 0.49, *RNG.random(8))])
