"""Rows of counts and of bits, and mixtures for them."""

import math
from typing import Any

import numpy as np

from qmlspec.conformance.inputs import starts
from qmlspec.conformance.inputs.generator import Edges, builds
from qmlspec.conformance.inputs.real import Real
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.inputs.synthetic import cluster_sizes
from qmlspec.conformance.inputs.workload import Labelled, Workload
from qmlspec.spec import families as spec
from qmlspec.spec.case import Case
from qmlspec.spec.kmeans import cluster_means
from qmlspec.spec.operations import Operation
from qmlspec.spec.outcomes import length

POISSON_EM_STEP_EDGES: Edges = [
    ([[0], [1], [5]], [0.25, 0.75], [[1], [4]]),
    ([[0, 1], [0, 3]], [1, 0], [[1, 1], [2, 2]]),
]
BERNOULLI_EM_STEP_EDGES: Edges = [
    ([[0], [1], [1]], [0.25, 0.75], [[0.2], [0.7]]),
    ([[0, 1], [0, 1]], [1, 0], [[0.5, 0.5], [0.1, 0.9]]),
]


@builds(spec.poisson_em_step, POISSON_EM_STEP_EDGES, corpus="887f8a48bdce")
@builds(spec.bernoulli_em_step, BERNOULLI_EM_STEP_EDGES, corpus="d337d88e497f")
def counts(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    bits = "probabilities" in operation.takes
    real = isinstance(workload, Real)
    V, labels, count = (
        _quantised(recipe, workload, bits=bits) if real else _drawn(recipe, bits=bits)
    )
    guess = recipe.rng.uniform(0.05, 0.95, (count, V.shape[1])) * (1 if bits else V.max() + 1)
    trust = recipe.pick("trust", (0, 0.5, 0.9, 1 - 1e-9))
    means = trust * cluster_means(V, labels, guess) + (1 - trust) * guess
    return recipe.case(operation, V, starts.weights(recipe, count), means)


def _drawn(recipe: Recipe, *, bits: bool) -> Labelled:
    rng, (rows, dimension, count) = recipe.rng, cluster_sizes(recipe, recipe.work / 4)
    labels = rng.integers(count, size=rows)
    means = rng.random((count, dimension))[labels] ** recipe.pick("sparsity", (1, 1, 4))
    if bits:
        return Labelled(1.0 * (rng.random(means.shape) < means), labels, count)
    V = rng.poisson(means * recipe.between("rate", 1, 10) / dimension**0.5).astype(float)
    return Labelled(np.floor(V / np.maximum(length(V) / 10, 1)[:, None]), labels, count)


def _quantised(recipe: Recipe, table: Workload, *, bits: bool) -> Labelled:
    V, labels, clusters = table.clusters(recipe)
    levels = 1 if bits else int(10 / math.sqrt(V.shape[1]))
    edges = np.quantile(V, np.arange(1, levels + 1) / (levels + 1), axis=0)
    return Labelled(np.sum(edges[:, None] < V, axis=0).astype(float), labels, clusters)
