"""Gates made of many elementary ones, which a simulator can apply as one matrix."""

import functools
from typing import Any, Self

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, ControlModifier, Gate, InverseModifier, PowerModifier
from qiskit.quantum_info import Operator
from scipy.linalg import hadamard

from qmlspec.spec.arrays import Array

FUSED_QUBITS = 5


class Shared:
    """A gate that never changes. Qiskit would copy it, and all that it holds, at every turn."""

    def copy(self) -> Self:
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        return self


class Subcircuit(Shared, Gate):  # type: ignore[misc]
    """A circuit as a gate. It keeps its matrix."""

    def __init__(self, circuit: QuantumCircuit) -> None:
        super().__init__("subcircuit", circuit.num_qubits, [])
        self.definition = circuit

    @functools.cached_property
    def _matrix(self) -> Array:
        return np.asarray(Operator(self.definition).data)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._matrix, dtype=dtype)


class Power(Shared, AnnotatedOperation):  # type: ignore[misc]
    """A whole power of a gate. Given a `reading`, it acts where one more qubit, first, has that."""

    def __init__(self, gate: Gate, power: int, reading: int | None = None) -> None:
        raised = InverseModifier() if power == -1 else PowerModifier(power)
        super().__init__(
            gate, [raised, *([] if reading is None else [ControlModifier(1, reading)])]
        )
        self.exponent, self.reading = power, reading

    def to_matrix(self) -> Array:
        power = np.linalg.matrix_power(self.base_op.to_matrix(), self.exponent)
        if self.reading is None:
            return power
        matrix = np.eye(2 * len(power), dtype=complex)
        matrix[self.reading :: 2, self.reading :: 2] = power
        return matrix


class TreeLevel(Shared, Gate):  # type: ignore[misc]
    """A Y rotation of the first qubit by `angles[i]`, where the others read i."""

    def __init__(self, angles: Array) -> None:
        super().__init__("tree_level", len(angles).bit_length(), [])
        self.angles = angles

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        half = self.angles / 2
        blocks = np.array([[np.cos(half), -np.sin(half)], [np.sin(half), np.cos(half)]])
        matrix = np.einsum("abi,ij->iajb", blocks, np.eye(len(half)))
        return np.asarray(matrix.reshape(2 * len(half), -1), dtype=dtype)

    def _define(self) -> None:
        """Each `cx` steps along a Gray code, and so changes the sign of the later rotations."""
        count, self.definition = len(self.angles), QuantumCircuit(self.num_qubits)
        turns, codes = hadamard(count) @ self.angles / count, [i ^ i >> 1 for i in range(count)]
        for code, following in zip(codes, [*codes[1:], 0], strict=True):
            self.definition.ry(float(turns[code]), 0)
            if code != following:
                self.definition.cx((code ^ following).bit_length(), 0)


def fused(circuit: QuantumCircuit) -> QuantumCircuit:
    """The same gates, in runs that touch few qubits. A simulator keeps each run's matrix."""
    runs: list[tuple[list[Any], list[Any]]] = []
    for step in circuit.data:
        if not runs or len({*runs[-1][0], *step.qubits}) > FUSED_QUBITS:
            runs.append(([], []))
        qubits, steps = runs[-1]
        qubits += [qubit for qubit in step.qubits if qubit not in qubits]
        steps.append(step)
    result = circuit.copy_empty_like()
    for qubits, steps in runs:
        result.append(Subcircuit(QuantumCircuit.from_instructions(steps, qubits=qubits)), qubits)
    return result
