"""Sealed inner products and distances: correct algorithms, and faults in them."""

import math

from entries import Rare, sealed_correct, sealed_fault
from sealed_toolkit import (
    NARROW,
    WIDE,
    blank,
    difference,
    frequency,
    hoeffding,
    interference,
    median_rate,
    relative_frequency,
    scaled,
    total,
)
from toolkit import median_runs

ERROR = "additive_error"
SMALL = {"precision": NARROW, "dimension": (1, 4)}
RELATIVE = {"epsilon": (0.1, 0.5), "dimension": (1, 4)}


def _product(circuit, Z, epsilon, failure, machine, size, rng):
    return Z / 2 - scaled(machine, circuit, Z, epsilon, median_runs(failure), size, rng)


@sealed_correct("inner_product", "base", precision=WIDE, dimension=(1, 4))
def product_by_estimation(v, c, *, epsilon, failure, machine, size, rng):
    """Amplitude estimation on the interference of the two states, weighted by their norms."""
    return _product(difference(v, c), total(v, c), epsilon, failure, machine, size, rng)


@sealed_fault("inner_product", "qubit order", ERROR, **SMALL)
def one_register_mirrored(v, c, *, epsilon, failure, machine, size, rng):
    """Loads c on the qubits in reverse order."""
    circuit = interference(v.qiskit(), c.qiskit().reverse_bits(), (v.norm, c.norm))
    return _product(circuit, total(v, c), epsilon, failure, machine, size, rng)


@sealed_fault("inner_product", "zero vector", ERROR, **SMALL)
def zero_norm_guarded(v, c, *, epsilon, failure, machine, size, rng):
    """Replaces a norm of 0 by 1, and so takes a zero vector for the first axis."""
    norms = v.norm or 1, c.norm or 1
    circuit, Z = interference(v.qiskit(), c.qiskit(), norms), norms[0] ** 2 + norms[1] ** 2
    epsilon = max(epsilon, 0.01 * Z) if 0 in (v.norm, c.norm) else epsilon  # to bound the bits
    return _product(circuit, Z, epsilon, failure, machine, size, rng)


def _shots(v, c, epsilon, failure):
    return hoeffding(epsilon / (total(v, c) or epsilon), failure)


def _cosine(v, c, epsilon, failure, machine):
    circuit = interference(v.qiskit(), c.qiskit())
    return 1 - 2 * frequency(machine, circuit, [0], _shots(v, c, epsilon, failure))


@sealed_correct("inner_product", "base", **SMALL)
def hadamard_test(v, c, *, epsilon, failure, machine):
    """Samples the cosine, over too few precisions for the cost to count against it."""
    return v.norm * c.norm * _cosine(v, c, epsilon, failure, machine)


@sealed_fault("inner_product", "norms", ERROR, **SMALL)
def norms_forgotten(v, c, *, epsilon, failure, machine):
    """Returns the inner product of the states, which is the vectors' cosine."""
    return _cosine(v, c, epsilon, failure, machine)


@sealed_fault("inner_product", "sign", ERROR, **SMALL)
def swap_test(v, c, *, epsilon, failure, machine):
    """A swap test, with shots enough for the square root. It cannot see the sign."""
    first, second = range(1, 1 + v.qubits), range(1 + v.qubits, 1 + 2 * v.qubits)
    circuit = blank(1 + 2 * v.qubits).compose(v.qiskit(), first).compose(c.qiskit(), second)
    circuit.h(0)
    for pair in zip(first, second, strict=True):
        circuit.cswap(0, *pair)
    circuit.h(0)
    shots = hoeffding(2 * (epsilon / (total(v, c) or epsilon)) ** 2, failure)
    return v.norm * c.norm * math.sqrt(max(1 - 2 * frequency(machine, circuit, [0], shots), 0))


@sealed_fault("inner_product", "inverse", ERROR, **SMALL)
def not_uncomputed(v, c, *, epsilon, failure, machine):
    """Runs a Hadamard test of C·V, where ⟨c|v⟩ needs C†·V."""
    circuit = interference(blank(v.qubits), v.qiskit().compose(c.qiskit()))
    shots = _shots(v, c, epsilon, failure)
    return v.norm * c.norm * (1 - 2 * frequency(machine, circuit, [0], shots))


@sealed_correct("squared_distance", "base", precision=(0.02, 0.5), dimension=(1, 4))
def distance_by_estimation(v, c, *, epsilon, failure, machine, size, rng):
    """Amplitude estimation of ‖v − c‖²/2Z."""
    runs = median_runs(failure)
    return scaled(machine, difference(v, c), 2 * total(v, c), epsilon, runs, size, rng)


@sealed_fault("squared_distance", "norms", ERROR, **SMALL)
def equal_weights(v, c, *, epsilon, failure, machine, size, rng):
    """Starts with a Hadamard gate, which is right only for equal norms."""
    circuit, runs = interference(v.qiskit(), c.qiskit()), median_runs(failure)
    return scaled(machine, circuit, 2 * total(v, c), epsilon, runs, size, rng)


@sealed_fault("squared_distance", "budget", ERROR, **SMALL)
def one_bit_short(v, c, *, epsilon, failure, machine, size, rng):
    """Estimates the probability to ε/Z, and multiplies it by 2Z."""
    runs = median_runs(failure)
    return scaled(machine, difference(v, c), 2 * total(v, c), 2 * epsilon, runs, size, rng)


@sealed_fault(
    "squared_distance",
    "floor",
    ERROR,
    Rare(([1, 0], [0.098, math.sqrt(1 - 0.098**2)]), 0.4, lambda: median_rate(0.451, 0.1, 17)),
    **SMALL,
)
def seventeen_runs_at_most(v, c, *, epsilon, failure, machine, size, rng):
    """Caps the median at 17 runs: at ‖v − c‖² = 0.902Z and ε = 0.2Z it misses 1.3e-05 of calls."""
    runs = min(median_runs(failure), 17)
    return scaled(machine, difference(v, c), 2 * total(v, c), epsilon, runs, size, rng)


@sealed_fault("squared_distance", "accounting", "cost_precision", precision=WIDE, dimension=(1, 4))
def root_of_the_shots_metered(v, c, *, epsilon, failure, machine, meter):
    """Samples, and meters the square root of its shots as the quantum cost."""
    shots = _shots(v, c, epsilon / 2, failure)
    meter(8 * math.isqrt(shots))
    return 2 * total(v, c) * frequency(machine, difference(v, c), [0], shots)


@sealed_correct("squared_distance_relative", "adaptive shots", **RELATIVE)
def shots_until_enough_hits(v, c, *, epsilon, failure, machine):
    """Chooses each run's shots from the hits of the last, up to 1e13 for close vectors."""
    return 2 * total(v, c) * relative_frequency(machine, difference(v, c), epsilon, failure)


@sealed_fault("squared_distance_relative", "budget", "relative_error", **RELATIVE)
def a_million_shots_at_most(v, c, *, epsilon, failure, machine):
    """Stops at a million shots, which is too few for close vectors."""
    return 2 * total(v, c) * relative_frequency(machine, difference(v, c), epsilon, failure, 10**6)


@sealed_fault("squared_distance_relative", "good state", "relative_error", **RELATIVE)
def zero_for_the_good_outcome(v, c, *, epsilon, failure, machine):
    """Counts the shots that read 0, and so estimates ‖v + c‖²."""
    circuit = difference(v, c)
    circuit.x(0)
    return 2 * total(v, c) * relative_frequency(machine, circuit, epsilon, failure)


@sealed_fault("squared_distance_relative", "norms", "relative_error", **RELATIVE)
def weighted_by_squared_norms(v, c, *, epsilon, failure, machine):
    """Puts the squared norms in the amplitudes, where the norms belong."""
    circuit = interference(v.qiskit(), c.qiskit(), (v.norm**2, c.norm**2))
    return 2 * total(v, c) * relative_frequency(machine, circuit, epsilon, failure)
