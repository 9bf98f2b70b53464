"""Amplitudes, and Brassard's circuit as a table of all its outcomes."""

import numpy as np

from qmlspec.reference.arguments import in_unit_interval, power_of_two
from qmlspec.reference.contract import exact
from qmlspec.reference.glossary import documented
from qmlspec.spec.arrays import Array, Rng

MOST_EVALUATIONS = 2**24


@exact
def amplitude(a: float) -> float:
    """The probability itself."""
    return in_unit_interval(a, "a")


@documented
def canonical_amplitude(
    a: float, *, evaluations: int, rng: Rng | None = None, size: int | None = None
) -> Array:
    """sin²(πy/M) for one outcome y of Brassard's circuit, with M = `evaluations`.

    The Grover iterate turns by 2θ, where a = sin²θ. The outcome law is the squared Fourier
    transform of its eigenvalue's powers. The other eigenvalue gives M − y: the same estimate.
    """
    points = power_of_two(evaluations, "evaluations")
    if points > MOST_EVALUATIONS:
        raise ValueError(f"evaluations is {points}; the reference lists at most 2**24 outcomes")
    theta = np.arcsin(np.sqrt(in_unit_interval(a, "a")))
    law = np.abs(np.fft.fft(np.exp(2j * theta * np.arange(points)))) ** 2
    outcomes = np.random.default_rng(rng).choice(points, size=size, p=law / law.sum())
    estimates: Array = np.sin(np.pi * np.minimum(outcomes, points - outcomes) / points) ** 2
    return estimates
