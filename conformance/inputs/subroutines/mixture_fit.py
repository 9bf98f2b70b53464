"""Separated clusters, and a broad mixture to start from."""

import math
from typing import Any

import numpy as np

from qmlspec.conformance.inputs import starts
from qmlspec.conformance.inputs.generator import Edges, builds
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.inputs.subroutines.mixtures import MIXTURES
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec import mixture_fit as spec
from qmlspec.spec.case import Case
from qmlspec.spec.kmeans import cluster_means
from qmlspec.spec.operations import Operation
from qmlspec.spec.outcomes import length

EM_FIT_EDGES: Edges = [
    MIXTURES[0],
    ([[-6], [-4], [3], [4], [5]], [0.5, 0.5], [[-3], [3]], [[[9]], [[9]]]),
]


@builds(spec.em_fit, EM_FIT_EDGES, corpus="bbd0d3fbd7fb")
def separated_mixture(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    V, labels, count = data = workload.separated(recipe, full_rank=True)
    means, scatters = cluster_means(V, labels, np.zeros((count, V.shape[1]))), starts.scatters(data)
    radius, least = length(V).max(), np.linalg.eigvalsh(scatters).min()
    means = means + recipe.rng.normal(size=means.shape) * math.sqrt(max(least, 0)) * recipe.between(
        "jitter", 0.3, 2
    )
    # Broad components share the rows at first, so one step is not enough.
    width = radius**2 * recipe.between("width", 0.01, 0.15)
    covariances = np.tile(np.eye(V.shape[1]) * width, (count, 1, 1))
    shares = np.bincount(labels) / len(V)
    start = recipe.rng.dirichlet(np.full(count, 20.0)), means, covariances
    return recipe.case(
        operation, V, *start, delta_theta=shares.min() / 4, delta_mu=least / radius / 4
    )
