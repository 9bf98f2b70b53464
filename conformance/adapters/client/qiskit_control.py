"""Qiskit's classical control, in the wire's structured form."""

from __future__ import annotations

from typing import Any, Callable, Sequence

from qiskit.circuit import (
    CASE_DEFAULT,
    BreakLoopOp,
    ClassicalRegister,
    Clbit,
    ContinueLoopOp,
    ControlFlowOp,
    Store,
)
from qiskit.circuit.classical import expr, types

from .nodes import Nodes, any_of

CONTROL_FLOW = (ControlFlowOp, BreakLoopOp, ContinueLoopOp, Store)

_SYMBOLS = {
    "BIT_AND": "&",
    "BIT_OR": "|",
    "BIT_XOR": "^",
    "LOGIC_AND": "&&",
    "LOGIC_OR": "||",
    "EQUAL": "==",
    "NOT_EQUAL": "!=",
    "LESS": "<",
    "LESS_EQUAL": "<=",
    "GREATER": ">",
    "GREATER_EQUAL": ">=",
    "SHIFT_LEFT": "<<",
    "SHIFT_RIGHT": ">>",
    "ADD": "+",
    "SUB": "-",
    "MUL": "*",
}


class ControlFlow:
    """Encodes the control flow of one circuit. Its variables lie in bits after the circuit's."""

    def __init__(self, nodes: Nodes, body: Callable[..., list[int]], clbits: int) -> None:
        self.nodes, self.body, self.free = nodes, body, clbits
        self.variables: dict[Any, tuple[int, ...]] = {}

    def encode(
        self, op: Any, qubits: Sequence[int], clbits: Sequence[int], clbit_at: dict[Any, int]
    ) -> list[int]:
        """The nodes of one operation. `clbit_at` places the bits of the circuit that holds it."""
        add = self.nodes.add

        def block(circuit: Any) -> int:
            return self.nodes.block(self.body(circuit, qubits, clbits))

        def value(source: Any) -> Any:
            return self.expression(source, clbit_at)

        if op.name == "if_else":
            return [add("if", tuple(zip([value(op.condition), 1], map(block, op.blocks))))]
        if op.name == "switch_case":
            target, cases = value(op.target), []
            for labels, body in op.cases_specifier():
                tests = [1 if x is CASE_DEFAULT else ("==", target, int(x)) for x in labels]
                cases.append((any_of(tests), block(body)))
            return [add("if", tuple(cases))]
        if op.name == "while_loop":
            return [add("while", value(op.condition), block(op.blocks[0]))]
        if op.name == "for_loop":
            indices, counter, body = op.params
            if isinstance(counter, expr.Var):
                bits, rest = value(counter)[1], self.body(body, qubits, clbits)
                turns = [self.nodes.block([add("store", bits, int(i)), *rest]) for i in indices]
            elif counter is not None and counter in body.parameters:
                turns = [block(body.assign_parameters({counter: i})) for i in indices]
            else:
                return [add("for", (block(body),), len(indices))]
            return [add("for", tuple(turns), 1)]
        if op.name == "store":
            return [add("store", value(op.lvalue)[1], value(op.rvalue))]
        if op.name == "box":
            return self.body(op.blocks[0], qubits, clbits)
        return [add(op.name.replace("_loop", ""))]

    def expression(self, source: Any, clbit_at: dict[Any, int]) -> Any:
        """A condition or a value. What the machine cannot compute is sent as text."""

        def inner(part: Any) -> Any:
            return self.expression(part, clbit_at)

        if isinstance(source, tuple):
            return ("==", inner(source[0]), int(source[1]))
        if isinstance(source, Clbit):
            return ("bits", (clbit_at[source],))
        if isinstance(source, ClassicalRegister):
            return ("bits", tuple(clbit_at[bit] for bit in source))
        if not isinstance(source.type, (types.Bool, types.Uint)):
            return str(source)
        width = getattr(source.type, "width", 1)
        mask = (1 << width) - 1
        if isinstance(source, expr.Value):
            return int(source.value)
        if isinstance(source, expr.Var):
            return (
                ("bits", self.variable(source, width)) if source.standalone else inner(source.var)
            )
        if isinstance(source, expr.Cast):
            boolean = isinstance(source.type, types.Bool)
            return (
                ("!=", inner(source.operand), 0) if boolean else ("&", inner(source.operand), mask)
            )
        if isinstance(source, expr.Unary):  # a logical or a bitwise not
            return ("^", inner(source.operand), mask)
        if isinstance(source, expr.Binary) and source.op.name in _SYMBOLS:
            return ("&", (_SYMBOLS[source.op.name], inner(source.left), inner(source.right)), mask)
        if isinstance(source, expr.Index):
            target, index = inner(source.target), inner(source.index)
            if isinstance(index, int) and isinstance(target, tuple) and target[0] == "bits":
                return ("bits", (target[1][index],))  # in this form it can be stored into
            return ("&", (">>", target, index), 1)
        return str(source)

    def variable(self, variable: Any, width: int) -> tuple[int, ...]:
        """The bits that hold a variable."""
        if variable not in self.variables:
            self.variables[variable] = tuple(range(self.free, self.free + width))
            self.free += width
        return self.variables[variable]
