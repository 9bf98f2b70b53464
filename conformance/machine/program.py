"""A circuit as the machine holds it: blocks of operations, which share their parts."""

import functools
import hashlib
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeAlias, TypeVar, cast

from qmlspec.conformance.machine import limits
from qmlspec.conformance.machine.conditions import Expression
from qmlspec.conformance.machine.gates import Gate, Secrets

P = ParamSpec("P")
T = TypeVar("T")


class Call(NamedTuple):
    """A whole power of a unitary block, applied where the first qubits read `controls`."""

    block: "Block"
    qubits: tuple[int, ...]
    controls: tuple[int, ...] = ()
    power: int = 1

    @property
    def targets(self) -> tuple[int, ...]:
        """Where the block's qubits lie."""
        return self.qubits[len(self.controls) :]


class Measure(NamedTuple):
    qubit: int
    clbit: int


class Reset(NamedTuple):
    qubit: int


class Store(NamedTuple):
    """Writes a value into classical bits, the lowest first."""

    clbits: tuple[int, ...]
    value: Expression


class Choice(NamedTuple):
    """Runs the first block whose condition holds."""

    cases: tuple[tuple[Expression, "Block"], ...]


class Loop(NamedTuple):
    """Runs each body in turn, `times` over or without end, while the condition holds."""

    bodies: tuple["Block", ...]
    times: int | None
    condition: Expression = 1


class Jump(NamedTuple):
    kind: str  # "break" or "continue"


Unitary: TypeAlias = Gate | Call
Operation: TypeAlias = "Unitary | Block | Measure | Reset | Store | Choice | Loop | Jump"


class Block:
    """Operations in order. Only a `Call` renumbers qubits: any other block uses its parent's."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        self.operations = tuple(operations)
        self.digest = hashlib.blake2b(repr(self.operations).encode(), digest_size=16).hexdigest()
        self.unitary = all(isinstance(op, Gate | Call) for op in self.operations)
        self.memo: dict[Hashable, Any] = {}
        self.qubits: set[int] = set()
        self.size, self.depth, self.jumps = 0, 0, False
        secrets: set[str] = set()
        for op in self.operations:
            self.size += 1
            if isinstance(op, Gate):
                secrets.update(name for angle in op.angles for name, _ in angle.terms)
            if isinstance(op, Gate | Call):
                self.qubits.update(op.qubits)
            elif isinstance(op, Measure | Reset):
                self.qubits.add(op.qubit)
            self.jumps |= isinstance(op, Jump)
            for inner, times in _inner_blocks(op):
                secrets.update(inner.secrets)
                self.qubits |= set() if isinstance(op, Call) else inner.qubits
                self.size += max(inner.size, 1) * times
                self.depth = max(self.depth, inner.depth + 1)
                self.jumps |= inner.jumps and not isinstance(op, Loop)
        self.secrets: tuple[str, ...] = tuple(sorted(secrets))
        limits.require(self.size, limits.UNROLLED_OPERATIONS, "operations when unrolled")
        limits.require(self.depth, limits.NESTING, "levels of nesting")

    def __repr__(self) -> str:
        return self.digest

    @property
    def gates(self) -> tuple[Unitary, ...]:
        """The operations of a unitary block."""
        return cast(tuple[Unitary, ...], self.operations)

    def key(self, secrets: Secrets) -> Hashable:
        """Equal for blocks that do the same under their secrets."""
        return self.digest, tuple(secrets[name] for name in self.secrets)


class Program(NamedTuple):
    """A whole circuit. The registers hold the first classical bits; any others are scratch."""

    qubits: int
    registers: tuple[int, ...]
    body: Block
    nbytes: int  # about how much memory it holds


def per_block(function: Callable[Concatenate[Block, P], T]) -> Callable[Concatenate[Block, P], T]:
    """Remember a function's values in the block, so that they last as long as it does."""

    @functools.wraps(function)
    def remembering(block: Block, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        key = (function, arguments, *keywords.items())
        if key not in block.memo:
            block.memo[key] = function(block, *arguments, **keywords)
        return cast(T, block.memo[key])

    return remembering


def _inner_blocks(op: Operation) -> list[tuple[Block, int]]:
    """The blocks in an operation, and how often each is written out by unrolling it."""
    match op:
        case Call():
            return [(op.block, abs(op.power))]
        case Block():
            return [(op, 1)]
        case Choice():
            return [(block, 1) for _, block in op.cases]
        case Loop():
            return [(block, op.times or 1) for block in op.bodies]
    return []
