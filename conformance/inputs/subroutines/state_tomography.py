"""Real states."""

from typing import Any

from qmlspec.conformance.inputs import shapes
from qmlspec.conformance.inputs.aims import just_under
from qmlspec.conformance.inputs.generator import builds
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.inputs.subroutines.state_preparation import VECTORS
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec import state_tomography as spec
from qmlspec.spec.case import Case
from qmlspec.spec.operations import Operation


@builds(spec.tomography, VECTORS, corpus="93a8f76d302f")
@builds(spec.tomography_max, VECTORS, corpus="ad443ad08ea1")
def state(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    x = shapes.with_norm(workload.vector(recipe), 1)
    # The sign of an entry about as small as δ is the hardest that still matters.
    return recipe.case(
        operation, x, aim=just_under(recipe, 2 * abs(x)) * (recipe.knob("signs") < 0.4)
    )
