"""The expressions of OpenQASM 3: constants, angles in the secrets, and bits that a shot sets."""

import math
import operator
from collections import ChainMap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from openqasm3 import ast

from qmlspec.conformance.machine import limits
from qmlspec.conformance.machine.conditions import OPERATORS
from qmlspec.conformance.machine.gates import Angle

CONSTANTS = {"pi": math.pi, "π": math.pi, "tau": math.tau, "τ": math.tau}
CONSTANTS |= {"euler": math.e, "ℇ": math.e}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "exp", "log", "sqrt", "floor")},
    **{f"arc{name}": getattr(math, f"a{name}") for name in ("sin", "cos", "tan")},
    "ceiling": math.ceil,
    "mod": operator.mod,
}
_NOT_LINEAR = "an angle is not linear in the secrets"


class Register(NamedTuple):
    """Some qubits or some classical bits. Of bits, it is also the wire's expression for them."""

    kind: str  # "qubits" or "bits"
    indices: Sequence[int]


class Scope:
    """The names in force, and which of them have been read."""

    def __init__(self, names: ChainMap[str, Any], read: set[str]) -> None:
        self.names, self.read = names, read

    def inner(self, names: dict[str, Any]) -> "Scope":
        """A scope within this one."""
        return Scope(self.names.new_child(names), self.read)

    def declare(self, name: str, value: Any) -> None:
        if name in self.names.maps[0]:
            raise ValueError(f"{name!r} is declared twice")
        self.names[name] = value

    def value(self, node: Any) -> Any:
        """A number, an `Angle`, a `Register`, or a list in the wire's form of expressions."""
        match node:
            case ast.IntegerLiteral() | ast.FloatLiteral() | ast.BooleanLiteral():
                return node.value
            case ast.BitstringLiteral(value=number):
                return number
            case ast.Identifier(name=name):
                if name not in self.names:
                    raise ValueError(f"{name!r} is not declared")
                self.read.add(name)
                return self.names[name]
            case ast.IndexedIdentifier(name=whole, indices=[[index] | index]):
                return self._part(self.value(whole), index)
            case ast.IndexExpression(collection=whole, index=[index] | index):
                return self._part(self.value(whole), index)
            case ast.Concatenation():
                left = self.value(node.lhs)
                joined = [*left.indices, *self.indices(node.rhs, left.kind)]
                limits.require(len(joined), limits.CLBITS, "bits in one register")
                return Register(left.kind, joined)
            case ast.UnaryExpression():
                return _unary(node.op.name, self.value(node.expression))
            case ast.BinaryExpression():
                return binary(node.op.name, self.value(node.lhs), self.value(node.rhs))
            case ast.FunctionCall(name=ast.Identifier(name=name)) if name in _FUNCTIONS:
                arguments = [self.value(argument) for argument in node.arguments]
                if any(isinstance(argument, Angle) for argument in arguments):
                    raise ValueError(_NOT_LINEAR)
                return _FUNCTIONS[name](*arguments)
            case ast.Cast():
                return cast(node.type, self.value(node.argument))
        raise ValueError(f"the machine cannot compute a {type(node).__name__}")

    def whole(self, node: Any) -> int:
        """A constant integer."""
        if not isinstance(found := self.value(node), int):
            raise ValueError("a constant integer is needed")
        return found

    def indices(self, node: Any, kind: str) -> Sequence[int]:
        """The qubits or the bits that an operand names."""
        if not isinstance(found := self.value(node), Register) or found.kind != kind:
            raise ValueError(f"{kind} are needed")
        return found.indices

    def members(self, node: Any, last: int | None = None) -> Sequence[int]:
        """The integers of a set, of a range, which includes its end, or of one index."""
        if isinstance(node, ast.DiscreteSet):
            return [self.whole(value) for value in node.values]
        if not isinstance(node, ast.RangeDefinition):
            return [self.whole(node)]
        step = self.whole(node.step) if node.step else 1
        ends = [self.whole(end) if end else None for end in (node.start, node.end)]
        if last is not None:
            defaults = (0, last) if step > 0 else (last, 0)
            ends = [
                default if end is None else end + (last + 1) * (end < 0)
                for end, default in zip(ends, defaults, strict=True)
            ]
        if ends[0] is None or ends[1] is None:
            raise ValueError("a range needs both its ends")
        return range(ends[0], ends[1] + (1 if step > 0 else -1), step)

    def _part(self, whole: Any, index: Any) -> Register:
        if not isinstance(whole, Register):
            raise ValueError("only a register can be indexed")
        chosen = self.members(index, len(whole.indices) - 1)
        try:
            return Register(whole.kind, [whole.indices[place] for place in chosen])
        except IndexError:
            raise ValueError(f"an index is outside a register of {len(whole.indices)}") from None


def cast(kind: Any, value: Any) -> Any:
    """A value as a type. Sizes are ignored, and bits always read as an unsigned integer."""
    if isinstance(kind, ast.BoolType):
        return binary("!=", value, 0)
    if isinstance(kind, ast.FloatType | ast.AngleType):
        return value if isinstance(value, Angle) else float(value)
    if isinstance(value, Angle):
        raise ValueError(_NOT_LINEAR)
    return int(value) if isinstance(value, float) else value


def binary(symbol: str, left: Any, right: Any) -> Any:
    """Computed now if it can be, and otherwise left to each shot."""
    if isinstance(left, Angle) or isinstance(right, Angle):
        return _linear(symbol, left, right)
    if not isinstance(left, int | float) or not isinstance(right, int | float):
        if symbol not in OPERATORS:
            raise ValueError(f"the machine cannot apply {symbol} to measured bits")
        return [symbol, left, right]
    whole = isinstance(left, int) and isinstance(right, int)
    if symbol == "/":
        return left // right + (left % right != 0 and left * right < 0) if whole else left / right
    if symbol == "**":
        return (
            left**right
            if whole and 0 <= right <= 64 and abs(left) < 2**64
            else math.pow(left, right)
        )
    found = left % right if symbol == "%" else OPERATORS[symbol](left, right)  # type: ignore[arg-type]
    if abs(found) > 2**limits.CLBITS:
        raise ValueError("a number is too large")
    return found


def _unary(symbol: str, value: Any) -> Any:
    if symbol == "!":
        return binary("==", value, 0)
    if symbol == "-":
        return binary("*", -1, value)
    return binary("^", value, 2 ** len(value.indices) - 1 if isinstance(value, Register) else -1)


def _linear(symbol: str, left: Any, right: Any) -> Angle:
    if symbol in ("+", "-"):
        left, right = (x if isinstance(x, Angle) else Angle(float(x)) for x in (left, right))
        right = _linear("*", right, -1) if symbol == "-" else right
        terms = dict(left.terms)
        for name, coefficient in right.terms:
            terms[name] = terms.get(name, 0.0) + coefficient
        return Angle(left.constant + right.constant, tuple(terms.items()))
    if symbol == "*" and not isinstance(left, Angle):
        left, right = right, left
    if symbol not in ("*", "/") or not isinstance(right, int | float):
        raise ValueError(_NOT_LINEAR)
    factor = right if symbol == "*" else 1 / right
    return Angle(left.constant * factor, tuple((name, c * factor) for name, c in left.terms))
