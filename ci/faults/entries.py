"""How an implementation enters the corpus. Each is an adapter, named `ci/faults/FILE.py:NAME`."""

import inspect
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    file: str
    name: str
    operation: str
    kind: str
    description: str
    conforms: bool
    adapter: object

    @property
    def label(self):
        return f"{self.file}:{self.name}"

    @property
    def at_edge(self):
        return self.kind.startswith("edge, ")

    @property
    def address(self):
        return str(Path(__file__).resolve().parent / self.label)


ENTRIES = []
WITNESSES = defaultdict(list)
"""For each operation, lists of its positional arguments."""


def enter(file, name, operation, kind, description, conforms, implementation, **attributes):
    """Record a class or an object as it is, and a function as an adapter with one operation."""
    if inspect.isfunction(implementation):
        members = {operation: implementation, **attributes}
        implementation = type(name, (), {})()
        vars(implementation).update(members)
    entry = Entry(Path(file).name, name, operation, kind, description, conforms, implementation)
    ENTRIES.append(entry)
    return implementation


def _decorator(operation, kind, conforms, attributes):
    def declare(code):
        file = inspect.currentframe().f_back.f_code.co_filename
        return enter(
            file, code.__name__, operation, kind, code.__doc__, conforms, code, **attributes
        )

    return declare


def fault(operation, kind, **attributes):
    """Declare an implementation that breaks the contract. Its docstring says how."""
    return _decorator(operation, kind, False, attributes)


def correct(operation, kind, **attributes):
    """Declare an implementation that keeps the contract, with any `LIMITS` or `accepts`."""
    return _decorator(operation, kind, True, attributes)


def witnesses(operation, inputs):
    """Declare inputs on which the faults show, made without the harness's generators."""
    WITNESSES[operation] += inputs
