"""Cost claims: does the median of the metered queries grow faster than allowed?"""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qmlspec.conformance.engine.bench import Bench, OutOfPatienceError
from qmlspec.conformance.engine.effort import Effort
from qmlspec.conformance.engine.excuses import UNSEARCHED, Excuse, excused, refused
from qmlspec.conformance.engine.footprint import LARGER, label
from qmlspec.conformance.engine.margins import rounded
from qmlspec.conformance.engine.sequential import FALSE_ALARM, FALSE_PASS
from qmlspec.conformance.engine.trial import Trial
from qmlspec.conformance.engine.verdicts import error_fields
from qmlspec.conformance.engine.witness import call_text, to_input
from qmlspec.conformance.inputs.supply import Supply
from qmlspec.conformance.reports.model import Growth, Witness
from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case
from qmlspec.spec.claim import Stretch

LOOKS = (13, 40, 160, 640)
"""Calls at each end of the window after which the medians are compared."""
WORK = 200


@dataclass(frozen=True)
class Measured:
    """The growth on one input."""

    case: Case
    ends: list[Case]
    growth: Growth
    kept: bool | None
    """Whether the promise is kept, if that can be told."""
    most: float
    """Growth ÷ allowed growth between the extremes of the queries, which bounds the medians'."""


def judge_cost(
    bench: Bench, supply: Supply, effort: Effort, known: list[Case], excuses: Sequence[Excuse] = ()
) -> dict[str, Any]:
    """The fields of the result. Inputs are the corpus's, so that runs can be compared."""
    stretch = bench.claims[0].stretch
    assert stretch
    risk, measured, searched = FALSE_ALARM / (effort.cost_inputs + len(known) or 1), [], True
    corpus = supply.corpus(effort.cost_inputs and 40, WORK)
    try:
        for each in itertools.chain(
            _measure(bench, stretch, known, risk),
            itertools.islice(_measure(bench, stretch, corpus, risk), effort.cost_inputs),
        ):
            measured.append(each)
    except OutOfPatienceError:
        searched = False
    found = _verdict(bench, stretch, measured)
    for excuse in excuses:
        if excuse.verdict == found["verdict"] == "fail":
            found |= _judge_excuse(bench, measured, excuse, risk)
        elif excuse.verdict == found["verdict"]:
            found |= excused(excuse, compared=True) if searched else refused(excuse, UNSEARCHED)
    return found


def _verdict(bench: Bench, stretch: Stretch, measured: list[Measured]) -> dict[str, Any]:
    found = {"growth": [each.growth for each in measured], "inputs": len(measured)}
    if broken := [each for each in measured if each.kept is False]:
        footprint = {label(each.case): [rounded(each.most)] for each in measured}
        return found | _failure(broken[0]) | {"footprint": footprint}
    if bench.error:
        return error_fields(bench.error, bench.adapter.source.name)
    if not measured:
        narrow = f"no input within the limits spans enough {stretch.quantity}"
        silent = "it declares `meter` but counted nothing"
        return {"verdict": "not_implemented", "message": silent if bench.calls else narrow}
    if any(each.kept is None for each in measured):
        return found | {
            "verdict": "inconclusive",
            "more_calls": 6 * LOOKS[-1],
            "message": "the growth is too near its limit to tell",
        }
    return found | {"verdict": "pass", "message": "by the implementation's own count of queries"}


def _failure(broken: Measured) -> dict[str, Any]:
    witness = _witness(broken.case, broken.growth)
    return {"verdict": "fail", "message": witness.observed, "smallest": witness, "worst": witness}


def _judge_excuse(
    bench: Bench, measured: list[Measured], excuse: Excuse, risk: float
) -> dict[str, Any]:
    footprint = excuse.footprint
    accepted = [(m, footprint[name][0]) for m in measured if footprint.get(name := label(m.case))]
    with contextlib.suppress(OutOfPatienceError):
        for each, old in accepted:
            allowed = each.growth.allowed * max(LARGER * old, 1)
            grew = each.kept is False and each.most > LARGER * old
            if grew and _compare(bench, each.ends, allowed, risk)[0] is False:
                return _failure(each) | refused(excuse, "the queries grow faster than they did")
    return excused(excuse, compared=bool(accepted))


def _measure(
    bench: Bench, stretch: Stretch, cases: Iterable[Case], risk: float
) -> Iterator[Measured]:
    for case in cases:
        if not (window := _window(bench, stretch, case)):
            continue
        values, ends = window
        kept, cheap, dear = _compare(bench, ends, allowed := stretch.allowed(*values), risk)
        if len(cheap):
            medians = float(np.median(cheap)), float(np.median(dear))
            growth = Growth(
                quantity=stretch.quantity, values=values, queries=medians, allowed=allowed
            )
            yield Measured(case, ends, growth, kept, float(dear[-1] / cheap[0] / allowed))


def _window(
    bench: Bench, stretch: Stretch, case: Case
) -> tuple[tuple[float, float], list[Case]] | None:
    for values in stretch.windows:
        ends = [end for value in values if (end := stretch.apply(case, value)) and bench.takes(end)]
        if len(ends) == 2:
            # Where a coarse answer is free, any cost at all would be infinite growth.
            return (values, ends) if any(bench.draw(Trial(ends[0]), 1).queries) else None
    return None


def _compare(
    bench: Bench, ends: list[Case], allowed: float, risk: float
) -> tuple[bool | None, Array, Array]:
    """Whether the promise is kept, if that can be told, and the sorted queries at each end."""
    trials = [Trial(end) for end in ends]
    for calls in LOOKS:
        for trial in trials:
            while trial.calls < calls:
                if bench.draw(trial, 1).error:  # one at a time, since `meter` counts a whole batch
                    return None, np.empty(0), np.empty(0)
        # One query at least, or a cheap end of 0 would allow nothing at all.
        cheap, dear = (np.sort(np.maximum(trial.queries, 1)) for trial in trials)
        shares = 2 * len(LOOKS)  # each look bounds two medians
        rank = median_rank(calls, FALSE_PASS / shares)
        if rank is not None and dear[-1 - rank] <= allowed * cheap[rank]:
            return True, cheap, dear
        rank = median_rank(calls, risk / shares)
        if rank is not None and dear[rank] > allowed * cheap[-1 - rank]:
            return False, cheap, dear
    return None, cheap, dear


def median_rank(count: int, risk: float) -> int | None:
    """The last index at which a sorted sample exceeds the median with probability ≤ `risk`."""
    tail = np.cumsum([math.comb(count, below) / 2**count for below in range(count // 2)])
    ranks = np.flatnonzero(tail <= risk)
    return int(ranks[-1]) if len(ranks) else None


def _witness(case: Case, growth: Growth) -> Witness:
    (cheap, dear), (low, high) = growth.queries, growth.values
    return Witness(
        input=to_input(case),
        call=call_text(case),
        promised=f"from {growth.quantity} {low:g} to {high:g}, "
        f"median queries grow at most {growth.allowed:.4g} times",
        observed=f"they grew {dear / cheap:.4g} times, from {cheap:.4g} to {dear:.4g}",
    )
