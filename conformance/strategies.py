"""The harness's inputs as a Hypothesis strategy, for property tests of your own."""

import copy
import functools
import math
import numbers
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from hypothesis import reject, strategies

from qmlspec.conformance.adapters.limits import read_limits
from qmlspec.conformance.adapters.worker import limit
from qmlspec.conformance.errors import UsageError, did_you_mean
from qmlspec.conformance.inputs.builder import InputBuilder, derive
from qmlspec.conformance.inputs.real import WorkloadAddress, load_workload
from qmlspec.conformance.inputs.recipe import Recipe, allowed_failure
from qmlspec.conformance.runner.spec_files import Specs, catalogue_of, read_specs
from qmlspec.spec.case import Case
from qmlspec.spec.catalogue import Catalogue
from qmlspec.spec.limits import AXIS_KEYS, Limits
from qmlspec.spec.operations import Operation

STEPS = 100
"""The positions of a knob that Hypothesis chooses between."""
ATTEMPTS = 30
DIGITS = (0, 1, 2, 3, *[None] * 8)
"""After the first of an argument's largest entry. Most cases are not rounded."""
WORKLOADS = ("synthetic", "mnist")


class DrawnRecipe(Recipe):
    """Hypothesis sets each knob, and so can turn it down. A knob's first options are simplest."""

    def __init__(self, draw: strategies.DrawFn, limits: Limits, work: int) -> None:
        self.draw = draw
        seed = draw(strategies.integers(0, 2**16 - 1))
        super().__init__(seed, limits, work, {"entries": seed / 2**16})

    def knob(self, name: str) -> float:
        if name not in self.knobs:
            # A few positions shrink quickly, and the seed reaches all that lies between them.
            between = derive(self.seed, name) % 2**20 / 2**20 if self.seed else 0
            self.knobs[name] = (self.draw(strategies.integers(0, STEPS - 1)) + between) / STEPS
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

    Raises UsageError for a bad argument, and for limits that leave no case.
    """
    operation = _operation(operation, spec)
    allowed = _limits(operation, {} if limits is None else limits)
    if workload not in WORKLOADS:
        raise UsageError(f"unknown workload {workload!r}: choose {' or '.join(WORKLOADS)}")
    if not (isinstance(work, numbers.Real) and 1 <= work < math.inf):
        raise UsageError(f"work must be a number of at least 1, not {work!r}")
    admits = operation.admits
    inputs = InputBuilder(
        operation,
        load_workload(WorkloadAddress(workload)),
        allowed,
        lambda case: admits(case) and allowed.admit(case),
    )
    # Only a spec's own strategy knows which data is valid, and it does its own shrinking.
    own, synthetic = operation.inputs is not None, workload == "synthetic"
    edges = list(inputs.pinned(0)) if synthetic else []
    if not (synthetic if own else edges or any(inputs.drawn(0, 1, work))):
        within = f" within the limits {limits}" if limits else ""
        raise UsageError(f"the workload {workload} has no case of {operation.name}{within}")

    @strategies.composite
    def valid_cases(draw: strategies.DrawFn) -> Case:
        if edges and draw(strategies.integers(0, 7)) == 0:
            case = draw(strategies.sampled_from(edges))
        else:
            recipe = DrawnRecipe(draw, allowed, work)
            built = map(inputs.build, [recipe] if own else _with_stand_ins(recipe))
            case = next(filter(None, built), None) or reject()
        if (digits := draw(strategies.sampled_from(DIGITS))) is not None:
            case = next(filter(inputs.takes, _rounder(case, digits, allowed)), case)
        # A test may write into its arrays, and the edges are used again.
        return _readable(type(case))(case.operation, copy.deepcopy(case.data), dict(case.settings))

    return valid_cases()


def _operation(given: object, spec: Specs) -> Operation[Any]:
    if isinstance(given, Operation):
        return given
    if not isinstance(given, str):
        raise UsageError(f"cases() takes an operation or its name, not {given!r:.80}")
    catalogue = catalogue_of(read_specs(spec))
    if given not in catalogue:
        hint = did_you_mean(given, catalogue) or "; if it is your own, give its spec="
        raise UsageError(f"unknown operation {given!r}{hint}")
    return catalogue[given]


def _limits(operation: Operation[Any], given: Mapping[str, Any]) -> Limits:
    try:
        declared = {str(key): limit(value) for key, value in given.items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            "limits= maps each key to a (low, high) tuple or a set of numbers, as in "
            f'{{"rows": (2, 9)}}, and is not {given!r:.80}'
        ) from error
    return read_limits({operation.name: declared}, Catalogue([operation]))[operation.name]


@functools.cache
def _readable(kind: type[Case]) -> type[Case]:
    """Hypothesis would print every field of the operation. This prints the call that makes it."""

    def show(case: Case, printer: Any, cycle: bool) -> None:
        data = [repr(np.asarray(value).tolist()) for value in case.data.values()]
        settings = [f"{name}={value}" for name, value in case.settings.items()]
        printer.text(f"{case.operation!r}.case({', '.join(data + settings)})")

    return type(kind.__name__, (kind,), {"_repr_pretty_": show})


def _with_stand_ins(recipe: Recipe) -> Iterator[Recipe]:
    """Some domains take few recipes. The first stand-ins keep its sizes, so that those shrink."""
    yield recipe
    sizes = {key: recipe.knobs[key] for key in AXIS_KEYS.values() if key in recipe.knobs}
    for attempt in range(ATTEMPTS):
        kept = sizes if attempt < ATTEMPTS / 2 else {}
        yield Recipe(derive(recipe.knobs, attempt), recipe.limits, recipe.work, kept)


def _rounder(case: Case, digits: int, limits: Limits) -> Iterator[Case]:
    """Rounded forms of a case, roundest first. With no digits the settings are plain ones too."""
    precisions = case.operation.precisions
    for places in range(digits, 4):
        rounded = case if case.operation.inputs is not None else case.rounded(places)
        if rounded is None or not case.operation.admits_data(rounded):
            continue
        if digits == 0:
            decades = {name: 10 ** round(math.log10(rounded.scale(name))) for name in precisions}
            for power in (1, 2, 3):
                plain = {name: float(f"{size / 10**power:.0e}") for name, size in decades.items()}
                yield rounded.but(**plain, failure=allowed_failure(limits, 0.1))
        yield rounded.but(**{n: float(f"{case.settings[n]:.{places}e}") for n in precisions})
        yield rounded
