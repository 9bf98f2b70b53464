"""Cost claims: does the median of the queries grow faster than allowed?"""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from qmlspec.conformance.engine.caller import Caller, NoMoreCallsError
from qmlspec.conformance.engine.effort import Effort
from qmlspec.conformance.engine.excuses import UNSEARCHED, excused, refused
from qmlspec.conformance.engine.finding import Finding, cut_short
from qmlspec.conformance.engine.footprint import LARGER, label
from qmlspec.conformance.engine.margins import rounded
from qmlspec.conformance.engine.sequential import FALSE_ALARM, FALSE_PASS
from qmlspec.conformance.engine.trial import Trial
from qmlspec.conformance.engine.witness import error_finding, witness_of
from qmlspec.conformance.inputs.builder import InputBuilder
from qmlspec.conformance.results.known import Excuse
from qmlspec.conformance.results.records import Growth, Witness
from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case
from qmlspec.spec.claims import Cost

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


def decide_cost(
    claim: Cost,
    caller: Caller,
    inputs: InputBuilder,
    effort: Effort,
    known: list[Case],
    excuses: Sequence[Excuse] = (),
) -> Finding:
    """Inputs are the `known` ones and the corpus's, so that runs can be compared."""
    risk, measured, searched = FALSE_ALARM / (effort.cost_inputs + len(known) or 1), [], True
    corpus = inputs.corpus(effort.cost_inputs and 40, WORK)
    try:
        for each in itertools.chain(
            _measure(caller, claim, known, risk),
            itertools.islice(_measure(caller, claim, corpus, risk), effort.cost_inputs),
        ):
            measured.append(each)
    except NoMoreCallsError:
        searched = False
    finding = _verdict(caller, claim, measured)
    if finding.verdict != "error":
        finding = replace(finding, growth=[m.growth for m in measured], inputs=len(measured))
    for excuse in excuses:
        if excuse.verdict == finding.verdict == "fail":
            return _judge_excuse(finding, excuse, caller, measured, risk)
        if excuse.verdict == finding.verdict:
            if not searched:
                return refused(finding, excuse, UNSEARCHED)
            return excused(finding, excuse, compared=True)
    return finding


def _verdict(caller: Caller, claim: Cost, measured: list[Measured]) -> Finding:
    if broken := [each for each in measured if each.kept is False]:
        footprint = {label(each.case): [rounded(each.most)] for each in measured}
        shown = _witness(broken[0].case, broken[0].growth)
        return Finding("fail", shown.observed, smallest=shown, worst=shown, footprint=footprint)
    if caller.error:
        return error_finding(caller.error, caller.adapter.name)
    if caller.stopped == "interruption" or (caller.stopped and not measured):
        return cut_short(caller)
    if not measured:
        narrow = f"no input within the limits spans enough {claim.quantity}"
        return Finding("not_implemented", no_queries(caller) if caller.calls else narrow)
    if any(each.kept is None for each in measured):
        message = "the growth is too near its limit to tell"
        return Finding("inconclusive", message, more_calls=6 * LOOKS[-1])
    return Finding("pass", "the queries grow no faster than allowed")


def _judge_excuse(
    finding: Finding, excuse: Excuse, caller: Caller, measured: list[Measured], risk: float
) -> Finding:
    footprint = excuse.footprint
    accepted = [(m, footprint[name][0]) for m in measured if footprint.get(name := label(m.case))]
    with contextlib.suppress(NoMoreCallsError):
        for each, old in accepted:
            allowed = each.growth.allowed * max(LARGER * old, 1)
            grew = each.kept is False and each.most > LARGER * old
            if grew and _compare(caller, each.ends, allowed, risk)[0] is False:
                why = "the queries grow faster than they did"
                return refused(finding, excuse, why, _witness(each.case, each.growth))
    return excused(finding, excuse, compared=bool(accepted))


def _measure(caller: Caller, claim: Cost, cases: Iterable[Case], risk: float) -> Iterator[Measured]:
    for case in cases:
        if not (window := _window(caller, claim, case)):
            continue
        values, ends = window
        kept, cheap, dear = _compare(caller, ends, allowed := claim.allowed(*values), risk)
        if len(cheap):
            medians = float(np.median(cheap)), float(np.median(dear))
            growth = Growth(
                quantity=claim.quantity, values=values, queries=medians, allowed=allowed
            )
            yield Measured(case, ends, growth, kept, float(dear[-1] / cheap[0] / allowed))


def _window(
    caller: Caller, claim: Cost, case: Case
) -> tuple[tuple[float, float], list[Case]] | None:
    for values in claim.windows:
        ends = [end for value in values if (end := claim.apply(case, value)) and caller.takes(end)]
        if len(ends) == 2:
            # Where a coarse answer is free, any cost at all would be infinite growth.
            return (values, ends) if any(caller.draw(Trial(ends[0]), 1).queries) else None
    return None


def _compare(
    caller: Caller, ends: list[Case], allowed: float, risk: float
) -> tuple[bool | None, Array, Array]:
    """Whether the promise is kept, if that can be told, and the sorted queries at each end."""
    trials = [Trial(end) for end in ends]
    for calls in LOOKS:
        for trial in trials:
            while trial.calls < calls:
                if caller.draw(trial, 1).error:  # one at a time, since `meter` counts a whole batch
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
        if np.median(dear) > allowed * np.median(cheap):
            caller.insist()
    return None, cheap, dear


def no_queries(caller: Caller) -> str:
    """Why there is no cost to judge."""
    return "it made no query" if caller.sealed else "it declares `meter` but counted nothing"


def median_rank(count: int, risk: float) -> int | None:
    """The last index at which a sorted sample exceeds the median with probability ≤ `risk`."""
    tail = np.cumsum([math.comb(count, below) / 2**count for below in range(count // 2)])
    ranks = np.flatnonzero(tail <= risk)
    return int(ranks[-1]) if len(ranks) else None


def _witness(case: Case, growth: Growth) -> Witness:
    (cheap, dear), (low, high) = growth.queries, growth.values
    return witness_of(
        case,
        promised=f"from {growth.quantity} {low:g} to {high:g}, "
        f"median queries grow at most {growth.allowed:.4g} times",
        observed=f"they grew {dear / cheap:.4g} times, from {cheap:.4g} to {dear:.4g}",
    )
