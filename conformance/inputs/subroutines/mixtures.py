"""Rows, and Gaussian mixtures that fit them well or badly."""

from typing import Any

from qmlspec.conformance.inputs import starts
from qmlspec.conformance.inputs.generator import Edges, builds
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec import mixtures as spec
from qmlspec.spec.case import Case
from qmlspec.spec.operations import Operation

MIXTURES: Edges = [
    ([[1], [2]], [1], [[0]], [[[1]]]),
    ([[-2], [-1], [1], [3]], [0.25, 0.75], [[-1], [1]], [[[1]], [[2]]]),
    (
        [[1, 0], [0, 1], [1, 2], [-1, -1]],
        [0.5, 0.5],
        [[1, 1], [0, 0]],
        [[[2, 1], [1, 2]], [[1, 0], [0, 1]]],
    ),
    ([[-1], [1]], [1], [[0.5]], [[[1]]]),
    ([[1], [2]], [1, 0], [[1], [2]], [[[1]], [[1]]]),
    ([[-10], [10]], [0.5, 0.5], [[0], [0.0001]], [[[0.001]], [[0.001]]]),
    ([[1], [2]], [0.5, 0.5], [[1], [-3]], [[[1]], [[0.001]]]),
    ([[1]], [1], [[0]], [[[1]]]),
]


@builds(spec.responsibilities, MIXTURES, corpus="3bf47ee65af1")
@builds(spec.mean_log_likelihood, MIXTURES, corpus="15d156380738")
@builds(spec.em_step, MIXTURES, corpus="d8f55f67e226")
def mixture(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    data = workload.clusters(recipe)
    return recipe.case(operation, data.V, *starts.mixture(recipe, data))
