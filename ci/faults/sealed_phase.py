"""Sealed phase estimation: two correct algorithms, and faults in them."""

import math

import numpy as np
from entries import Rare, sealed_correct, sealed_fault
from sealed_toolkit import (
    NARROW,
    WIDE,
    estimate_phases,
    estimation,
    frequencies,
    frequency,
    hadamard_rate,
    hadamard_shots,
    hadamard_tests,
    phase_from,
    phase_points,
    readouts,
)
from toolkit import median_runs

ERROR = "circular_error"


@sealed_correct("phase", "base", epsilon=WIDE)
def textbook(U, *, epsilon, failure, machine, size, rng):
    """The median, round the circle, of textbook estimations."""
    circuit = estimation(U.eigenstate.qiskit(), U.qiskit(), phase_points(epsilon))
    return estimate_phases(machine, circuit, failure, size, rng)


@sealed_fault("phase", "lost phase", ERROR, epsilon=NARROW)
def global_phase_dropped(U, *, epsilon, failure, machine, size, rng):
    """Controls the unitary's gates, and leaves its global phase behind."""
    step = U.qiskit()
    step.global_phase = 0
    circuit = estimation(U.eigenstate.qiskit(), step, phase_points(epsilon))
    return estimate_phases(machine, circuit, failure, size, rng)


@sealed_fault("phase", "qubit order", ERROR, epsilon=NARROW)
def eigenstate_mirrored(U, *, epsilon, failure, machine, size, rng):
    """Prepares the eigenvector on the qubits in reverse order."""
    circuit = estimation(U.eigenstate.qiskit().reverse_bits(), U.qiskit(), phase_points(epsilon))
    return estimate_phases(machine, circuit, failure, size, rng)


@sealed_fault("phase", "inverse", ERROR, epsilon=NARROW)
def transform_not_inverted(U, *, epsilon, failure, machine, size, rng):
    """Applies the Fourier transform, and not its inverse."""
    circuit = estimation(
        U.eigenstate.qiskit(), U.qiskit(), phase_points(epsilon), turn=lambda gap: math.pi / 2**gap
    )
    return estimate_phases(machine, circuit, failure, size, rng)


@sealed_fault("phase", "boundary", ERROR, epsilon=NARROW)
def median_not_wrapped(U, *, epsilon, failure, machine, size, rng):
    """Takes the ordinary median, which fails where the outcomes wrap round."""
    circuit = estimation(U.eigenstate.qiskit(), U.qiskit(), phase_points(epsilon))
    return np.median(readouts(machine, circuit, (size, median_runs(failure)), rng), axis=1)


def _sampled(U, shots, machine, size, rng):
    return phase_from(*(frequencies(machine, c, [0], shots, size, rng) for c in hadamard_tests(U)))


@sealed_correct("phase", "base", epsilon=NARROW)
def cosine_and_sine(U, *, epsilon, failure, machine, size, rng):
    """Two Hadamard tests, over too few precisions for their cost to count against them."""
    return _sampled(U, hadamard_shots(epsilon, failure), machine, size, rng)


@sealed_fault("phase", "accounting", "cost_precision", epsilon=(0.002, 0.2))
def shots_not_metered(U, *, epsilon, failure, machine, meter):
    """Runs two Hadamard tests, and meters each circuit's query once for all its shots."""
    meter(2)
    shots = hadamard_shots(epsilon, failure)
    return phase_from(*(frequency(machine, c, [0], shots) for c in hadamard_tests(U)))


@sealed_fault(
    "phase",
    "floor",
    ERROR,
    Rare((0.25,), 0.03, lambda: hadamard_rate(0.25, 0.03, hadamard_shots(0.03, 0.02))),
    epsilon=NARROW,
)
def confident_to_98_percent(U, *, epsilon, failure, machine, size, rng):
    """Raises `failure` to 0.02: at phi = 0.25 and ε = 0.03 it misses 2.7e-06 of calls."""
    return _sampled(U, hadamard_shots(epsilon, max(failure, 0.02)), machine, size, rng)
