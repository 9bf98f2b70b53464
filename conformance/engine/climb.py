"""From hard inputs to harder ones: Hypothesis turns their knobs, and nudges refine them."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from qmlspec.conformance.inputs.recipe import Recipe
from qmlspec.spec.case import Case
from qmlspec.spec.parts import Integers

TURNS = 3


def climb(
    recipes: Sequence[Recipe], score: Callable[[Recipe], float], count: int, seed: int
) -> None:
    """Call `score` once each on about `count` variations of the recipes, as a `target`."""
    import hypothesis  # slow to import, and many studies do not climb
    from hypothesis import strategies

    def fraction(bits: int) -> Any:
        # Hypothesis seasons integers and floats with constants from whichever modules happen to
        # be loaded. Booleans it leaves alone, so the same seed gives the same search anywhere.
        digits = strategies.tuples(*[strategies.booleans()] * bits)
        return digits.map(
            lambda drawn: (int("".join("01"[bit] for bit in drawn), 2) + 0.5) / 2**bits
        )

    scores: dict[object, float] = {}
    errors: list[Exception] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.target],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(
        fraction(2), strategies.tuples(*[strategies.tuples(fraction(4), fraction(5))] * TURNS)
    )
    def variation(parent: float, turns: tuple[tuple[float, float], ...]) -> None:
        # A score is cached by its input, so an unseeded implementation cannot look flaky.
        if (parent, turns) not in scores and not errors:
            recipe = recipes[int(parent * len(recipes))]
            names = list(recipe.knobs)
            try:
                scores[parent, turns] = score(
                    recipe.turned({names[int(which * len(names))]: to for which, to in turns})
                )
            except Exception as error:  # Hypothesis would call again to reproduce it
                errors.append(error)
        hypothesis.target(scores.get((parent, turns), 0.0))

    variation()
    if errors:
        raise errors[0]


def nudged(case: Case, ratio: float, rng: random.Random) -> Case:
    """The case with its data moved by about its precision, or with a precision so much finer that
    an error of `ratio` times the bound would be a miss."""
    if rng.random() < 0.25 or case.operation.inputs is not None:
        finer = ratio * rng.uniform(0.93, 0.99)
        return case.but(
            **{n: float(f"{case.settings[n] * finer:.3g}") for n in case.operation.precisions}
        )
    reach = min(10 ** rng.uniform(-1, 0.7) * (case.precision or 0.01), 0.3)
    free = [
        name
        for name, part in case.operation.takes.items()
        if not (isinstance(part, Integers) or part.normalise)
    ]
    return case.but(
        **{
            name: case.data[name] * (1 + reach * rng.uniform(-1, 1))
            for name in free
            if case.data[name] is not None
        }
    )
