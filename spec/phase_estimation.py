"""Phase estimation. Phases live on a circle of circumference 1."""

import math
from typing import Annotated

from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case
from qmlspec.spec.cost import cost_floor, cost_in_precision, prolate_width
from qmlspec.spec.operations import operation
from qmlspec.spec.oracles import PHASE
from qmlspec.spec.outcomes import Within
from qmlspec.spec.parts import Part
from qmlspec.spec.sources import NOTES

CHAPTER = 4


class Phase(Case):
    """A phase, in turns."""

    phi: Annotated[float, Part()]
    epsilon: float


def one_turn(case: Phase) -> bool:
    """0 ≤ phi < 1."""
    return bool(0 <= case.phi < 1)


@operation(
    takes=Phase,
    returns={"estimate": Part(period=1)},
    precisions={"epsilon": 1},
    optimum=lambda failure: prolate_width(failure) / math.pi,
    oracles={"phi": PHASE},
    requirements=[one_turn],
)
def phase(phi: float) -> float:
    """The phi of an eigenvalue exp(2πi·phi)."""
    return phi


@phase.claim(NOTES, metric=True)
def circular_error(case: Phase, estimate: Array, exact: Array) -> Within:
    """The estimate is within ε of phi, measured round the circle, except with probability Δ."""
    return Within(abs((estimate - exact + 0.5) % 1 - 0.5), case.epsilon)


cost_in_precision(phase, exponent=1)
cost_floor(phase)
phase.agreement()
