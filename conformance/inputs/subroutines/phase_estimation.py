"""Phases, on and off the grids of estimators."""

from typing import Any

from qmlspec.conformance.inputs.aims import FINEST_GRIDS, at_scale
from qmlspec.conformance.inputs.generator import Edges, builds
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec import phase_estimation as spec
from qmlspec.spec.case import Case
from qmlspec.spec.operations import Operation

PHASE_EDGES: Edges = [
    *((phi,) for phi in (0.3, 0, 0.5, 0.25, 0.75, 0.9, 0.999, 1e-5, 1 - 2**-53)),
    *((1 - 0.5 / M,) for M in FINEST_GRIDS),
]


@builds(spec.phase, PHASE_EDGES, corpus="c6afabddfc07")
def angle(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    grid = 2 ** recipe.pick("bits", range(1, 17))
    phi = workload.turn(recipe, grid)
    return recipe.case(operation, phi, aim=at_scale(recipe, phi, grid))
