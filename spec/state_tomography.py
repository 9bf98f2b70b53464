"""Tomography: a classical description of a real state."""

from typing import Annotated, Any

from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case
from qmlspec.spec.cost import cost_floor, cost_in_dimension, cost_in_precision
from qmlspec.spec.domain import vector_norms
from qmlspec.spec.operations import operation
from qmlspec.spec.oracles import STATE
from qmlspec.spec.outcomes import STRUCTURE, Within, length
from qmlspec.spec.parts import Part
from qmlspec.spec.sources import CONTRACT, DERIVED, NOTES

CHAPTER = 6


class State(Case):
    """A real state."""

    x: Annotated[Array, Part("d", normalise=lambda x: x / length(x))]
    delta: float


def unit_vector(case: State) -> bool:
    """x is a real unit vector."""
    return bool(abs(length(case.x) - 1) <= 1e-14)


READING: dict[str, Any] = {
    "returns": {"estimate": Part("d")},
    "oracles": {"x": STATE},
    "precisions": {"delta": 1},
    "norms": lambda case: vector_norms(case).round(12),
}


@operation(takes=State, **READING, requirements=[unit_vector])
def tomography(x: Array) -> Array:
    """The state x itself."""
    return x


@tomography.claim(f"{NOTES}; constants {DERIVED}", metric=True)
def euclidean_error(case: State, estimate: Array, exact: Array) -> Within:
    """‖estimate − x‖₂ ≤ δ, sign included, except with probability Δ."""
    return Within(length(estimate - exact), case.delta)


@tomography.always(CONTRACT)
def unit_norm(case: State, estimate: Array, exact: Array) -> Within:
    """The estimate has norm 1, to within 1e-6."""
    return Within(abs(length(estimate) - 1), STRUCTURE)


@operation(takes=State, **READING, requirements=[unit_vector])
def tomography_max(x: Array) -> Array:
    """The state x itself."""
    return x


@tomography_max.claim(f"{NOTES}; constants {DERIVED}", metric=True)
def entry_error(case: State, estimate: Array, exact: Array) -> Within:
    """‖estimate − x‖∞ ≤ δ, signs included, except with probability Δ."""
    return Within(abs(estimate - exact), case.delta)


for reader in (tomography, tomography_max):
    cost_in_precision(reader, exponent=2)
    cost_floor(reader)
    reader.agreement()
cost_in_dimension(tomography)
