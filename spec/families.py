"""EM for other exponential families: a softmax of the exponents, then a weighted mean."""

from typing import Annotated

import numpy as np

from qmlspec.spec import mixtures
from qmlspec.spec.arrays import Array
from qmlspec.spec.domain import near_centres, normalised_rows, row_norms
from qmlspec.spec.mixtures import EM_PRECISIONS, WEIGHTS, Model, Step, log_weights, valid_weights
from qmlspec.spec.operations import operation
from qmlspec.spec.outcomes import STRUCTURE, Within
from qmlspec.spec.parts import Part
from qmlspec.spec.soft_maximum import off_simplex, softmax
from qmlspec.spec.sources import CONTRACT, DERIVED

CHAPTER = 11


class Counts(Step):
    """Rows of counts, and a mixture of Poisson laws."""

    rates: Annotated[Array, Part("kd")]


class Bits(Step):
    """Rows of bits, and a mixture of Bernoulli laws."""

    probabilities: Annotated[Array, Part("kd")]


def _step(V: Array, weights: Array, exponents: Array) -> Model:
    return mixtures.weighted_means(V, softmax.exact(log_weights(weights) + exponents))[:2]


def counts(case: Counts) -> bool:
    """V holds counts, and the rates are positive."""
    return bool(np.all(case.V >= 0) and np.all(case.V % 1 == 0) and np.all(case.rates > 0))


@operation(
    takes=Counts,
    returns={"weights": WEIGHTS, "rates": Part("kd")},
    precisions=EM_PRECISIONS,
    norms=row_norms,
    requirements=[normalised_rows, valid_weights, counts, near_centres],
)
def poisson_em_step(V: Array, weights: Array, rates: Array) -> Model:
    """One step for independent Poisson counts: ln p(v) = Σ v ln λ − λ − ln v!."""
    return _step(V, weights, V @ np.log(rates).T - rates.sum(axis=1))


@poisson_em_step.always(CONTRACT)
def valid_rates(case: Counts, model: Model, exact: Model) -> Within:
    """The weights are on the simplex and the rates non-negative, to within 1e-6."""
    return Within(np.maximum(off_simplex(model[0]), -model[1].min(axis=(1, 2))), STRUCTURE)


def bits(case: Bits) -> bool:
    """V holds zeros and ones, and the probabilities lie strictly between them."""
    return bool(np.all(np.isin(case.V, (0, 1))) and np.all(abs(case.probabilities - 0.5) < 0.5))


@operation(
    takes=Bits,
    returns={"weights": WEIGHTS, "probabilities": Part("kd")},
    precisions=EM_PRECISIONS,
    norms=row_norms,
    requirements=[normalised_rows, valid_weights, bits],
)
def bernoulli_em_step(V: Array, weights: Array, probabilities: Array) -> Model:
    """One step for independent bits: ln p(v) = Σ v ln p + (1 − v) ln(1 − p)."""
    return _step(V, weights, V @ np.log(probabilities).T + (1 - V) @ np.log1p(-probabilities).T)


@bernoulli_em_step.always(CONTRACT)
def valid_probabilities(case: Bits, model: Model, exact: Model) -> Within:
    """The weights are on the simplex and the probabilities in [0, 1], to within 1e-6."""
    outside = abs(model[1] - 0.5).max(axis=(1, 2)) - 0.5
    return Within(np.maximum(off_simplex(model[0]), outside), STRUCTURE)


for family in (poisson_em_step, bernoulli_em_step):
    family.claim(DERIVED, metric=True)(mixtures.weights)
    family.claim(DERIVED, metric=True)(mixtures.means)
    family.joint()
    family.agreement()
