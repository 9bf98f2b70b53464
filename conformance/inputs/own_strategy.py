"""Inputs from the Hypothesis strategy that a user's spec gives as `inputs`.

Hypothesis seasons its numbers with constants from whichever modules are loaded, so one seed would
give other inputs under pytest or with more jobs. Here it is a recipe that makes the choices, as a
backend of Hypothesis. That also lets a search turn them.
"""

import contextlib
import itertools
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import hypothesis
from hypothesis.errors import HypothesisException
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.inputs.real import Real
from qmlspec.conformance.inputs.recipe import Recipe, Unavailable
from qmlspec.conformance.inputs.workload import Workload
from qmlspec.spec.case import Case
from qmlspec.spec.operations import Operation

UNBOUNDED = 1e3
"""How far a number goes on a side where the strategy sets no bound."""


@dataclass
class _Drawing:
    """What the provider is to draw from, and whether it has."""

    recipe: Recipe
    used: bool = False


_drawing: ContextVar[_Drawing] = ContextVar("drawing")


class _Done(BaseException):
    """Ends Hypothesis's run, with the example or with none. It is no failure, to be reproduced."""


class RecipeProvider(PrimitiveProvider):
    """Each choice of a strategy is a knob."""

    lifetime = "test_case"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.recipe, self.draws = _drawing.get().recipe, itertools.count()

    def _knob(self) -> float:
        if not (draw := next(self.draws)) and _drawing.get().used:
            raise _Done  # the strategy refused the recipe, which would only say the same again
        _drawing.get().used = True
        return self.recipe.knob(f"choice {draw}")

    def draw_boolean(self, p: float = 0.5) -> bool:
        return self._knob() >= 1 - p if 0 < p < 1 else p >= 1

    def draw_integer(self, min_value: Any = None, max_value: Any = None, **_: Any) -> int:
        low, high = _ends(min_value, max_value)
        share = self._knob() ** self.recipe.pick("integers", (1, 1, 3))
        return min(int(low) + int(share * (high - low + 1)), int(high))

    def draw_float(self, **bounds: Any) -> float:
        low, high = _ends(bounds["min_value"], bounds["max_value"])
        even, odd = low + self._knob() * (high - low), self._knob()
        nearest_zero = min(max(0.0, low), high)
        scaled = nearest_zero + (even - nearest_zero) * self.recipe.between("floats", 1e-4, 1)
        usual = self.recipe.pick("form", (even, even, scaled, round(even)))
        rare = (low, high, nearest_zero)[int(odd * 300) % 3]
        value = float(min(max(rare if odd > 0.94 else usual, low), high))
        return value if abs(value) >= bounds["smallest_nonzero_magnitude"] else nearest_zero

    def draw_string(self, *arguments: Any, **bounds: Any) -> str:
        raise UsageError("`inputs` must be a strategy of numbers, and it draws text")

    def draw_bytes(self, min_size: int = 0, max_size: int = 0) -> bytes:
        return bytes(int(256 * self._knob()) for _ in range(min_size))


AVAILABLE_PROVIDERS["qmlspec"] = f"{__name__}.RecipeProvider"


def build(operation: Operation[Any], recipe: Recipe, workload: Workload) -> Case:
    """Only the strategy knows which inputs are valid, so real data cannot take its place."""
    if isinstance(workload, Real):
        raise Unavailable
    data = recipe.example(lambda: _first(operation, recipe), operation.inputs)
    case = recipe.case(operation, *as_data(operation, data))
    case.derived[Recipe] = recipe
    return case


def simpler(case: Case, breaks: Callable[[Case], bool]) -> list[Case]:
    """Ever simpler inputs that still break, by Hypothesis's shrinker, which keeps them valid."""
    path, verdicts = [case], {case.key: True}

    def test(data: Any) -> None:
        made = case.operation.case(*as_data(case.operation, data), **case.settings)
        if made.key not in verdicts:
            verdicts[made.key] = breaks(made)
            path.extend([made] * verdicts[made.key])
        if verdicts[made.key]:
            raise AssertionError

    if Recipe in case.derived:
        with contextlib.suppress(AssertionError, HypothesisException, _Done):
            _run(case.operation, case.derived[Recipe], test)
    return path


def as_data(operation: Operation[Any], drawn: Any) -> list[Any]:
    """The arguments in order, from a mapping, a tuple, or the only argument itself."""
    names = list(operation.takes)
    if isinstance(drawn, Mapping):
        data = [drawn.get(name) for name in names]
    else:
        lone = len(names) == 1 and not (isinstance(drawn, tuple) and len(drawn) == 1)
        data = [drawn] if lone else drawn
    try:
        if operation.case(*data).well_formed:
            return list(data)
    except (TypeError, ValueError):
        pass
    wanted = ", ".join(f"{name} ({part})" for name, part in operation.takes.items())
    raise UsageError(
        f"a mistake in the spec: `inputs` of {operation.name} drew {drawn!r:.200}. "
        f"Make it draw a tuple or a dict of {wanted}, all finite"
    )


def _first(operation: Operation[Any], recipe: Recipe) -> Any:
    found = []

    def keep(data: Any) -> None:
        found.append(data)
        if _drawing.get().used:  # Hypothesis may try its own simplest example first
            raise _Done(data)

    try:
        _run(operation, recipe, keep)
    except _Done as done:
        found = list(done.args)
    except hypothesis.errors.Unsatisfiable:
        pass
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(
            f"a mistake in the spec: `inputs` of {operation.name} raised {error!r}"
        ) from error
    if not found:
        raise Unavailable
    return found[-1]


def _run(operation: Operation[Any], recipe: Recipe, test: Callable[[Any], None]) -> None:
    _drawing.set(_Drawing(recipe))
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        backend="qmlspec",
        max_examples=2,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    given: Any = hypothesis.given(operation.inputs)
    seeded: Any = hypothesis.seed(0)
    seeded(settings(given(test)))()


def _ends(low: float | None, high: float | None) -> tuple[float, float]:
    # A type's own limit, such as the largest float, is no bound that the user meant.
    low = None if low is None or low < -1e18 else low
    high = None if high is None or high > 1e18 else high
    return (
        min(high or 0, 0) - UNBOUNDED if low is None else low,
        max(low or 0, 0) + UNBOUNDED if high is None else high,
    )
