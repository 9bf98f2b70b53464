"""Sealed tomography: a correct algorithm for each norm, and faults in them."""

import math

import numpy as np
from entries import sealed_correct, sealed_fault
from sealed_toolkit import NARROW, WIDE, measured, normalised, read_state, state_shots

SMALL = {"dimension": (1, 8)}


def _padded(x, delta, failure, machine):
    return read_state(machine, x, state_shots(2**x.qubits, delta, failure))


@sealed_correct("tomography", "base", dimension=(1, 16))
def by_interference(x, *, delta, failure, machine):
    """Reads every entry, sign included, from its interference with the uniform state."""
    return normalised(_padded(x, delta, failure, machine)[: x.dimension])


@sealed_fault("tomography", "qubit order", "euclidean_error", **SMALL)
def indices_bit_reversed(x, *, delta, failure, machine):
    """Takes qubit 0 for an index's highest bit."""
    entries = _padded(x, delta, failure, machine).reshape([2] * x.qubits).T.ravel()
    return normalised(entries[: x.dimension])


@sealed_fault("tomography", "lost phase", "euclidean_error", **SMALL)
def up_to_a_global_sign(x, *, delta, failure, machine):
    """Makes the largest entry positive, as if the oracle's sign could not be measured."""
    entries = normalised(_padded(x, delta, failure, machine)[: x.dimension])
    return entries * np.sign(entries[abs(entries).argmax()])


@sealed_fault("tomography", "budget", "euclidean_error", dimension=(1, 32))
def shots_for_one_entry(x, *, delta, failure, machine):
    """Leaves the dimension out of the shots."""
    return normalised(read_state(machine, x, state_shots(1, delta, failure))[: x.dimension])


@sealed_fault("tomography", "accounting", "cost_dimension", delta=NARROW, dimension=(1, 32))
def entry_by_entry(x, *, delta, failure, machine, meter):
    """Bounds each entry's error by δ/√d, at a cost of d² ln d, and meters a d-th of that."""
    entries = 2**x.qubits
    shots = math.ceil(2 * entries**2 * math.log(2 * entries / failure) / (0.95 * delta) ** 2)
    meter(shots // entries)
    return normalised(read_state(machine, x, shots)[: x.dimension])


@sealed_fault("tomography", "accounting", "cost_precision", delta=WIDE, **SMALL)
def precision_squared(x, *, delta, failure, machine):
    """Asks for δ², as if a square root were still to be taken, at a cost of 1/δ⁴."""
    return normalised(_padded(x, delta**2, failure, machine)[: x.dimension])


@sealed_correct("tomography_max", "base", **SMALL)
def entries_by_interference(x, *, delta, failure, machine):
    """The same interference, without normalising."""
    return _padded(x, delta, failure, machine)[: x.dimension]


@sealed_fault("tomography_max", "padding", "entry_error", **SMALL)
def scaled_without_the_padding(x, *, delta, failure, machine):
    """Takes the uniform state's entries for 1/√d, though it covers the padding too."""
    entries = _padded(x, delta, failure, machine)
    return entries[: x.dimension] * math.sqrt(x.dimension / len(entries))


@sealed_fault("tomography_max", "padding", "entry_error", **SMALL)
def padding_cut_from_the_front(x, *, delta, failure, machine):
    """Keeps the last d entries."""
    return _padded(x, delta, failure, machine)[-x.dimension :]


@sealed_fault("tomography_max", "sign", "entry_error", **SMALL)
def roots_of_frequencies(x, *, delta, failure, machine):
    """Measures the state alone, which shows no signs."""
    shots = state_shots(2**x.qubits, delta, failure)
    counts = machine.run(measured(x.qiskit(), range(x.qubits)), shots)
    return np.sqrt([counts.get(f"{i:0{x.qubits}b}", 0) / shots for i in range(x.dimension)])


@sealed_fault(
    "tomography_max", "accounting", "cost_failure", delta=NARROW, failure=(1e-6, 0.3), **SMALL
)
def markov_shots(x, *, delta, failure, machine):
    """Takes its shots from Markov's inequality, at a cost of 1/Δ."""
    return read_state(machine, x, 2**x.qubits / (failure * delta**2))[: x.dimension]
