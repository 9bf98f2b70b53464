"""Preparing states, and reading them back by tomography."""

import math

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.quantum_sim import budgets
from qmlspec.quantum_sim.circuits import gates, oracles
from qmlspec.quantum_sim.circuits.oracles import Oracle, State
from qmlspec.quantum_sim.circuits.sampling import Machine, Sampler
from qmlspec.quantum_sim.device import Device, repeated
from qmlspec.quantum_sim.state_preparation import padded
from qmlspec.quantum_sim.state_tomography import signed
from qmlspec.reference.arguments import check_promise, matrix, unit, vector
from qmlspec.reference.glossary import documented
from qmlspec.spec.arrays import Array, Meter, Rng


@documented
def prepare_state(
    x: ArrayLike, *, rng: Rng | None = None, size: int | None = None, meter: Meter | None = None
) -> Array:
    """The statevector after the tree of rotations, zero-padded to whole qubits."""
    circuit = gates.tree(unit(vector(x, "x"), "x"))
    Device.of(rng, meter).charge(size or 1)
    return repeated(gates.amplitudes(circuit), size).copy()


@documented
def prepare_matrix_state(
    V: ArrayLike, *, rng: Rng | None = None, size: int | None = None, meter: Meter | None = None
) -> Array:
    """The statevector after the QRAM's two maps, as a zero-padded matrix."""
    rows = unit(matrix(V, "V"), "V")
    load_norms, load_rows = gates.qram(rows)
    Device.of(rng, meter).charge(2 * (size or 1))
    state = gates.amplitudes(load_norms.compose(load_rows))
    return repeated(state.reshape(-1, len(padded(rows[0]))), size).copy()


def tomography(
    x: ArrayLike | Oracle,
    *,
    delta: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
    machine: Machine | None = None,
) -> Array:
    """Within δ in ℓ2, by being within δ/√d in ℓ∞."""
    check_promise(failure, delta=delta)
    state, sampler = oracles.state(x), Sampler.of(rng, meter, machine)
    return _read(state, delta / math.sqrt(state.dimension), failure, size, sampler)


def tomography_max(
    x: ArrayLike | Oracle,
    *,
    delta: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
    machine: Machine | None = None,
) -> Array:
    """Within δ in ℓ∞."""
    check_promise(failure, delta=delta)
    return _read(oracles.state(x), delta, failure, size, Sampler.of(rng, meter, machine))


def _read(state: State, delta: float, failure: float, size: int | None, sampler: Sampler) -> Array:
    """Both stages. Each run has its own second circuit, built from its own frequencies."""
    d, outcomes, runs = state.dimension, 2**state.circuit.num_qubits, 1 if size is None else size
    shots = int(budgets.tomography_shots(d, delta, failure))
    sampler.device.charge(2.0 * shots, (runs,))
    frequencies = sampler.frequencies(state.circuit, outcomes, shots, runs)[:, :d]
    agreement = np.empty((runs, d))
    for run, seen in enumerate(frequencies):
        second = gates.interference(state.circuit, gates.tree(np.sqrt(seen)))
        agreement[run] = sampler.frequencies(second, 2 * outcomes, shots, 1)[0, :d]
    estimates = signed(frequencies, agreement)
    return estimates[0] if size is None else estimates
