"""The Frobenius-distance classifier."""

from typing import Annotated

import numpy as np

from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case, per_case
from qmlspec.spec.domain import ordinary_norms, row_norms
from qmlspec.spec.operations import operation
from qmlspec.spec.outcomes import Within, length
from qmlspec.spec.parts import Integers, Part
from qmlspec.spec.sources import CONTRACT, DERIVED, FROBENIUS

CHAPTER = 13


class Query(Case):
    """Labelled rows, and a point to classify."""

    V: Annotated[Array, Part("nd")]
    labels: Annotated[Array, Integers("n")]
    x: Annotated[Array, Part("d")]
    epsilon: float


def frobenius_distances(V: Array, labels: Array, x: Array) -> Array:
    """Fₚ = meanₚ‖vᵢ − x‖² / 2(‖x‖² + meanₚ‖vᵢ‖²) for each class in order; ½ where all is 0."""
    members = labels == np.unique(labels)[:, None]
    apart, total = members @ length(V - x) ** 2, members @ (length(V) ** 2 + x @ x)
    return np.asarray(np.divide(apart, 2 * total, out=np.full(len(total), 0.5), where=total > 0))


@operation(
    takes=Query,
    returns={"label": Integers()},
    precisions={"epsilon": 1},
    norms=lambda case: np.append(row_norms(case), length(case.x)),
    requirements=[ordinary_norms],
)
def frobenius_label(V: Array, labels: Array, x: Array) -> int:
    """The class p of least Fₚ."""
    return int(np.unique(labels)[frobenius_distances(V, labels, x).argmin()])


@per_case
def _distances(case: Query) -> Array:
    return frobenius_distances(case.V, case.labels, case.x)


def _distance_of(case: Query, label: Array) -> Array:
    """Fₚ of each returned label. What is no label gets 2, further than any class can be."""
    named = np.asarray(label)[..., None] == np.unique(case.labels)
    return np.where(named.any(axis=-1), named @ _distances(case), 2.0)


@frobenius_label.claim(f"{FROBENIUS}; constants {DERIVED}", metric=True)
def nearly_least(case: Query, label: Array, exact: Array) -> Within:
    """The label's Fₚ = ½ − x·mₚ/(‖x‖² + meanₚ‖vᵢ‖²) is within ε of the least, except with
    probability Δ."""
    return Within(abs(_distance_of(case, label) - _distance_of(case, exact)), case.epsilon)


@frobenius_label.always(CONTRACT)
def valid_label(case: Query, label: Array, exact: Array) -> Within:
    """The result is one of the labels."""
    return Within(1.0 * ~np.isin(label, case.labels), 0.0)


frobenius_label.agreement()
