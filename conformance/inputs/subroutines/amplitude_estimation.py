"""Probabilities, on and off the grids of estimators."""

import math
from typing import Any

from qmlspec.conformance.inputs.aims import FINEST_GRIDS, at_scale
from qmlspec.conformance.inputs.generator import Edges, builds
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec import amplitude_estimation as spec
from qmlspec.spec.case import Case
from qmlspec.spec.operations import Operation

AMPLITUDES: Edges = [(a,) for a in (0.3, 0, 1, 0.5, 0.25, 0.75, 0.9, 1e-12, 1e-3, 1 - 1e-12)]
AMPLITUDE_EDGES: Edges = [*AMPLITUDES, *((0.5 + math.sin(math.pi / M) / 2,) for M in FINEST_GRIDS)]
CANONICAL_AMPLITUDE_EDGES: Edges = [
    *AMPLITUDES,
    *((math.sin(math.pi * 1.5 / M) ** 2,) for M in (4, 8, 16, 32)),
]


@builds(spec.amplitude, AMPLITUDE_EDGES, corpus="13bb31d67ea2")
@builds(spec.canonical_amplitude, CANONICAL_AMPLITUDE_EDGES, corpus="eb3cbb5970b2")
def probability(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    grid = int(recipe.choice("evaluations", spec.EVALUATIONS))
    turn = workload.turn(recipe, grid // 2)
    plain = "evaluations" not in operation.settings and recipe.knob("plain") < 0.4
    a = turn if plain else math.sin(math.pi * turn / 2) ** 2
    return recipe.case(operation, a, aim=at_scale(recipe, a, grid))
