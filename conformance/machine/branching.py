"""Follows a program through its measurements and classical control.

A measurement is put off until its qubit is touched or its bit is read, so those at the end of a
circuit cost no branches.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import cycle, islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from qmlspec.conformance.machine import counting, limits
from qmlspec.conformance.machine.conditions import Expression, bits_read, evaluate
from qmlspec.conformance.machine.program import (
    Block,
    Choice,
    Jump,
    Loop,
    Measure,
    Operation,
    Reset,
    Store,
)
from qmlspec.spec.arrays import Array


class Simulator(Protocol):
    """Evolves Qiskit states of one width, under one set of secrets."""

    amplitudes: int

    def start(self) -> Any:
        """|0…0⟩."""

    def seconds(self, block: Block | None) -> float:
        """About how long a unitary block takes, or any other step."""

    def evolve(self, state: Any, block: Block) -> Any:
        """The state after a unitary block."""

    def disturb(self, state: Any, qubit: int) -> Any:
        """The state that a measurement of this qubit meets."""

    def readout(self, qubit: int) -> Array | None:
        """The probability of each recorded bit (columns) for each true one, if they can differ."""

    def collapse(self, state: Any, qubit: int) -> list[tuple[float, Any]]:
        """The probability of recording 0 and the state after it, and the same for 1."""

    def reset(self, state: Any, qubit: int) -> list[tuple[float, Any]]:
        """The states that a reset may leave, with their probabilities."""


class Branch(NamedTuple):
    """One history of a shot, with what it has cost."""

    state: Any
    weight: float  # a probability, or a number of shots
    bits: int = 0
    pending: tuple[Measure, ...] = ()
    uses: Mapping[str, float] = {}
    gates: int = 0
    jump: str = ""


class Walk:
    """Runs blocks on branches. `share` divides a weight among outcomes by their probabilities."""

    def __init__(
        self, simulator: Simulator, share: Callable[[float, Array], Array], most_branches: int
    ) -> None:
        self.simulator, self.share = simulator, share
        self.most_branches = min(most_branches, limits.AMPLITUDES // simulator.amplitudes)
        self.branches, self.seconds = 1, 0.0

    def run(self, block: Block, branches: list[Branch]) -> list[Branch]:
        """The branches after a block. One that jumps skips the rest of it."""
        if block.unitary:
            return self._evolve(block, branches) if block.operations else branches
        jumped: list[Branch] = []
        for op in block.operations:
            if not branches:
                break
            self._spend(1e-5 * len(branches))
            branches = self._step(op, branches)
            jumped += [branch for branch in branches if branch.jump]
            branches = [branch for branch in branches if not branch.jump]
        return branches + jumped

    def _step(self, op: Operation, branches: list[Branch]) -> list[Branch]:
        match op:
            case Block():
                return self.run(op, branches)
            case Measure(qubit, clbit):
                return [
                    b._replace(state=self._disturb(b.state, qubit), pending=(*b.pending, op))
                    for b in self._settle(branches, [qubit], [clbit])
                ]
            case Reset(qubit):
                return [
                    part
                    for branch in self._settle(branches, [qubit], [])
                    for _, part in self._split(branch, self.simulator.reset(branch.state, qubit))
                ]
            case Store(clbits, value):
                return [
                    branch._replace(bits=_write(branch.bits, clbits, evaluate(value, branch.bits)))
                    for branch in self._settle(branches, [], {*clbits, *bits_read(value)})
                ]
            case Choice(cases):
                done: list[Branch] = []
                for condition, block in cases:
                    chosen, branches = self._test(condition, branches)
                    done += self.run(block, chosen)
                return done + branches
            case Loop():
                return self._loop(op, branches)
            case Jump(kind):
                return [branch._replace(jump=kind) for branch in branches]
        raise AssertionError(f"{op} lies outside a unitary block")

    def _evolve(self, block: Block, branches: list[Branch]) -> list[Branch]:
        branches = self._settle(branches, block.qubits, [])
        self._spend(len(branches) * self.simulator.seconds(block))
        uses, gates = counting.uses(block, False), counting.two_qubit_gates(block, 0)
        return [
            branch._replace(
                state=self.simulator.evolve(branch.state, block),
                uses=Counter(branch.uses) + Counter(uses),
                gates=branch.gates + gates,
            )
            for branch in branches
        ]

    def _disturb(self, state: Any, qubit: int) -> Any:
        disturbed = self.simulator.disturb(state, qubit)
        self._spend(0 if disturbed is state else self.simulator.seconds(None))
        return disturbed

    def _loop(self, loop: Loop, branches: list[Branch]) -> list[Branch]:
        done: list[Branch] = []
        turns = None if loop.times is None else loop.times * len(loop.bodies)
        for turn, body in enumerate(islice(cycle(loop.bodies), turns), 1):
            branches, ended = self._test(loop.condition, branches)
            done += ended
            if not branches:
                break
            limits.require(turn, limits.ITERATIONS, "turns of a loop that is not all gates")
            after = self.run(body, branches)
            done += [branch._replace(jump="") for branch in after if branch.jump == "break"]
            branches = [branch._replace(jump="") for branch in after if branch.jump != "break"]
        return done + branches

    def _test(
        self, condition: Expression, branches: list[Branch]
    ) -> tuple[list[Branch], list[Branch]]:
        """The branches in which a condition holds, and the others."""
        self._spend(1e-5 * len(branches))
        sides: tuple[list[Branch], list[Branch]] = [], []
        for branch in self._settle(branches, [], bits_read(condition)):
            sides[not evaluate(condition, branch.bits)].append(branch)
        return sides

    def _settle(
        self, branches: list[Branch], qubits: Collection[int], clbits: Collection[int]
    ) -> list[Branch]:
        """Carry out the measurements that were put off, of these qubits or into these bits."""
        settled, waiting = [], branches[::-1]
        while waiting:
            branch = waiting.pop()
            due = next((m for m in branch.pending if m.qubit in qubits or m.clbit in clbits), None)
            if due is None:
                settled.append(branch)
                continue
            pending = tuple(m for m in branch.pending if m != due)
            waiting += [
                part._replace(bits=_write(part.bits, [due.clbit], bit), pending=pending)
                for bit, part in self._split(
                    branch, self.simulator.collapse(branch.state, due.qubit)
                )
            ]
        return settled

    def _split(self, branch: Branch, parts: list[tuple[float, Any]]) -> list[tuple[int, Branch]]:
        """The parts that get some weight, each with its index."""
        weights = self.share(branch.weight, np.array([chance for chance, _ in parts])).tolist()
        found = [
            (index, branch._replace(state=parts[index][1], weight=weight))
            for index, weight in enumerate(weights)
            if weight
        ]
        self.branches += len(found) - 1
        limits.require(self.branches, self.most_branches, "branches of measurement outcomes")
        self._spend(4 * self.simulator.seconds(None))
        return found

    def _spend(self, seconds: float) -> None:
        self.seconds += seconds
        limits.require(np.ceil(self.seconds), limits.SECONDS, "seconds of work, by estimate")


def _write(bits: int, clbits: Iterable[int], value: int) -> int:
    for place, clbit in enumerate(clbits):
        bits = bits & ~(1 << clbit) | (value >> place & 1) << clbit
    return bits
