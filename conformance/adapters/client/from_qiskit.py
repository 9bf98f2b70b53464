"""From a Qiskit circuit to the wire's structured form.

What the machine cannot run is sent as it is, so that every refusal comes from the machine.
"""

from __future__ import annotations

from typing import Any, Sequence

from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    ControlledGate,
    ControlModifier,
    Gate,
    InverseModifier,
    ParameterExpression,
)
from qiskit.circuit.library import (
    MCPhaseGate,
    MCXGate,
    UnitaryGate,
    get_standard_gate_name_mapping,
)

from .nodes import Nodes
from .oracle import SECRET
from .qiskit_control import CONTROL_FLOW, ControlFlow

_QISKIT_1 = hasattr(Gate, "c_if")
_STANDARD = {
    gate.base_class for gate in get_standard_gate_name_mapping().values() if isinstance(gate, Gate)
}


def encode(circuit: Any) -> dict[str, Any]:
    """The circuit, as a request's `circuit`."""
    if not isinstance(circuit, QuantumCircuit):
        raise TypeError(f"the machine runs a QuantumCircuit, not a {type(circuit).__name__}")
    encoder = _Encoder(circuit.num_clbits)
    body = encoder.body(circuit, range(circuit.num_qubits), range(circuit.num_clbits))
    tidy = [bit for register in circuit.cregs for bit in register] == list(circuit.clbits)
    registers = [len(register) for register in circuit.cregs] if tidy else [circuit.num_clbits]
    return encoder.nodes.circuit(body, circuit.num_qubits, registers)


class _Encoder:
    def __init__(self, clbits: int) -> None:
        self.nodes = Nodes()
        self.control_flow = ControlFlow(self.nodes, self.body, clbits)
        self.angles: dict[Any, Any] = {}
        self.definitions: dict[int, tuple[Any, list[int]]] = {}

    def body(self, circuit: Any, qubits: Sequence[int], clbits: Sequence[int]) -> list[int]:
        """The nodes of a circuit whose bits lie at these places."""
        qubit_at, clbit_at = dict(zip(circuit.qubits, qubits)), dict(zip(circuit.clbits, clbits))
        add, found = self.nodes.add, []
        if circuit.global_phase != 0:
            found.append(add("gate", "global_phase", (), (self.angle(circuit.global_phase),)))
        for step in circuit.data:
            places = tuple([qubit_at[qubit] for qubit in step.qubits])
            if not _QISKIT_1 and step.is_standard_gate():  # no Python object is built for these
                found.append(add("gate", step.name, places, tuple(map(self.angle, step.params))))
                continue
            op, bits = step.operation, [clbit_at[clbit] for clbit in step.clbits]
            if isinstance(op, CONTROL_FLOW):
                found += self.control_flow.encode(op, places, bits, clbit_at)
            elif _QISKIT_1 and getattr(op, "_condition", None):  # from `c_if`
                condition = self.control_flow.expression(op._condition, clbit_at)
                then = self.nodes.block(self.operation(op, places, bits))
                found.append(add("if", ((condition, then),)))
            else:
                found += self.operation(op, places, bits)
        return found

    def operation(self, op: Any, qubits: tuple[int, ...], clbits: Sequence[int] = ()) -> list[int]:
        """The nodes of anything but control flow."""
        nodes, kind = self.nodes, getattr(op, "base_class", type(op))
        if kind in _STANDARD and not getattr(op, "_open_ctrl", False):
            return [nodes.add("gate", op.name, qubits, tuple(map(self.angle, op.params)))]
        if isinstance(op, AnnotatedOperation):
            return self.modified(op.base_op, op.modifiers, qubits)
        if kind in (MCXGate, MCPhaseGate) or (kind is ControlledGate and _counts_badly(op)):
            control = ControlModifier(op.num_ctrl_qubits, op.ctrl_state)
            return self.modified(op.base_gate, [control], qubits)
        if kind is UnitaryGate:
            return [nodes.unitary(op.to_matrix(), qubits)]
        if not isinstance(op, Gate):
            if op.name in ("barrier", "delay"):
                return []
            if op.name in ("measure", "reset"):
                return [nodes.add(op.name, *qubits, *clbits)]
        if not hasattr(op, "definition") and hasattr(op, "to_instruction"):  # such as a Clifford
            op = op.to_instruction()
        definition = getattr(op, "definition", None)
        if definition is None:
            if hasattr(op, "__array__"):
                return [nodes.unitary(op.to_matrix(), qubits)]
            return [nodes.add("gate", f"opaque {op.name}", qubits, ())]
        if not isinstance(op, Gate):  # it may measure or reset, so it cannot be called
            return self.body(definition, qubits, clbits)
        if id(definition) not in self.definitions:  # kept, so that its id is not used again
            self.definitions[id(definition)] = (
                definition,
                self.body(definition, range(len(qubits)), ()),
            )
        return [nodes.call(self.definitions[id(definition)][1], qubits)]

    def modified(self, op: Any, modifiers: Sequence[Any], qubits: tuple[int, ...]) -> list[int]:
        """An operation under modifiers, of which the last is the outermost."""
        if not modifiers:
            return self.operation(op, qubits)
        last, controls, power = modifiers[-1], [], 1
        if isinstance(last, ControlModifier):
            controls = [last.ctrl_state >> place & 1 for place in range(last.num_ctrl_qubits)]
        else:
            power = -1 if isinstance(last, InverseModifier) else last.power
        inner = self.modified(op, modifiers[:-1], tuple(range(len(qubits) - len(controls))))
        return [self.nodes.call(inner, qubits, controls, power)]

    def angle(self, angle: Any) -> Any:
        """A number, or (constant, ((name, coefficient), …)), or the text of what is neither."""
        if not isinstance(angle, ParameterExpression):
            return float(angle)
        if angle not in self.angles:
            self.angles[angle] = _linear(angle)
        return self.angles[angle]


def _counts_badly(gate: Any) -> bool:
    """Whether this is an oracle under several controls, whose definition turns each secret 1.5
    times or more. Its base gate is sent instead, provided that no binding has left that stale."""
    if gate.num_ctrl_qubits < 2:
        return False
    secrets = list(getattr(gate.base_gate.definition, "parameters", ()))
    return (
        bool(secrets)
        and secrets == list(gate.params)
        and all(secret.name.startswith(SECRET) for secret in secrets)
    )


def _linear(angle: Any) -> Any:
    parameters = sorted(angle.parameters, key=lambda parameter: parameter.name)
    try:
        slopes = [float(angle.gradient(parameter)) for parameter in parameters]
        constant = float(angle.bind(dict.fromkeys(parameters, 0)))
    except (TypeError, ValueError, RuntimeError, ZeroDivisionError):
        return str(angle)
    terms = tuple((p.name, slope) for p, slope in zip(parameters, slopes) if slope)
    return (constant, terms) if terms else constant
