"""Pairs of vectors."""

from typing import Any

from qmlspec.conformance.inputs.generator import Edges, builds
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec import distance_estimation as spec
from qmlspec.spec.case import Case
from qmlspec.spec.operations import Operation

PAIRS: Edges = [
    ([1], [2]),
    ([1], [-1]),
    ([1, 0], [0, 1]),
    ([1, 0], [-0.6, 0.8]),
    ([1, 0], [5, 0]),
    ([1, 0], [1, 0]),
    ([1, 0], [-1, 0]),
    ([0, 0], [1, 2]),
    ([1, 2], [0, 0]),
    ([0, 0], [0, 0]),
    ([1], [1.01]),
    ([1], [1.00015]),
    ([1000], [999.85]),
    ([0.001], [0.001005]),
    ([1, 2, 3], [3, 2, -1]),
    ([1000, 0], [0, 0.001]),
    ([0.001, 0], [0, -0.001]),
]


@builds(spec.inner_product, PAIRS, corpus="104f63688122")
@builds(spec.squared_distance, PAIRS, corpus="a55be4590af5")
@builds(spec.squared_distance_relative, PAIRS, corpus="7bef63e2237d")
def pair(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    return recipe.case(operation, *workload.pair(recipe))
