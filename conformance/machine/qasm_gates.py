"""The gates of OpenQASM 3: the standard ones, oracles, definitions and modifiers."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from openqasm3 import ast

from qmlspec.conformance.machine import limits
from qmlspec.conformance.machine.basis import STANDARD
from qmlspec.conformance.machine.qasm_values import Scope

_ALIASES = {"U": "u", "CX": "cx", "phase": "p", "cphase": "cp", "gphase": "global_phase"}


class Nodes(list[Any]):
    """The nodes of the wire's structured form."""

    def add(self, *node: Any) -> int:
        limits.require(
            len(self) + 1, limits.QASM_OPERATIONS, "operations with its loops written out"
        )
        self.append(node)
        return len(self) - 1


class Definition(NamedTuple):
    """A gate that can be called. `write` gives its node, from its angles and its qubits."""

    angles: int
    qubits: int
    write: Callable[[tuple[Any, ...], Sequence[int]], int]


def standard_gates(nodes: Nodes) -> dict[str, Definition]:
    """Those of stdgates.inc and Qiskit's others. A text may define any of these names anew."""

    def define(name: str) -> Definition:
        gate = STANDARD[name]
        return Definition(
            len(gate.params),
            gate.num_qubits,
            lambda angles, qubits: nodes.add("gate", name, qubits, angles),
        )

    return {name: define(_ALIASES.get(name, name)) for name in (*STANDARD, *_ALIASES)}


def composite(
    nodes: Nodes, angles: int, qubits: int, body: Callable[[tuple[Any, ...]], list[int]]
) -> Definition:
    """A gate made of others, whose body is written once for each choice of angles."""
    blocks: dict[tuple[Any, ...], int] = {}

    def write(values: tuple[Any, ...], places: Sequence[int]) -> int:
        if values not in blocks:
            blocks[values] = nodes.add("block", body(values))
        return nodes.add("call", blocks[values], places, [], 1)

    return Definition(angles, qubits, write)


def apply(nodes: Nodes, statement: Any, scope: Scope) -> list[int]:
    """The nodes of a gate statement: one, or one for each qubit of the registers it is given."""
    if isinstance(statement, ast.QuantumPhase):
        name, arguments = "gphase", [statement.argument]
    else:
        name, arguments = statement.name.name, statement.arguments
    # Gates have names of their own, so that a register may be called x or p.
    if (gate := scope.names.get(f"gate {name}")) is None:
        raise ValueError(f"the gate {name!r} is not defined")
    angles = tuple(_angle(scope.value(argument)) for argument in arguments)
    modifiers = [_modifier(modifier, scope) for modifier in statement.modifiers]
    width = gate.qubits + sum(len(controls) for controls, _ in modifiers)
    operands = [scope.indices(operand, "qubits") for operand in statement.qubits]
    operands = operands[:width] if name == "gphase" else operands
    if (len(angles), len(operands)) != (gate.angles, width):
        raise ValueError(f"{name} takes {gate.angles} angle(s) and {width} qubit(s) here")
    lengths = {len(operand) for operand in operands} - {1} or {1}
    if len(lengths) > 1:
        raise ValueError("the registers of one gate differ in length")

    def write(rest: list[tuple[list[int], float]], qubits: Sequence[int]) -> int:
        if not rest:
            return int(gate.write(angles, qubits))
        controls, power = rest[0]
        inner = write(rest[1:], range(len(qubits) - len(controls)))
        return nodes.add("call", nodes.add("block", [inner]), qubits, controls, power)

    rows = range(lengths.pop())
    return [write(modifiers, [operand[row % len(operand)] for operand in operands]) for row in rows]


def _angle(value: Any) -> Any:
    if isinstance(value, list) or getattr(value, "kind", None):
        raise ValueError("an angle cannot depend on measured bits: branch on them with `if`")
    return float(value) if isinstance(value, int) else value


def _modifier(modifier: Any, scope: Scope) -> tuple[list[int], float]:
    """What its controls must read, and its power."""
    kind = modifier.modifier.name
    if kind == "inv":
        return [], -1
    if kind == "pow":
        if not isinstance(power := scope.value(modifier.argument), int | float):
            raise ValueError("a power must be a constant")
        return [], power
    count = scope.whole(modifier.argument) if modifier.argument else 1
    if not 1 <= count <= limits.QUBITS:
        raise ValueError(f"a gate takes 1 to {limits.QUBITS} controls, not {count}")
    return [int(kind == "ctrl")] * count, 1
