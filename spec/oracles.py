"""The forms in which an argument can be sealed: as a circuit to run, in place of numbers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from qmlspec.spec.case import Case
from qmlspec.spec.outcomes import length

Turn: TypeAlias = Callable[[float], Any]
"""From an angle to another value, whose oracle turns no state further than that from this one's."""
WIRINGS = range(64)
"""The ways in which an oracle of one width is scrambled. The first is the plainest."""
LARGEST_STATE = 64


@dataclass(frozen=True, eq=False)
class Sealing:
    """One kind of oracle."""

    description: str
    widths: tuple[int, ...]
    """The numbers of qubits to try. There are none where the data settles it."""
    turns: Callable[[Case, str], Iterator[Turn]]
    """From a case and an argument's name, some ways to move that argument."""


def _probability_turns(case: Case, name: str) -> Iterator[Turn]:
    theta = math.asin(math.sqrt(case.data[name]))
    yield lambda angle: math.sin(min(theta + angle, math.pi / 2)) ** 2
    yield lambda angle: math.sin(max(theta - angle, 0)) ** 2


def _phase_turns(case: Case, name: str) -> Iterator[Turn]:
    yield lambda angle: (case.data[name] + angle / math.tau) % 1 % 1
    yield lambda angle: (case.data[name] - angle / math.tau) % 1 % 1


def _state_turns(case: Case, name: str) -> Iterator[Turn]:
    """Towards and away from the other states, the largest and least entries, and anywhere."""
    x = case.data[name]
    others = [v for other, v in case.data.items() if other != name and np.shape(v) == x.shape]
    axes = np.eye(len(x))[[abs(x).argmax(), abs(x).argmin()]]
    for towards in (*others, *axes, case.rng().normal(size=len(x))) if x.any() else ():
        across = towards - (towards @ x) / (x @ x) * x
        if length(across) > 1e-6 * length(towards):
            across -= (across @ x) / (x @ x) * x
            for side in across * length(x) / length(across) * [[1], [-1]]:
                yield lambda angle, side=side: math.cos(angle) * x + math.sin(angle) * side  # type: ignore[misc]


PROBABILITY = Sealing(
    "prepares a state whose `.objective` qubits all read 1 with that probability",
    (1, 2, 2, 3, 3, 4),
    _probability_turns,
)
PHASE = Sealing(
    "is a unitary with that eigenphase, whose eigenvector `.eigenstate` prepares",
    (1, 2, 3),
    _phase_turns,
)
STATE = Sealing(
    "prepares the vector over its `.norm`, padded with zeros from its `.dimension`",
    (),
    _state_turns,
)


def states(case: Case) -> list[Any]:
    """The arguments that are sealed as states."""
    return [case.data[name] for name, kind in case.operation.oracles.items() if kind is STATE]


def width(entries: int) -> int:
    """The qubits that hold a state."""
    return max(1, (entries - 1).bit_length())


def few_entries(case: Case) -> bool:
    """A sealed state has at most 64 entries."""
    return all(len(state) <= LARGEST_STATE for state in states(case))
