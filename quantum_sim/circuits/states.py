"""Preparing states, and reading them back by tomography."""

import math

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.quantum_sim import budgets
from qmlspec.quantum_sim.circuits import gates
from qmlspec.quantum_sim.device import Device, repeated
from qmlspec.quantum_sim.state_preparation import padded
from qmlspec.quantum_sim.state_tomography import draw_frequencies, signed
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


@documented
def tomography(
    x: ArrayLike,
    *,
    delta: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """Within δ in ℓ2, by being within δ/√d in ℓ∞."""
    check_promise(failure, delta=delta)
    entry_error = delta / math.sqrt(len(vector(x, "x")))
    return tomography_max(x, delta=entry_error, failure=failure, rng=rng, size=size, meter=meter)


@documented
def tomography_max(
    x: ArrayLike,
    *,
    delta: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
) -> Array:
    """Both stages. Each run has its own second circuit, built from its own frequencies."""
    check_promise(failure, delta=delta)
    state, device = unit(vector(x, "x"), "x"), Device.of(rng, meter)
    shots = budgets.tomography_shots(len(state), delta, failure)
    first = repeated(gates.outcome_law(gates.tree(state))[: len(state)], size)
    device.charge(2 * shots, first.shape[:-1])
    frequencies = draw_frequencies(first, shots, device.rng)
    second = np.apply_along_axis(
        lambda seen: gates.outcome_law(gates.interference(state, np.sqrt(seen))), -1, frequencies
    )
    return signed(frequencies, draw_frequencies(second, shots, device.rng)[..., : len(state)])
