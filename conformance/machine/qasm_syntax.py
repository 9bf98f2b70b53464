"""Parsing OpenQASM 3 with the reference grammar."""

from typing import Any

from antlr4 import BailErrorStrategy, CommonTokenStream, InputStream, PredictionMode
from openqasm3 import parser as reference

from qmlspec.conformance.machine import limits
from qmlspec.conformance.machine.errors import CircuitError

_SHORT = 10_000  # characters that the slow mode parses in a few seconds


def parse(text: str) -> Any:
    """The statements of a program.

    ANTLR's SLL mode is ten times as fast as the full one, which `openqasm3.parse` uses. It may
    reject what the full mode accepts, so a short text gets a second try.
    """
    limits.require(len(text), limits.CHARACTERS, "characters")
    for mode in (PredictionMode.SLL, PredictionMode.LL)[: 1 + (len(text) <= _SHORT)]:
        try:
            return _statements(text, mode)
        except Exception as error:  # the parser raises several kinds, some of them by accident
            token = getattr(error.args[0], "offendingToken", None) if error.args else None
            reason = f"line {token.line}: unexpected {token.text!r:.40}" if token else str(error)
    raise CircuitError(f"the text is not OpenQASM 3: {reason:.200}")


def _statements(text: str, mode: Any) -> Any:
    module: Any = reference
    lexer = module.qasm3Lexer(InputStream(text))
    lexer.removeErrorListeners()
    lexer.addErrorListener(_Strict())
    parser = module.qasm3Parser(CommonTokenStream(lexer))
    parser.removeErrorListeners()
    # The Python runtime has no setters for these two.
    parser._errHandler, parser._interp.predictionMode = BailErrorStrategy(), mode
    tree = parser.program()
    return module.QASMNodeVisitor().visitProgram(tree).statements if tree.stop else []


class _Strict:
    """Left to itself, the lexer skips a character that it does not know."""

    def syntaxError(self, _lexer: Any, _symbol: Any, line: int, _column: int, *rest: Any) -> None:
        raise ValueError(f"line {line}: {rest[0]}")
