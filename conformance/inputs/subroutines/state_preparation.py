"""Vectors and matrices to load."""

from typing import Any

from qmlspec.conformance.inputs.generator import Edges, builds
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec import state_preparation as spec
from qmlspec.spec.case import Case
from qmlspec.spec.operations import Operation

VECTORS: Edges = [
    ([1, 0],),
    ([-1, 0],),
    ([0, -1],),
    ([1],),
    ([-1],),
    ([0.6, -0.8],),
    ([-0.6, -0.8],),
    ([0, 0, -1],),
    ([0.5, -0.5, -0.5, 0.5],),
    ([0, 0, 0, -1],),
]
PREPARE_STATE_EDGES: Edges = [*VECTORS, ([3, -4],), ([1, 2, 3],), ([1, -1e-5],), ([0.001, 0],)]
PREPARE_MATRIX_STATE_EDGES: Edges = [
    ([[1, 0], [0, 2]],),
    ([[-1]],),
    ([[0, 0], [3, -4]],),
    ([[1, 2, -3]],),
]


@builds(spec.prepare_state, PREPARE_STATE_EDGES, corpus="fa05488b21b9")
def vector(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    return recipe.case(operation, workload.vector(recipe))


@builds(spec.prepare_matrix_state, PREPARE_MATRIX_STATE_EDGES, corpus="707b0ca99b81")
def rows(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    V = workload.clusters(recipe).V
    return recipe.case(
        operation, V if "norm" in recipe.limits else V * recipe.between("gain", 0.01, 100)
    )
