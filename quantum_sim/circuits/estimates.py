"""The operations that end in phase estimation. Every run is drawn from a statevector's law."""

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit

from qmlspec.quantum_sim import budgets
from qmlspec.quantum_sim.circuits import gates
from qmlspec.quantum_sim.device import Device, repeated
from qmlspec.quantum_sim.distance_estimation import LEAST_MASS
from qmlspec.quantum_sim.phase_estimation import circular_median, phase_points
from qmlspec.reference import arguments
from qmlspec.reference.glossary import documented
from qmlspec.spec.arrays import Array, Meter, Rng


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
    """The median of runs of Brassard's circuit."""
    arguments.check_promise(failure, epsilon=epsilon)
    coin = gates.coin(arguments.in_unit_interval(a, "a"))
    return _probability(coin, epsilon, failure, size, Device.of(rng, meter))


@documented
def canonical_amplitude(
    a: float,
    *,
    evaluations: int,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """One run of Brassard's circuit."""
    points = arguments.power_of_two(evaluations, "evaluations")
    circuit = gates.amplitude_estimation(gates.coin(arguments.in_unit_interval(a, "a")), points)
    return _sine_squared(_median(circuit, points, 1, size, Device.of(rng, meter)), points)


@documented
def phase(
    phi: float,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """The circular median of runs of phase estimation."""
    arguments.check_promise(failure, epsilon=epsilon)
    device, points = Device.of(rng, meter), int(phase_points(epsilon))
    circuit = gates.eigenphase_estimation(arguments.in_unit_interval(phi, "phi"), points)
    outcomes = _measure(circuit, points, budgets.median_runs(failure), size, device)
    device.charge(points - 1, outcomes.shape)
    return circular_median(outcomes, points) / points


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
    """Amplitude estimation on the distance circuit."""
    arguments.check_promise(failure, epsilon=epsilon)
    (circuit, mass), device = _distance(v, c), Device.of(rng, meter)
    return 2 * mass * _probability(circuit, epsilon / (2 * mass), failure, size, device)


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
    """The same circuit, read as (Z − ‖v − c‖²)/2."""
    arguments.check_promise(failure, epsilon=epsilon)
    (circuit, mass), device = _distance(v, c), Device.of(rng, meter)
    return mass * (0.5 - _probability(circuit, epsilon / mass, failure, size, device))


@documented
def squared_distance_relative(
    v: ArrayLike,
    c: ArrayLike,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """The same circuit, with one more qubit each time, until the outcome is large enough."""
    arguments.check_promise(failure, epsilon=epsilon)
    (preparation, mass), device = _distance(v, c), Device.of(rng, meter)
    threshold = budgets.relative_threshold(epsilon)
    estimates = np.zeros(1 if size is None else size)
    waiting, points, stage = np.arange(len(estimates)), _whole_qubits(2 * threshold), 0
    while len(waiting):
        runs = budgets.median_runs(budgets.stage_failure(failure, stage))
        circuit = gates.amplitude_estimation(preparation, points)
        outcomes = _median(circuit, points, runs, len(waiting), device)
        estimates[waiting] = 2 * mass * _sine_squared(outcomes, points)
        waiting, points, stage = waiting[outcomes < threshold], 2 * points, stage + 1
    return estimates[0] if size is None else estimates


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
    """Singular value estimation from each right singular vector, which is taken as given."""
    arguments.check_promise(failure, epsilon=epsilon)
    entries, device = arguments.matrix(A, "A"), Device.of(rng, meter)
    scale, directions = float(np.linalg.norm(entries)), np.linalg.svd(entries, False)[2]
    points = _whole_qubits(budgets.grid_points(epsilon / max(scale, LEAST_MASS)))
    runs = budgets.median_runs(failure / len(directions))
    circuits = [gates.singular_value_estimation(entries, x, points) for x in directions]
    outcomes = np.stack([_median(c, points, runs, size, device) for c in circuits], axis=-1)
    estimates: Array = scale * np.cos(np.pi * np.sort(outcomes) / points)
    return estimates


def _distance(v: ArrayLike, c: ArrayLike) -> tuple[QuantumCircuit, float]:
    first, second = arguments.vector_pair(v, c)
    return gates.interference(first, second), max(first @ first + second @ second, LEAST_MASS)


def _probability(
    preparation: QuantumCircuit, epsilon: float, failure: float, size: int | None, device: Device
) -> Array:
    points = _whole_qubits(budgets.amplitude_points(epsilon))
    circuit = gates.amplitude_estimation(preparation, points)
    return _sine_squared(
        _median(circuit, points, budgets.median_runs(failure), size, device), points
    )


def _median(
    circuit: QuantumCircuit, points: int, runs: int, size: int | None, device: Device
) -> Array:
    outcomes = _measure(circuit, points, runs, size, device)
    device.charge(budgets.run_queries(points), outcomes.shape)
    medians: Array = np.median(np.minimum(outcomes, points - outcomes), axis=-1)
    return medians


def _measure(
    circuit: QuantumCircuit, points: int, runs: int, size: int | None, device: Device
) -> Array:
    shape = repeated(np.empty(runs), size).shape
    return device.rng.choice(points, shape, p=gates.outcome_law(circuit, points))


def _sine_squared(outcomes: Array, points: int) -> Array:
    estimates: Array = np.sin(np.pi * outcomes / points) ** 2
    return estimates


def _whole_qubits(points: Array) -> int:
    return 1 << (int(points) - 1).bit_length()
