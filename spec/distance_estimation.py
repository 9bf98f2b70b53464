"""Inner products and squared distances of two vectors."""

from typing import Annotated, Any

import numpy as np

from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case
from qmlspec.spec.cost import cost_floor, cost_in_precision
from qmlspec.spec.domain import ordinary_norms, vector_norms
from qmlspec.spec.invariance import invariant, rotation
from qmlspec.spec.operations import operation
from qmlspec.spec.oracles import STATE
from qmlspec.spec.outcomes import Within
from qmlspec.spec.parts import Part
from qmlspec.spec.sources import DERIVED, QMEANS

CHAPTER = 5


class VectorPair(Case):
    """Two vectors of one dimension."""

    v: Annotated[Array, Part("d")]
    c: Annotated[Array, Part("d")]
    epsilon: float


PAIR: dict[str, Any] = {
    "returns": {"estimate": Part()},
    "norms": vector_norms,
    "oracles": {"v": STATE, "c": STATE},
}


def squared_norms(case: VectorPair) -> float:
    """Z = ‖v‖² + ‖c‖², the normalisation of the distance circuit."""
    return float(np.sum(vector_norms(case) ** 2))


@operation(
    takes=VectorPair, **PAIR, precisions={"epsilon": squared_norms}, requirements=[ordinary_norms]
)
def inner_product(v: Array, c: Array) -> float:
    """v · c."""
    return float(np.sum(v * c))


@operation(
    takes=VectorPair, **PAIR, precisions={"epsilon": squared_norms}, requirements=[ordinary_norms]
)
def squared_distance(v: Array, c: Array) -> float:
    """‖v − c‖²."""
    return float(np.sum((v - c) ** 2))


@inner_product.claim(QMEANS, metric=True)
@squared_distance.claim(QMEANS, metric=True)
def additive_error(case: VectorPair, estimate: Array, exact: Array) -> Within:
    """|estimate − exact value| ≤ ε, except with probability Δ."""
    return Within(abs(estimate - exact), case.epsilon, case.scale("epsilon"))


def distinguishable(case: VectorPair) -> bool:
    """‖v − c‖² ≥ 1e-8 (‖v‖² + ‖c‖²) > 0."""
    return bool(case.exact >= 1e-8 * squared_norms(case) > 0)


@operation(
    takes=VectorPair,
    **PAIR,
    precisions={"epsilon": 1},
    requirements=[ordinary_norms, distinguishable],
)
def squared_distance_relative(v: Array, c: Array) -> float:
    """‖v − c‖²."""
    return float(squared_distance.exact(v, c))


@squared_distance_relative.claim(DERIVED, metric=True)
def relative_error(case: VectorPair, estimate: Array, exact: Array) -> Within:
    """|estimate − ‖v − c‖²| ≤ ε‖v − c‖², except with probability Δ."""
    return Within(abs(estimate - exact), case.epsilon * case.exact, max(1.0, case.exact))


for additive in (inner_product, squared_distance):
    cost_in_precision(additive, exponent=1)
    cost_floor(additive)
    invariant(additive, rotation)
    additive.agreement()
cost_floor(squared_distance_relative)
squared_distance_relative.agreement()
