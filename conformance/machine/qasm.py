"""From OpenQASM 3 text to the wire's structured form.

Qiskit's importer will not do: it has no `switch`, and it turns a power into a matrix, which loses
the gates that are to be counted and fails on an unbound secret.
"""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from openqasm3 import ast

from qmlspec.conformance.machine import limits
from qmlspec.conformance.machine.errors import CircuitError
from qmlspec.conformance.machine.gates import Angle
from qmlspec.conformance.machine.oracles import Oracle
from qmlspec.conformance.machine.qasm_gates import Nodes, apply, composite, standard_gates
from qmlspec.conformance.machine.qasm_syntax import parse
from qmlspec.conformance.machine.qasm_values import CONSTANTS, Register, Scope, binary, cast
from qmlspec.conformance.machine.template import gate_name, gate_nodes


def translate(text: str, oracles: Mapping[str, Oracle]) -> dict[str, Any]:
    """The text as a request's `circuit`. Each oracle is a gate that is already defined."""
    translator = _Translator()
    nodes = translator.nodes
    gates = standard_gates(nodes)
    for name, oracle in oracles.items():
        template = [nodes.add(*node) for node in gate_nodes(oracle.template, name)]
        gates[gate_name(name)] = composite(nodes, 0, oracle.qubits, lambda _, t=template: t)  # type: ignore[misc]
    known = CONSTANTS | {f"gate {name}": gate for name, gate in gates.items()}
    translator.block(parse(text), Scope(ChainMap[str, Any](known), set()))
    return {"qubits": translator.qubits, "registers": translator.registers, "nodes": nodes}


class _Translator:
    def __init__(self) -> None:
        self.nodes = Nodes()
        self.qubits = 0
        self.registers: list[int] = []
        self.scratch = limits.CLBITS  # variables take the highest bits, which are not reported
        self.steps = 0

    def block(self, statements: Iterable[Any], scope: Scope) -> int:
        return self.nodes.add("block", self.body(statements, scope.inner({})))

    def body(self, statements: Iterable[Any], scope: Scope) -> list[int]:
        found = []
        for statement in statements:
            self.steps += 1
            limits.require(
                self.steps, limits.QASM_OPERATIONS, "statements with its loops written out"
            )
            try:
                found += self.statement(statement, scope)
            except (
                ValueError,
                TypeError,
                AttributeError,
                ArithmeticError,
                RecursionError,
            ) as error:
                raise CircuitError(f"line {statement.span.start_line}: {error}") from None
        return found

    def statement(self, node: Any, scope: Scope) -> list[int]:
        add = self.nodes.add
        match node:
            case ast.QuantumGate() | ast.QuantumPhase():
                return apply(self.nodes, node, scope)
            case ast.QuantumMeasurementStatement(
                measure=ast.QuantumMeasurement(qubit=operand), target=None
            ):
                qubits = scope.indices(operand, "qubits")
                return self.assign(self.variable(len(qubits)), node.measure, scope)
            case ast.QuantumMeasurementStatement():
                return self.assign(scope.indices(node.target, "bits"), node.measure, scope)
            case ast.ClassicalAssignment():
                bits = scope.indices(node.lvalue, "bits")
                return self.assign(bits, node.rvalue, scope, node.op.name[:-1])
            case ast.QuantumReset():
                return [add("reset", qubit) for qubit in scope.indices(node.qubits, "qubits")]
            case ast.BranchingStatement():
                sides = [(scope.value(node.condition), node.if_block), (1, node.else_block)]
                return self.choice(sides, scope)
            case ast.SwitchStatement():
                target = scope.value(node.target)
                cases = [
                    (binary("==", target, scope.whole(label)), case.statements)
                    for labels, case in node.cases
                    for label in labels
                ]
                return self.choice(
                    [*cases, (1, node.default.statements if node.default else [])], scope
                )
            case ast.WhileLoop():
                return [
                    add("while", scope.value(node.while_condition), self.block(node.block, scope))
                ]
            case ast.ForInLoop():
                return self.loop(node, scope)
            case ast.BreakStatement():
                return [add("break")]
            case ast.ContinueStatement():
                return [add("continue")]
            case ast.Box(body=statements) | ast.CompoundStatement(statements=statements):
                return self.body(statements, scope.inner({}))
            case ast.Include(filename="stdgates.inc" | "qelib1.inc"):
                return []
            case ast.QuantumBarrier() | ast.DelayInstruction() | ast.Pragma():
                return []
        return self.declaration(node, scope)

    def declaration(self, node: Any, scope: Scope) -> list[int]:
        match node:
            case ast.QubitDeclaration():
                first, self.qubits = self.qubits, self.qubits + _size(node, scope, 1)
                limits.require(self.qubits, limits.QUBITS, "qubits")
                scope.declare(node.qubit.name, Register("qubits", range(first, self.qubits)))
            case ast.ClassicalDeclaration(type=ast.BitType() | ast.UintType() | ast.BoolType()):
                size = _size(node.type, scope, 32 if isinstance(node.type, ast.UintType) else 1)
                reported = isinstance(node.type, ast.BitType) and len(scope.names.maps) == 2
                bits = self.register(size) if reported else self.variable(size)
                scope.declare(node.identifier.name, Register("bits", bits))
                return (
                    self.assign(bits, node.init_expression, scope) if node.init_expression else []
                )
            case ast.ConstantDeclaration() | ast.ClassicalDeclaration() if node.init_expression:
                value = cast(node.type, scope.value(node.init_expression))
                if isinstance(value, list | Register):
                    raise ValueError("only a bit, a bool or a uint can hold measured bits")
                scope.declare(node.identifier.name, value)
            case ast.IODeclaration(io_identifier=ast.IOKeyword.input):
                scope.declare(node.identifier.name, Angle(0.0, ((node.identifier.name, 1.0),)))
            case ast.IODeclaration(type=ast.BitType()):
                bits = self.register(_size(node.type, scope, 1))
                scope.declare(node.identifier.name, Register("bits", bits))
            case ast.AliasStatement():
                if not isinstance(alias := scope.value(node.value), Register):
                    raise ValueError("only a register can have an alias")
                scope.declare(node.target.name, alias)
            case ast.QuantumGateDefinition():
                scope.declare(f"gate {node.name.name}", self.definition(node, scope))
            case _:
                raise ValueError(f"the machine does not support this {type(node).__name__}")
        return []

    def definition(self, node: Any, scope: Scope) -> Any:
        # A gate sees no register, and only the gates before it, so it cannot call itself.
        outer = {k: v for k, v in scope.names.items() if not isinstance(v, Register)}
        qubits = {qubit.name: Register("qubits", [i]) for i, qubit in enumerate(node.qubits)}

        def body(values: tuple[Any, ...]) -> list[int]:
            angles = dict(zip([argument.name for argument in node.arguments], values, strict=True))
            return self.body(node.body, Scope(ChainMap(qubits | angles, {}, outer), scope.read))

        return composite(self.nodes, len(node.arguments), len(node.qubits), body)

    def assign(self, bits: Sequence[int], source: Any, scope: Scope, symbol: str = "") -> list[int]:
        if not isinstance(source, ast.QuantumMeasurement):
            value = scope.value(source)
            value = binary(symbol, Register("bits", bits), value) if symbol else value
            return [self.nodes.add("store", bits, value)]
        qubits = scope.indices(source.qubit, "qubits")
        if len(qubits) != len(bits):
            raise ValueError(f"{len(qubits)} qubit(s) are measured into {len(bits)} bit(s)")
        return [self.nodes.add("measure", *pair) for pair in zip(qubits, bits, strict=True)]

    def choice(self, cases: list[tuple[Any, list[Any]]], scope: Scope) -> list[int]:
        """A side that constants rule out is not read: it may index outside a register."""
        cases = [(condition, statements) for condition, statements in cases if condition]
        if isinstance(cases[0][0], int):
            return self.body(cases[0][1], scope.inner({}))
        return [self.nodes.add("if", [(test, self.block(body, scope)) for test, body in cases])]

    def loop(self, node: Any, scope: Scope) -> list[int]:
        name, values, turns = node.identifier.name, scope.members(node.set_declaration), []
        was_read = name in scope.read
        scope.read.discard(name)
        for value in values:
            turns.append(self.nodes.add("block", self.body(node.block, scope.inner({name: value}))))
            if name not in scope.read:  # every turn is the same, so it is written once
                break
        if was_read:
            scope.read.add(name)
        return [self.nodes.add("for", turns, len(values) // len(turns))] if turns else []

    def register(self, size: int) -> Sequence[int]:
        self.registers.append(size)
        self.check_bits()
        return range(sum(self.registers) - size, sum(self.registers))

    def variable(self, size: int) -> Sequence[int]:
        self.scratch -= size
        self.check_bits()
        return range(self.scratch, self.scratch + size)

    def check_bits(self) -> None:
        used = sum(self.registers) + limits.CLBITS - self.scratch
        limits.require(used, limits.CLBITS, "classical bits")


def _size(node: Any, scope: Scope, default: int) -> int:
    size = scope.whole(node.size) if getattr(node, "size", None) else default
    if size < 1:
        raise ValueError(f"a register cannot have the size {size}")
    return size
