"""Finds the repeats in a flat list of gates: controlling or transpiling Qᵏ writes it out."""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

from qmlspec.conformance.machine.gates import Gate
from qmlspec.conformance.machine.program import Block, Call, Operation, Unitary

LONGEST_PERIOD = 4096
_PROBE = 4  # gates that must recur for a period to be tried
_TRIES = 12
_LEAST_SAVING = 6


def gather(operations: Sequence[Operation]) -> Block:
    """A block of these operations, in which each stretch of gates is a folded block."""
    parts: list[Operation] = []
    for unitary, group in groupby(operations, lambda op: isinstance(op, Gate | Call)):
        stretch = list(group)
        parts += [_fold(cast(list[Unitary], stretch))] if unitary else stretch
    if len(parts) == 1 and isinstance(parts[0], Block):
        return parts[0]
    return Block(parts)


def repeat(gates: Sequence[Unitary], times: int) -> Call:
    """The gates so many times, as a power of a block on just the qubits that they touch."""
    if len(gates) == 1 and isinstance(gates[0], Call):
        return gates[0]._replace(power=gates[0].power * times)
    qubits = sorted({qubit for gate in gates for qubit in gate.qubits})
    moved = [gate._replace(qubits=tuple(map(qubits.index, gate.qubits))) for gate in gates]
    return Call(Block(moved), tuple(qubits), power=times)


def _fold(gates: list[Unitary]) -> Block:
    # One character for each distinct gate, so that the searching is done by str.
    letters: dict[Unitary, str] = {}
    text = "".join([letters.setdefault(gate, chr(len(letters))) for gate in gates])
    folded: list[Unitary] = []
    start = 0
    while start < len(text):
        period, times = _best_repeat(text, start)
        folded.append(repeat(gates[start : start + period], times) if times > 1 else gates[start])
        start += period * times
    return Block(folded)


def _best_repeat(text: str, start: int) -> tuple[int, int]:
    """The period and count of the repeat that begins here and saves most, or (1, 1)."""
    best, saving, end = (1, 1), _LEAST_SAVING - 1, start
    probe = text[start : start + _PROBE]
    for _ in range(_TRIES):
        end = text.find(probe, end + 1, start + LONGEST_PERIOD + _PROBE)
        if end < 0:
            break
        unit, times = text[start:end], 1
        while text.startswith(unit, start + times * len(unit)):
            times += 1
        if len(unit) * (times - 1) > saving:
            best, saving = (len(unit), times), len(unit) * (times - 1)
    return best
