"""A pass means nothing where an answer that takes no work would pass too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case
from qmlspec.spec.claim import Claim
from qmlspec.spec.operation import Operation
from qmlspec.spec.outcomes import Drawn, Within

FEWEST_ALIKE = 8
"""With fewer inputs of one shape, a constant may suit them all by chance."""


def binds(claim: Claim, case: Case) -> bool:
    """Whether zeros, and the input unchanged, miss by a factor of two."""
    names = case.operation.returns
    answers = [[np.zeros([1, *shape]) for shape in answer_shape(case)]]
    if len(names) > 1:
        unchanged = (case.data.get(n, exact) for n, exact in zip(names, case.exact, strict=True))
        answers.append([np.asarray(part)[None] for part in unchanged])
    claims = [claim] if claim.kind == "law" else _error_bounds(case.operation)
    return all(
        any(_far(c.judge(case, packed(answer), case.exact)) for c in claims) for answer in answers
    )


def constant_suffices(cases: Iterable[Case], answers: Mapping[object, Any]) -> bool:
    """Whether one answer for each shape keeps the bounds on all these inputs. Two are tried: the
    middle of the exact answers, and the one in `answers`, which the implementation gave."""
    groups: dict[object, dict[object, Case]] = {}
    for case in cases:
        groups.setdefault(answer_shape(case), {})[case.key] = case
    large = {shape: [*g.values()] for shape, g in groups.items() if len(g) >= FEWEST_ALIKE}
    return bool(large) and all(
        (shape in answers and _serves(answers[shape], alike)) or _serves(_middle(alike), alike)
        for shape, alike in large.items()
    )


def answer_shape(case: Case) -> tuple[tuple[int, ...], ...]:
    """The shape of each part of an answer."""
    returns = case.operation.returns.values()
    return tuple(tuple(case.sizes[axis] for axis in part.axes) for part in returns)


def packed(parts: Sequence[Array]) -> Any:
    """An answer as judges take it: one array, or a tuple of several."""
    return parts[0] if len(parts) == 1 else tuple(parts)


def first_of(batch: Any) -> Any:
    """A batch of one."""
    return packed([part[:1].copy() for part in (batch if isinstance(batch, tuple) else [batch])])


def _middle(cases: Sequence[Case]) -> Any:
    several = len(cases[0].operation.returns) > 1
    parts = zip(*(case.exact if several else [case.exact] for case in cases), strict=True)
    return packed([(np.min(part, axis=0) + np.max(part, axis=0))[None] / 2 for part in parts])


def _serves(answer: Any, cases: Sequence[Case]) -> bool:
    claims = _error_bounds(cases[0].operation)
    judged = (claim.judge(case, answer, case.exact) for case in cases for claim in claims)
    return not any(isinstance(each, Within) and each.missed[0] for each in judged)


def _error_bounds(operation: Operation) -> list[Claim]:
    return [claim for claim in operation.claims if claim.kind == "rate" and not claim.partner]


def _far(judged: Within | Drawn | None) -> bool:
    if isinstance(judged, Drawn):
        return bool(1 - judged.law[judged.outcomes[0]] >= 2 * max(judged.distance, 0.1))
    return judged is not None and bool(judged.ratio[0] >= 2)
