"""From PennyLane operations to the wire's structured form."""

from __future__ import annotations

import itertools
from typing import Any, Iterable

import pennylane as qml

from .nodes import Nodes, any_of

_GATES = {
    "Hadamard": "h",
    "PauliX": "x",
    "PauliY": "y",
    "PauliZ": "z",
    "PhaseShift": "p",
    "U3": "u",
    "CNOT": "cx",
    "Toffoli": "ccx",
    "ControlledPhaseShift": "cp",
    "IsingXX": "rxx",
    "IsingYY": "ryy",
    "IsingZZ": "rzz",
    **{name: name.lower() for name in ("S", "T", "SX", "RX", "RY", "RZ", "SWAP", "ISWAP")},
    **{name: name.lower() for name in ("CY", "CZ", "CH", "CCZ", "CSWAP", "CRX", "CRY", "CRZ")},
}
_IGNORED = ("Identity", "Barrier", "WireCut", "Snapshot")
_MEASURE = getattr(qml.ops, "MidMeasure", None) or qml.measurements.MidMeasureMP


class OracleOperation(qml.operation.Operation):  # type: ignore[misc]
    """It has no matrix and no decomposition, so it reaches the machine's device whole."""

    num_params = 0

    def __init__(self, wires: Any, gate: str, qubits: int, template: Any) -> None:
        if len(qml.wires.Wires(wires)) != qubits:
            raise ValueError(f"{gate} acts on {qubits} wire(s), not on {wires!r}")
        super().__init__(wires=wires)
        self._name = gate
        self.hyperparameters.update(gate=gate, qubits=qubits, template=template)


class Encoder:
    """Encodes one circuit. `places` numbers the wires, and grows as new ones are met."""

    def __init__(self) -> None:
        self.nodes = Nodes()
        self.clbits: dict[Any, int] = {}  # of each mid-circuit measurement

    def body(self, operations: Iterable[Any], places: dict[Any, int]) -> list[int]:
        """The nodes of some operations."""
        return [index for op in operations for index in self._operation(op, places)]

    def _operation(self, op: Any, places: dict[Any, int]) -> list[int]:
        nodes = self.nodes
        if op.name in _IGNORED:
            return []
        if op.name == "GlobalPhase":
            return [nodes.add("gate", "global_phase", (), (-float(op.data[0]),))]
        qubits = _place(op.wires, places)
        if isinstance(op, OracleOperation):
            return [nodes.call([nodes.add(*n) for n in op.hyperparameters["template"]], qubits)]
        if isinstance(op, _MEASURE):
            clbit = self.clbits.setdefault(op, len(self.clbits))
            reset = [nodes.add("reset", *qubits)] if op.reset else []
            return [nodes.add("measure", *qubits, clbit), *reset]
        if isinstance(op, qml.ops.Conditional):
            case = self._condition(op.meas_val), nodes.block(self._operation(op.base, places))
            return [nodes.add("if", (case,))]
        if op.name in _GATES:
            return [nodes.add("gate", _GATES[op.name], qubits, tuple(map(float, op.data)))]
        if isinstance(op, qml.ops.Controlled):
            controls = [int(value) for value in op.control_values]
            return [self._call(op.base, places, op.control_wires, controls, 1)]
        if isinstance(op, qml.ops.Adjoint):
            return [self._call(op.base, places, (), [], -1)]
        # PennyLane has its own choice of roots for the gates that it knows.
        if isinstance(op, qml.ops.Pow) and (op.z == int(op.z) or not op.has_decomposition):
            return [self._call(op.base, places, (), [], op.z)]
        if op.has_decomposition and op.name != "QubitUnitary":
            return self.body(op.decomposition(), places)
        if op.has_matrix:
            return [nodes.unitary(op.matrix(), qubits[::-1])]  # its first wire is the highest bit
        return [nodes.add("gate", f"opaque {op.name}", qubits, ())]

    def _call(
        self, base: Any, places: dict[Any, int], wires: Any, controls: list[int], power: float
    ) -> int:
        inner: dict[Any, int] = {}
        body = self._operation(base, inner)
        return self.nodes.call(body, _place([*wires, *inner], places), controls, power)

    def _condition(self, value: Any) -> Any:
        """A function of measurements, by the readings at which it holds."""
        bits = ("bits", tuple(self.clbits[measure] for measure in reversed(value.measurements)))
        readings = itertools.product((0, 1), repeat=len(value.measurements))
        true = [
            number
            for number, reading in enumerate(readings)
            if value.concretize(dict(zip(value.measurements, reading)))
        ]
        return any_of([("==", bits, number) for number in true])


def _place(wires: Iterable[Any], places: dict[Any, int]) -> tuple[int, ...]:
    return tuple(places.setdefault(wire, len(places)) for wire in wires)
