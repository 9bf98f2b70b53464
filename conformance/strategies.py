"""The harness's inputs as a Hypothesis strategy, for property tests of your own."""

from collections.abc import Callable, Mapping
from typing import Any

from hypothesis import assume, strategies

from qmlspec.conformance.adapters.limits import read_limits
from qmlspec.conformance.adapters.worker import limit
from qmlspec.conformance.errors import UsageError, did_you_mean
from qmlspec.conformance.inputs.builder import InputBuilder
from qmlspec.conformance.inputs.real import WorkloadAddress, load_workload
from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.conformance.runner.spec_files import Specs, catalogue_of, read_specs
from qmlspec.spec.case import Case
from qmlspec.spec.catalogue import Catalogue
from qmlspec.spec.limits import Limits
from qmlspec.spec.operations import Operation

STEPS = 250
"""The positions of a knob."""
ATTEMPTS = 30
DIGITS = (0, 1, 2, 3, *[None] * 8)


class DrawnRecipe(Recipe):
    """Hypothesis sets each knob, and so can turn it down. A knob's first options are simplest."""

    def __init__(self, draw: strategies.DrawFn, limits: Limits, work: int) -> None:
        self.draw = draw
        super().__init__(0, limits, work)

    def knob(self, name: str) -> float:
        if name not in self.knobs:
            self.knobs[name] = self.draw(strategies.integers(0, STEPS - 1)) / STEPS
        return self.knobs[name]

    def example(self, by_knobs: Callable[[], Any], strategy: Any) -> Any:
        return self.draw(strategy)


def cases(
    operation: str | Operation[Any],
    *,
    spec: Specs = (),
    limits: Mapping[str, Any] | None = None,
    workload: str = "synthetic",
    work: int = 4000,
) -> strategies.SearchStrategy[Any]:
    """A strategy of valid cases, which shrinks towards small arrays of round numbers.

    A case has each argument and setting as an attribute (`case.V`, `case.delta`), all of them
    in `case.data` and `case.settings`, and the exact answer as `case.exact`.

    operation: its name, or the operation itself.
    spec: the spec file that declares it, if it is your own.
    limits: as an adapter's `LIMITS` has them for the operation.
    workload: "synthetic" or "mnist".
    work: about the most that the lengths of the axes may multiply to.
    """
    if isinstance(operation, str):
        catalogue = catalogue_of(read_specs(spec))
        if operation not in catalogue:
            raise UsageError(f"unknown operation {operation!r}{did_you_mean(operation, catalogue)}")
        operation = catalogue[operation]
    if workload not in ("synthetic", "mnist"):
        raise UsageError(f"unknown workload {workload!r}: choose synthetic or mnist")
    declared = {operation.name: {key: limit(value) for key, value in (limits or {}).items()}}
    (allowed,) = read_limits(declared, Catalogue([operation])).values()
    admits = operation.admits
    inputs = InputBuilder(
        operation,
        load_workload(WorkloadAddress(workload)),
        allowed,
        lambda case: admits(case) and allowed.admit(case),
    )
    edges = list(inputs.pinned(0)) if workload == "synthetic" else []

    @strategies.composite
    def drawn(draw: strategies.DrawFn) -> Case:
        if edges and draw(strategies.integers(0, 7)) == 0:
            return draw(strategies.sampled_from(edges))
        case = inputs.build(recipe := DrawnRecipe(draw, allowed, work))
        for attempt in range(0 if case else ATTEMPTS):  # some domains take few recipes
            seed = hash((*recipe.knobs.values(), attempt))
            if case := inputs.build(Recipe(seed, allowed, work)):
                break
        assume(case)
        assert case
        digits = draw(strategies.sampled_from(DIGITS))
        rounder = None if digits is None or case.operation.inputs else case.rounded(digits)
        return rounder if rounder and inputs.takes(rounder) else case

    return drawn()
