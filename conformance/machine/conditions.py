"""Expressions in the classical bits: an integer, ["bits", indices] or [operator, left, right]."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from qmlspec.conformance.machine import limits

Expression: TypeAlias = int | tuple[Any, ...]

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
    "<<": lambda left, right: left << min(max(right, 0), limits.CLBITS),
    ">>": lambda left, right: left >> max(right, 0),
}


def read_clbits(indices: Any) -> tuple[int, ...]:
    """Indices of classical bits from the wire."""
    if not all(type(index) is int and index >= 0 for index in indices):
        raise ValueError("classical bits are numbered from 0")
    limits.require(max(indices, default=0) + 1, limits.CLBITS, "classical bits")
    return tuple(indices)


def read_expression(sent: Any, depth: int = 0) -> Expression:
    """An expression from the wire."""
    limits.require(depth, limits.NESTING, "levels in an expression")
    match sent:
        case int():
            return int(sent)
        case ["bits", indices]:
            return ("bits", read_clbits(indices))
        case [str(symbol), left, right] if symbol in OPERATORS:
            return (symbol, read_expression(left, depth + 1), read_expression(right, depth + 1))
    raise ValueError(f"{sent!r:.60} is not an expression in classical bits")


def evaluate(expression: Expression, bits: int) -> int:
    """Its value, where bit i of `bits` is classical bit i."""
    if isinstance(expression, int):
        return expression
    if expression[0] == "bits":
        return sum((bits >> index & 1) << place for place, index in enumerate(expression[1]))
    symbol, left, right = expression
    return int(OPERATORS[symbol](evaluate(left, bits), evaluate(right, bits)))


def bits_read(expression: Expression) -> set[int]:
    """The classical bits on which it depends."""
    if isinstance(expression, int):
        return set()
    if expression[0] == "bits":
        return set(expression[1])
    return bits_read(expression[1]) | bits_read(expression[2])
