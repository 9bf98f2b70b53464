"""Perfect gates, on Qiskit's `Statevector`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from qiskit.quantum_info import Operator, Statevector

from qmlspec.conformance.machine.basis import qiskit_gate
from qmlspec.conformance.machine.cache import Cache
from qmlspec.conformance.machine.gates import Gate, Secrets
from qmlspec.conformance.machine.program import Block, Call, per_block
from qmlspec.spec.arrays import Array

_ALWAYS_MATRIX = 5  # so narrow that its matrix costs little more than one pass, and can be kept
_NEVER_MATRIX = 11
_MATRICES: Cache[Any] = Cache(60, lambda operator: int(operator.data.nbytes))

PROJECTORS = (Operator(np.diag([1, 0])), Operator(np.diag([0, 1])))
_LOWERING = (PROJECTORS[0], Operator(np.array([[0, 1], [0, 0]])))


class Ideal:
    """A simulator of pure states."""

    def __init__(self, qubits: int, secrets: Secrets) -> None:
        self.qubits, self.secrets, self.amplitudes = qubits, secrets, 2**qubits

    def start(self) -> Any:
        return Statevector.from_int(0, self.amplitudes)

    def seconds(self, block: Block | None) -> float:
        return _pass(self.qubits) if block is None else seconds(block, self.qubits)

    def evolve(self, state: Any, block: Block) -> Any:
        return _evolve(state, block, self.secrets, range(self.qubits), {}, inverse=False)

    def disturb(self, state: Any, qubit: int) -> Any:
        return state

    def readout(self, qubit: int) -> Array | None:
        return None

    def collapse(self, state: Any, qubit: int) -> list[tuple[float, Any]]:
        return _split(state, qubit, PROJECTORS)

    def reset(self, state: Any, qubit: int) -> list[tuple[float, Any]]:
        return _split(state, qubit, _LOWERING)


def matrix(block: Block, width: int, secrets: Secrets) -> Any:
    """A unitary block's operator."""

    def compute() -> Any:
        # The identity is evolved as a state of twice the width, whose upper half are its rows.
        identity = Statevector(np.eye(2**width).ravel())
        found = _evolve(identity, block, secrets, range(width, 2 * width), {}, inverse=False)
        return Operator(found.data.reshape(2**width, -1))

    return _MATRICES.get((block.key(secrets), width), compute)


@per_block
def seconds(block: Block, qubits: int) -> float:
    """About how long a unitary block takes on a state of this width."""
    return sum(
        min(_ways(op, qubits)) if isinstance(op, Call) else _pass(qubits, len(op.qubits))
        for op in block.gates
    )


def _pass(qubits: int, width: int = 1) -> float:
    return 4e-5 + 2.0**qubits * (1e-8 + 2.0**width * 3e-10)


def _ways(call: Call, qubits: int) -> tuple[float, float]:
    """The seconds that a call takes as a matrix power, and gate by gate."""
    width, power = len(call.targets), abs(call.power)
    by_gates = power * (1e-6 + seconds(call.block, qubits))
    if width >= _NEVER_MATRIX:
        return np.inf, by_gates
    squarings = 2 * power.bit_length() * 8.0**width * 3e-10
    by_matrix = seconds(call.block, 2 * width) + squarings + _pass(qubits, width)
    return by_matrix, np.inf if width <= _ALWAYS_MATRIX else by_gates


def _evolve(
    state: Any,
    block: Block,
    secrets: Secrets,
    places: Sequence[int],
    controls: dict[int, int],
    inverse: bool,
) -> Any:
    """Apply a block, or its inverse, on `places` of the state where the controls hold."""
    for op in reversed(block.gates) if inverse else block.gates:
        qubits = [places[qubit] for qubit in op.qubits]
        if isinstance(op, Gate):
            operator = _gate_matrix(op, secrets)
            state = _apply(state, operator.adjoint() if inverse else operator, qubits, controls)
            continue
        inner = controls | dict(zip(qubits, op.controls, strict=False))
        targets, backward = qubits[len(op.controls) :], inverse != (op.power < 0)
        by_matrix, by_gates = _ways(op, state.num_qubits or 0)
        if by_matrix <= by_gates:
            operator = matrix(op.block, len(targets), secrets).power(abs(op.power))
            state = _apply(state, operator.adjoint() if backward else operator, targets, inner)
        else:
            for _ in range(abs(op.power)):
                state = _evolve(state, op.block, secrets, targets, inner, backward)
    return state


def _gate_matrix(gate: Gate, secrets: Secrets) -> Any:
    angles = gate.values(secrets)
    if gate.matrix:
        return Operator(qiskit_gate(gate, angles).to_matrix())
    return _MATRICES.get(
        (gate.name, angles), lambda: Operator(qiskit_gate(gate, angles).to_matrix())
    )


def _apply(state: Any, operator: Any, qubits: list[int], controls: dict[int, int]) -> Any:
    if not controls:
        return state.evolve(operator, qubits) if qubits else state * operator.data[0, 0]
    # Only the part in which the controls hold is evolved, so many controls need no large matrix.
    width = state.num_qubits
    tensor = state.data.reshape([2] * width).copy()
    part = tensor[(*(controls.get(qubit, slice(None)) for qubit in reversed(range(width))), ...)]
    free = [qubit for qubit in range(width) if qubit not in controls]
    evolved = _apply(Statevector(part.ravel()), operator, list(map(free.index, qubits)), {})
    part[...] = evolved.data.reshape(part.shape)
    return Statevector(tensor.ravel())


def _split(state: Any, qubit: int, operators: Sequence[Any]) -> list[tuple[float, Any]]:
    parts = [state.evolve(operator, [qubit]) for operator in operators]
    norms = [float(np.linalg.norm(part.data)) for part in parts]
    return [(norm**2, part / (norm or 1)) for norm, part in zip(norms, parts, strict=True)]
