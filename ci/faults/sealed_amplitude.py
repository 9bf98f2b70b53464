"""Sealed amplitude estimation: three correct algorithms, and faults in them."""

import math

import numpy as np
from entries import Rare, sealed_correct, sealed_fault
from sealed_toolkit import (
    NARROW,
    WIDE,
    blank,
    estimation,
    frequencies,
    frequency,
    grover,
    hoeffding,
    measured,
    median_amplitudes,
    median_rate,
    probabilities,
    readouts,
    sampling_rate,
    shared_out,
    turns,
)
from toolkit import median_runs

FEW = (2, 64)
ERROR, LAW = "additive_error", "output_law"


def _step(A, **changes):
    return grover(A.qiskit(), A.objective, **changes)


def _estimate(A, step, epsilon, failure, machine, size, rng):
    return median_amplitudes(machine, A.qiskit(), step, epsilon, median_runs(failure), size, rng)


@sealed_correct("amplitude", "base", epsilon=WIDE)
def median_of_estimations(A, *, epsilon, failure, machine, size, rng):
    """The median of canonical estimations, with one job for a whole batch."""
    return _estimate(A, _step(A), epsilon, failure, machine, size, rng)


@sealed_fault("amplitude", "qubit order", ERROR, epsilon=NARROW)
def objective_mirrored(A, *, epsilon, failure, machine, size, rng):
    """Counts the objective qubits from the other end."""
    step = grover(A.qiskit(), [A.qubits - 1 - qubit for qubit in A.objective])
    return _estimate(A, step, epsilon, failure, machine, size, rng)


@sealed_fault("amplitude", "good state", ERROR, epsilon=NARROW)
def first_objective_only(A, *, epsilon, failure, machine, size, rng):
    """Marks the states in which the first objective qubit reads 1."""
    return _estimate(A, grover(A.qiskit(), A.objective[:1]), epsilon, failure, machine, size, rng)


@sealed_fault("amplitude", "reflection", ERROR, epsilon=NARROW)
def reflects_objective_only(A, *, epsilon, failure, machine, size, rng):
    """Reflects about zero on the objective qubits alone."""
    step = grover(A.qiskit(), A.objective, zero=A.objective)
    return _estimate(A, step, epsilon, failure, machine, size, rng)


@sealed_fault("amplitude", "reflection", ERROR, epsilon=NARROW)
def reflects_all_but_one(A, *, epsilon, failure, machine, size, rng):
    """Leaves a spare qubit out of the reflection about zero."""
    spare = [qubit for qubit in range(A.qubits) if qubit not in A.objective][:1]
    step = grover(A.qiskit(), A.objective, zero=[q for q in range(A.qubits) if q not in spare])
    return _estimate(A, step, epsilon, failure, machine, size, rng)


@sealed_fault("amplitude", "inverse", ERROR, epsilon=NARROW)
def not_inverted(A, *, epsilon, failure, machine, size, rng):
    """Has A in the Grover iterate where A† belongs."""
    return _estimate(A, _step(A, undo=A.qiskit()), epsilon, failure, machine, size, rng)


@sealed_fault("amplitude", "inverse", ERROR, epsilon=NARROW)
def transposed(A, *, epsilon, failure, machine, size, rng):
    """Undoes A by its transpose, which is its inverse only if it is real."""
    undo = blank(A.qubits)
    for gate in reversed(A.qiskit().data):
        undo.append(gate.operation.inverse() if gate.name == "ry" else gate.operation, gate.qubits)
    return _estimate(A, _step(A, undo=undo), epsilon, failure, machine, size, rng)


@sealed_fault("amplitude", "lost phase", ERROR, epsilon=NARROW)
def minus_sign_dropped(A, *, epsilon, failure, machine, size, rng):
    """Drops the Grover iterate's sign as a global phase, and then controls it."""
    step = _step(A)
    step.global_phase = 0
    return _estimate(A, step, epsilon, failure, machine, size, rng)


def _capped(runs):
    return Rare((0.451,), 0.1, lambda: median_rate(0.451, 0.1, runs))


@sealed_fault("amplitude", "floor", ERROR, _capped(13), epsilon=NARROW)
def thirteen_runs_at_most(A, *, epsilon, failure, machine, size, rng):
    """Caps the median at 13 runs: at a = 0.451 and ε = 0.1 it misses 1.3e-04 of calls."""
    runs = min(median_runs(failure), 13)
    return median_amplitudes(machine, A.qiskit(), _step(A), epsilon, runs, size, rng)


@sealed_fault("amplitude", "floor", ERROR, _capped(21), epsilon=NARROW)
def twenty_one_runs_at_most(A, *, epsilon, failure, machine, size, rng):
    """Caps the median at 21 runs: at a = 0.451 and ε = 0.1 it misses 1.4e-06 of calls."""
    runs = min(median_runs(failure), 21)
    return median_amplitudes(machine, A.qiskit(), _step(A), epsilon, runs, size, rng)


@sealed_correct("amplitude", "base", epsilon=NARROW)
def sampling(A, *, epsilon, failure, machine, size, rng):
    """Plain sampling, over too few precisions for its cost to count against it."""
    return frequencies(machine, A.qiskit(), A.objective, hoeffding(epsilon, failure), size, rng)


@sealed_fault("amplitude", "qubit order", ERROR, epsilon=NARROW)
def keys_read_from_the_left(A, *, epsilon, failure, machine, size, rng):
    """Takes character i of a key of the counts for qubit i."""
    shots = hoeffding(epsilon, failure)
    counts = machine.run(measured(A.qiskit(), range(A.qubits)), size * shots)
    hits = sum(n for bits, n in counts.items() if all(bits[q] == "1" for q in A.objective))
    return shared_out(hits, shots, size, rng)


@sealed_fault("amplitude", "good state", ERROR, epsilon=NARROW)
def any_objective(A, *, epsilon, failure, machine, size, rng):
    """Calls a shot good if any objective qubit reads 1."""
    shots = hoeffding(epsilon, failure)
    counts = machine.run(measured(A.qiskit(), A.objective), size * shots)
    return shared_out(sum(n for bits, n in counts.items() if "1" in bits), shots, size, rng)


@sealed_fault("amplitude", "accounting", "cost_precision", epsilon=WIDE)
def sampling_metered_as_grover(A, *, epsilon, failure, machine, meter):
    """Samples, and tells `meter` what amplitude estimation would have cost."""
    meter(math.ceil(2 * math.pi / epsilon) * median_runs(failure))
    return frequency(machine, A.qiskit(), A.objective, hoeffding(epsilon, failure))


@sealed_fault("amplitude", "accounting", "cost_failure", epsilon=NARROW, failure=(1e-6, 0.3))
def chebyshev_shots(A, *, epsilon, failure, machine):
    """Takes its shots from Chebyshev's inequality, at a cost of 1/Δ."""
    return frequency(machine, A.qiskit(), A.objective, math.ceil(1 / (4 * failure * epsilon**2)))


def _floored(floor):
    return Rare((0.5,), 0.05, lambda: sampling_rate(0.5, 0.05, hoeffding(0.05, floor)))


@sealed_fault("amplitude", "floor", ERROR, _floored(1e-3), epsilon=NARROW)
def shots_for_a_thousandth(A, *, epsilon, failure, machine, size, rng):
    """Raises `failure` to 1e-3: at a = 0.5 and ε = 0.05 it misses 9.6e-05 of calls."""
    shots = hoeffding(epsilon, max(failure, 1e-3))
    return frequencies(machine, A.qiskit(), A.objective, shots, size, rng)


@sealed_fault("amplitude", "floor", ERROR, _floored(1e-4), epsilon=NARROW)
def shots_for_a_ten_thousandth(A, *, epsilon, failure, machine):
    """Raises `failure` to 1e-4: at a = 0.5 and ε = 0.05 it misses 8.5e-06 of calls."""
    return frequency(machine, A.qiskit(), A.objective, hoeffding(epsilon, max(failure, 1e-4)))


@sealed_fault("amplitude", "floor", ERROR, _floored(1.5e-5), epsilon=NARROW)
def shots_for_one_in_a_million(A, *, epsilon, failure, machine, size, rng):
    """Raises `failure` to 1.5e-5: at a = 0.5 and ε = 0.05 it misses 1.2e-06 of calls."""
    shots = hoeffding(epsilon, max(failure, 1.5e-5))
    return frequencies(machine, A.qiskit(), A.objective, shots, size, rng)


_RESULTS = {}


@sealed_fault("amplitude", "reuse", ERROR, epsilon=NARROW)
def results_kept_by_circuit(A, *, epsilon, failure, machine):
    """Keeps each result under the circuit's text, in which the angles are unbound."""
    key = A.qasm, tuple(A.objective), hoeffding(epsilon, failure)
    if key not in _RESULTS:
        _RESULTS[key] = frequency(machine, A.qiskit(), A.objective, key[-1])
    return _RESULTS[key]


@sealed_fault("amplitude", "reuse", ERROR, epsilon=NARROW)
def batch_resampled(A, *, epsilon, failure, machine, size, rng):
    """Runs one result's shots, and fills the batch by resampling a tenth of them."""
    shots = hoeffding(epsilon, failure)
    seen, part = frequency(machine, A.qiskit(), A.objective, shots), math.ceil(shots / 10)
    return np.append(seen, rng.binomial(part, seen, size - 1) / part)


def _canonical(A, step, evaluations, machine, size, rng, **changes):
    circuit = estimation(A.qiskit(), step, evaluations, **changes)
    return probabilities(readouts(machine, circuit, size, rng))


@sealed_correct("canonical_amplitude", "base", evaluations=FEW)
def canonical(A, *, evaluations, machine, size, rng):
    """Brassard's circuit, with one shot for each result."""
    return _canonical(A, _step(A), evaluations, machine, size, rng)


@sealed_fault("canonical_amplitude", "qubit order", LAW, evaluations=FEW)
def readout_reversed(A, *, evaluations, machine, size, rng):
    """Reads the outcome's bits backwards, as if the Fourier transform's swaps were left out."""
    counts = machine.run(estimation(A.qiskit(), _step(A), evaluations), size)
    return probabilities(turns({bits[::-1]: n for bits, n in counts.items()}, size, rng))


@sealed_fault("canonical_amplitude", "good state", LAW, evaluations=FEW)
def last_qubit_for_objective(A, *, evaluations, machine, size, rng):
    """Takes the last qubit for the objective, as the tutorials have it."""
    return _canonical(A, grover(A.qiskit(), [A.qubits - 1]), evaluations, machine, size, rng)


@sealed_fault("canonical_amplitude", "inverse", LAW, evaluations=FEW)
def gates_reversed_only(A, *, evaluations, machine, size, rng):
    """Undoes A by its gates in reverse order, without inverting each."""
    return _canonical(A, _step(A, undo=A.qiskit().reverse_ops()), evaluations, machine, size, rng)


@sealed_fault("canonical_amplitude", "powers", LAW, evaluations=FEW)
def powers_count_up(A, *, evaluations, machine, size, rng):
    """Applies the iterate 1, 2, 3, … times, where it should be 1, 2, 4, …."""
    return _canonical(A, _step(A), evaluations, machine, size, rng, power=lambda bit: bit + 1)


@sealed_fault("canonical_amplitude", "reuse", LAW, evaluations=FEW)
def one_shot_for_the_batch(A, *, evaluations, machine, size, rng):
    """Runs one shot, and returns its outcome for the whole batch."""
    return np.repeat(_canonical(A, _step(A), evaluations, machine, 1, rng), size)
