"""How an implementation enters the corpus. Each is an adapter, named `ci/faults/FILE.py:NAME`."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Rare:
    """An input on which a fault misses too seldom to be seen, when `failure` is 1e-9."""

    data: tuple
    epsilon: float
    rate: Callable[[], float]
    """Computes exactly how often."""


@dataclass(frozen=True)
class Entry:
    file: str
    name: str
    operation: str
    kind: str
    description: str
    conforms: bool
    adapter: object
    breaks: str = ""
    """The claim that a sealed fault breaks, without its operation's name."""
    rare: Rare | None = None

    @property
    def sealed(self):
        return getattr(self.adapter, "SEALED", False)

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


def _sealed(operation, kind, limits, attributes, **fields):
    def declare(code):
        file, conforms = code.__code__.co_filename, not fields
        members = {"SEALED": True, "LIMITS": {operation: limits}, **attributes}
        adapter = enter(
            file, code.__name__, operation, kind, code.__doc__, conforms, code, **members
        )
        ENTRIES[-1] = replace(ENTRIES[-1], **fields)
        return adapter

    return declare


def sealed_fault(operation, kind, breaks, rare=None, **limits):
    """Declare a sealed implementation that breaks the named claim, inside its `limits`."""
    return _sealed(operation, kind, limits, {}, breaks=breaks, rare=rare)


def sealed_correct(operation, kind, accepts=None, **limits):
    """Declare a sealed implementation that keeps the contract, inside its `limits`."""
    return _sealed(operation, kind, limits, {"accepts": accepts} if accepts else {})


def witnesses(operation, inputs):
    """Declare inputs on which the faults show, made without the harness's generators."""
    WITNESSES[operation] += inputs
