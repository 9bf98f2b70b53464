"""Matrices, and systems of equations."""

from typing import Any

import numpy as np

from qmlspec.conformance.inputs import shapes
from qmlspec.conformance.inputs.generator import Edges, builds
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec import linear_algebra as spec
from qmlspec.spec.case import Case
from qmlspec.spec.operations import Operation

SQUARE: list[list[list[float]]] = [
    [[2, 0], [0, 1]],
    [[4]],
    [[2, 1], [1, 2]],
    [[0.5, 0], [0, 0.5]],
    [[1, 0], [0, 0.001]],
]
SYSTEMS: Edges = [
    *((A, [1, -2][: len(A)]) for A in SQUARE),
    ([[-2]], [1]),
    ([[1, 2], [0, 1]], [1, 1]),
    ([[0, 1], [-1, 0]], [1, 2]),
    ([[1, 2], [2, 1]], [1, 0]),
]
SINGULAR_VALUES_EDGES: Edges = [
    *((A,) for A in SQUARE),
    ([[-1]],),
    ([[0, 0], [0, 0]],),
    ([[1, 1], [1, 1]],),
    ([[1, 2], [0, 1]],),
    ([[3, 4]],),
    ([[3], [4]],),
]
MULTIPLY_EDGES: Edges = [
    *SYSTEMS,
    ([[1, 2, 3]], [1, 0, -1]),
    ([[1], [-2]], [3]),
    ([[1, 0], [0, 0]], [0.002, 1]),
]
LOG_DETERMINANT_EDGES: Edges = [
    *((S,) for S in SQUARE),
    ([[1, 0], [0, 0.5]],),
    ([[1]],),
    ([[0.001]],),
]


@builds(spec.singular_values, SINGULAR_VALUES_EDGES, corpus="90cb4e6f6f96")
def matrix(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    return recipe.case(operation, workload.matrix(recipe, square=False))


@builds(spec.multiply, MULTIPLY_EDGES, corpus="1d87487d7d38")
@builds(spec.solve, SYSTEMS, corpus="bf5240b022a5")
def system(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    square = operation.takes["A"].square
    A = workload.matrix(recipe, square=square)
    x = shapes.direction(recipe, A.shape[1], "x")
    if (aligned := recipe.pick("aligned", (None, None, None, 0, -1, -1))) is not None:
        # Along an extreme singular vector the answer is smallest against the matrix's error.
        left, _, right = np.linalg.svd(A, full_matrices=False)
        x = (left.T if square else right)[aligned] + x * recipe.between("misalignment", 1e-4, 0.1)
    return recipe.case(operation, A, shapes.with_norm(x, recipe.norm("x norm")))


@builds(spec.log_determinant, LOG_DETERMINANT_EDGES, corpus="c4c845f0f790")
def covariance(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    basis, values, _ = np.linalg.svd(workload.matrix(recipe, square=True))
    return recipe.case(operation, shapes.symmetric(basis, values))
