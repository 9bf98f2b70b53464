"""Inputs that are hard to tell from a given one, and yet need another answer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qmlspec.spec.case import Case
from qmlspec.spec.oracles import Turn

FIRST_ANGLE, HALVINGS = 1e-6, 6


@dataclass(frozen=True)
class Way:
    """One direction in which a sealed argument of the case can move."""

    case: Case
    name: str
    turn: Turn

    def neighbour(self, bounds: float) -> tuple[Case, float] | None:
        """About the nearest input on this way whose exact answer is over so many bounds away,
        as seen from both, and the angle to it."""
        low, high = 0.0, FIRST_ANGLE
        while self._apart(high) <= bounds:
            if high == math.pi:
                return None
            low, high = high, min(4 * high, math.pi)
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if self._apart(middle) <= bounds else (low, middle)
        return self._at(high), high

    def _at(self, angle: float) -> Case:
        return self.case.but(**{self.name: self.turn(angle)})

    def _apart(self, angle: float) -> float:
        moved = self._at(angle)
        return min(_bounds_to(self.case, moved), _bounds_to(moved, self.case))


def ways(case: Case) -> Iterator[Way]:
    """Those of every argument that can be sealed."""
    for name, sealing in case.operation.oracles.items():
        yield from (Way(case, name, turn) for turn in sealing.turns(case, name))


def _bounds_to(case: Case, other: Case) -> float:
    several = isinstance(other.exact, tuple)
    answer = tuple(np.array([p]) for p in other.exact) if several else np.array([other.exact])
    judged = (metric(case, answer, case.exact) for metric in case.operation.metrics)
    return max((float(each.ratio[0]) for each in judged if each), default=0.0)
