"""From the wire's structured form to a program, trusting nothing in it."""

import math
from typing import Any

import numpy as np
from qiskit.quantum_info import Operator

from qmlspec.conformance.machine import ideal, limits
from qmlspec.conformance.machine.basis import STANDARD
from qmlspec.conformance.machine.conditions import read_clbits, read_expression
from qmlspec.conformance.machine.errors import CircuitError
from qmlspec.conformance.machine.folding import gather, repeat
from qmlspec.conformance.machine.gates import Angle, Gate
from qmlspec.conformance.machine.program import (
    Block,
    Call,
    Choice,
    Jump,
    Loop,
    Measure,
    Operation,
    Program,
    Reset,
    Store,
)


def read_program(circuit: Any) -> Program:
    """Each node may refer to earlier ones by index, and the last is the circuit's body."""
    match circuit:
        case {"qubits": int(qubits), "registers": [*registers], "nodes": [_, *_] as nodes}:
            limits.require(qubits, limits.QUBITS, "qubits")
        case _:
            raise CircuitError("a circuit needs `qubits`, `registers` and `nodes`")
    if qubits < 1 or not all(type(size) is int and size >= 0 for size in registers):
        raise CircuitError("a circuit needs at least one qubit, and whole sizes of registers")
    limits.require(sum(registers), limits.CLBITS, "classical bits")
    if not sum(registers):
        raise CircuitError("the circuit has no classical bits, so it can give no outcome")
    reader = _Reader()
    for node in nodes:
        try:
            reader.found.append(reader.read(node))
        except (TypeError, ValueError, OverflowError) as error:
            raise CircuitError(f"{error}, in {node!r:.80}") from None
    body = reader.found[-1]
    if not isinstance(body, Block):
        raise CircuitError("the last node must be a block")
    if max(body.qubits, default=0) >= qubits:
        raise CircuitError(f"the circuit has {qubits} qubits, and uses qubit {max(body.qubits)}")
    if body.jumps:
        raise CircuitError("the circuit has a break or a continue outside any loop")
    matrices = sum(len(op.matrix) for op in reader.found if isinstance(op, Gate))
    return Program(
        qubits, tuple(registers), body, 500 * len(nodes) + 50 * reader.written + matrices
    )


class _Reader:
    def __init__(self) -> None:
        self.found: list[Operation] = []
        self.written = 0

    def read(self, node: Any) -> Operation:
        match node:
            case ["gate", str(name), qubits, angles]:
                return _gate(name, _qubits(qubits), tuple(map(_angle, angles)))
            case ["unitary", qubits, entries]:
                return _unitary(_qubits(qubits), np.array(entries, float).view(complex))
            case ["block", indices]:
                return gather(self.earlier(indices))
            case ["call", index, qubits, controls, int(power) | float(power)]:
                return _call(self.block(index), _qubits(qubits), tuple(controls), power)
            case ["measure", qubit, clbit]:
                return Measure(_qubits([qubit])[0], read_clbits([clbit])[0])
            case ["reset", qubit]:
                return Reset(_qubits([qubit])[0])
            case ["store", clbits, value]:
                return Store(read_clbits(clbits), read_expression(value))
            case ["if", cases]:
                return Choice(tuple((read_expression(c), self.block(i)) for c, i in cases))
            case ["while", condition, index]:
                return Loop((self.block(index),), None, read_expression(condition))
            case ["for", indices, int(times)] if times >= 0:
                bodies = tuple(map(self.block, indices))
                if not all(body.unitary for body in bodies):
                    return Loop(bodies, times)
                self.count(sum(len(body.gates) for body in bodies))
                return repeat(gather([g for body in bodies for g in body.gates]).gates, times)
            case ["break" | "continue" as kind]:
                return Jump(kind)
        raise ValueError("the machine has no such operation")

    def count(self, operations: int) -> None:
        self.written += operations
        limits.require(self.written, limits.WRITTEN_OPERATIONS, "operations written out")

    def earlier(self, indices: Any) -> list[Operation]:
        self.count(len(indices))
        if not all(type(index) is int and 0 <= index < len(self.found) for index in indices):
            raise ValueError("a node can refer only to earlier nodes")
        return [self.found[index] for index in indices]

    def block(self, index: Any) -> Block:
        [found] = self.earlier([index])
        if not isinstance(found, Block):
            raise ValueError(f"node {index} is not a block")
        return found


def _qubits(indices: Any) -> tuple[int, ...]:
    if not all(type(index) is int and 0 <= index < limits.QUBITS for index in indices):
        raise ValueError(f"qubits are numbered from 0 to at most {limits.QUBITS - 1}")
    if len(set(indices)) < len(indices):
        raise ValueError("an operation has the same qubit twice")
    return tuple(indices)


def _angle(sent: Any) -> Angle:
    match sent:
        case str():
            raise CircuitError(f"the angle {sent:.80} is not linear in the secrets")
        case [constant, terms]:
            # Rounding beside a huge constant would make a step of a secret, at no cost in queries.
            reduced = math.remainder(_number(constant), 4 * math.pi)
            return Angle(reduced, tuple((str(name), _number(c)) for name, c in terms))
    return Angle(_number(sent))


def _number(sent: Any) -> float:
    if not isinstance(sent, int | float) or not abs(sent) <= 1e15:
        raise ValueError("an angle must be a real number of size at most 1e15")
    return float(sent)


def _gate(name: str, qubits: tuple[int, ...], angles: tuple[Angle, ...]) -> Gate:
    if name not in STANDARD:
        raise CircuitError(f"the operation {name!r:.60} is not a standard gate, nor made of them")
    wanted = STANDARD[name].num_qubits, len(STANDARD[name].params)
    if (len(qubits), len(angles)) != wanted:
        raise ValueError("{} takes {} qubit(s) and {} angle(s)".format(name, *wanted))
    return Gate(name, qubits, angles)


def _unitary(qubits: tuple[int, ...], entries: Any) -> Gate:
    limits.require(len(qubits), limits.MATRIX_QUBITS, "qubits in one matrix")
    matrix = np.asarray(entries, complex).reshape(2 ** len(qubits), 2 ** len(qubits))
    if not Operator(matrix).is_unitary(atol=1e-6):
        raise ValueError("the matrix is not unitary")
    if not qubits:
        return Gate("global_phase", (), (Angle(float(np.angle(matrix[0, 0]))),))
    left, _, right = np.linalg.svd(matrix)  # the nearest unitary, lest a power blow up its error
    return Gate("unitary", qubits, matrix=(left @ right).tobytes())


def _call(block: Block, qubits: tuple[int, ...], controls: tuple[int, ...], power: float) -> Call:
    width = len(qubits) - len(controls)
    if not block.unitary:
        raise ValueError("only gates can be controlled, inverted or raised to a power")
    if max(block.qubits, default=-1) >= width or not set(controls) <= {0, 1}:
        raise ValueError("the qubits do not fit the block and its controls")
    if power != math.floor(power):
        if block.secrets:
            raise CircuitError(f"the power {power} of an oracle is not linear in its secrets")
        limits.require(width, limits.MATRIX_QUBITS, "qubits in one matrix")
        limits.require(ideal.seconds(block, 2 * width), limits.SECONDS, "seconds of work")
        root = ideal.matrix(block, width, {}).power(power)
        block, power = Block([_unitary(tuple(range(width)), root.data)]), 1
    return Call(block, qubits, tuple(map(int, controls)), int(power))
