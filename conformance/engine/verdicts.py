"""From a finished search to the result for each claim."""

import contextlib
import math
from typing import Any

from qmlspec.conformance.engine.bench import OutOfPatienceError
from qmlspec.conformance.engine.margins import margins
from qmlspec.conformance.engine.search import Search
from qmlspec.conformance.engine.shrink import complexity, shrink
from qmlspec.conformance.engine.trial import SMALL, BrokenCallError, Tally, Trial, size_of
from qmlspec.conformance.engine.witness import error_witness, miss_witness
from qmlspec.conformance.reports.model import Confirmation, Sample
from qmlspec.spec.case import Case
from qmlspec.spec.claim import Claim

NEVER_BINDS = "a trivial answer is nearly good enough on every input: allow a finer precision"
NEVER_VARIES = "an input always gets one answer: the code is deterministic, or its seed is fixed"


class Verdicts:
    """Decides each claim of a study, shrinking the counterexamples of those that are broken."""

    def __init__(self, search: Search) -> None:
        self.search, self.bench, self.court = search, search.bench, search.court
        # What shrinking stumbles on is no part of the verdicts.
        self.broken = {c: list(trials) for c, trials in self.bench.violations.items() if trials}
        self.broken |= {claim: [trial] for claim, trial in self.court.failed.items()}
        self.inputs = {claim: len(keys) for claim, keys in self.bench.judged.items()}
        self.deadline = self.bench.calls + search.effort.shrink
        self.hints = [
            trial.case for trial in search.trials if not trial.recipe and not trial.fixed
        ][:4]
        self.error = self.bench.error and self._error(self.bench.error)

    def of(self, claim: Claim) -> dict[str, Any]:
        """The fields of the claim's result."""
        found = {
            "inputs": self.inputs[claim],
            **margins(claim, self.search.corpus, metered=self.bench.queries > 0),
        }
        if claim in self.broken:
            return found | self._failure(claim)
        if self.error:
            return found | self.error
        if not self.inputs[claim]:
            why = (
                "the limits exclude every input that it covers"
                if self.bench.declined
                else "this workload has no input that it covers"
            )
            return {"verdict": "not_implemented", "message": why}
        if claim.kind == "always":
            return found | {
                "verdict": "pass",
                "message": f"held on all {self.inputs[claim]} inputs",
            }
        passed = self.court.passed.get(claim, [])
        found["confirmations"] = [_confirmation(claim, trial) for trial in passed]
        if claim in self.court.undecided:
            trial, more = self.court.undecided[claim]
            last = _confirmation(claim, trial)
            more *= 2 if claim.partner else 1
            message = (
                f"{last.misses} of {last.trials} calls missed where a share of {last.allowed:.3g} "
                f"may; about {more:,} more calls would decide"
            )
            return found | {
                "verdict": "inconclusive",
                "message": message,
                "more_calls": more,
                "confirmations": [*found["confirmations"], last],
            }
        if not passed:
            return found | {"verdict": "inconclusive", "message": NEVER_BINDS}
        return found | {
            "verdict": "pass",
            "message": f"confirmed on the {len(passed)} hardest of {self.inputs[claim]} inputs",
            "notes": self._seed_note(claim, _frozen(found.get("samples", []))),
        }

    def _seed_note(self, claim: Claim, constant: bool) -> list[str]:
        random = claim.kind != "always" and self.bench.keywords & {"rng", "failure"}
        return [NEVER_VARIES] if constant and random and not claim.partner else []

    def _failure(self, claim: Claim) -> dict[str, Any]:
        trials = self.broken[claim]
        worst = max(
            trials, key=lambda t: (size_of(t.case) <= 10 * SMALL, _severity(t.tallies[claim]))
        )
        smallest = min(trials, key=lambda trial: complexity(trial.case))
        with contextlib.suppress(OutOfPatienceError):
            worst = self._worse(claim, worst)
            smallest = self._smaller(claim, smallest)
        if _badness(smallest.tallies[claim]) * 1.5 > _badness(worst.tallies[claim]):
            worst = smallest
        varies = any(
            len(set(t.tallies[claim].ratios)) > 1 for t in self.search.trials if claim in t.tallies
        )
        tally, witness = trials[0].tallies[claim], miss_witness(claim, worst)
        return {
            "verdict": "fail",
            "message": witness.observed + (": one of the two is wrong" if claim.rival else ""),
            "notes": self._seed_note(claim, len(tally.answers) == 1 and not varies),
            "confirmations": [_confirmation(claim, trials[0])] if tally.test else [],
            "smallest": miss_witness(claim, smallest),
            "worst": witness,
        }

    def _worse(self, claim: Claim, worst: Trial) -> Trial:
        """The search may have seen a grosser error than the one that was confirmed."""
        seen = [
            t
            for t in self.search.trials
            if claim in t.tallies
            and t.tallies[claim].misses == t.calls
            and size_of(t.case) <= SMALL
        ]
        rival = max(
            seen,
            key=lambda trial: (
                _severity(trial.tallies[claim]) if trial.tallies[claim].evidence > 3 else 0
            ),
            default=worst,
        )
        if _severity(rival.tallies[claim]) <= 2 * _severity(worst.tallies[claim]):
            return worst
        return self.court.reproduce(rival.case, claim, 40) or worst

    def _smaller(self, claim: Claim, found: Trial) -> Trial:
        tally = found.tallies[claim]
        # Enough calls for an input that is as bad as this one to show it.
        between_misses = tally.trials / tally.misses - 1
        calls = min(math.ceil(max(6 * tally.trials / tally.evidence, 3 * between_misses, 1)), 150)
        deadline = max(self.deadline, self.bench.calls + 2 * calls + 40)  # some for every claim

        def breaks(case: Case) -> bool:
            if self.bench.calls + calls > deadline or not self.bench.takes(case):
                return False
            trial = self.bench.draw(Trial(case), (calls + 2) // 3)
            if claim not in trial.tallies or trial.tallies[claim].evidence <= 0:
                return False
            return self.bench.draw(trial, calls - trial.calls).tallies[claim].evidence >= 3

        path = shrink(found.case, self.hints, breaks)
        for case in dict.fromkeys([path[-1], path[len(path) // 2]]):
            if case is not found.case and (
                trial := self.court.reproduce(case, claim, 12 * calls + 20)
            ):
                self.hints.insert(0, case)  # a study's claims tend to break together
                return trial
        return found

    def _error(self, error: BrokenCallError) -> dict[str, Any]:
        errors = [error]

        def breaks(case: Case) -> bool:
            if again := self.bench.takes(case) and self.bench.draw(Trial(case), 1).error:
                errors.append(again)
            return bool(again)

        # Each hang or crash costs a timeout or a restart, so those are not shrunk.
        if not error.cause.fatal:
            with contextlib.suppress(OutOfPatienceError):
                shrink(error.case, self.hints, breaks)
        return error_fields(error, self.bench.adapter.source.name) | {
            "smallest": error_witness(errors[-1])
        }


def error_fields(error: BrokenCallError, implementation: str) -> dict[str, Any]:
    """The fields of an `error` result."""
    whose = "" if error.culprit == implementation else f"in {error.culprit}: "
    witness = error_witness(error)
    return {"verdict": "error", "message": f"{whose}{error}", "smallest": witness, "worst": witness}


def _frozen(samples: list[Sample]) -> bool:
    """Whether the errors look like noise from one input to the next, and never vary on one."""
    between = len({sample.ratios[0] for sample in samples})
    return between > 8 and all(len(set(sample.ratios)) == 1 for sample in samples)


def _severity(tally: Tally) -> float:
    return max(tally.ratios, default=0.0)


def _badness(tally: Tally) -> float:
    return (_severity(tally) or 1) * tally.misses / tally.trials


def _confirmation(claim: Claim, trial: Trial) -> Confirmation:
    tally = trial.tallies[claim]
    assert tally.test
    return Confirmation(
        settings=dict(trial.case.settings),
        trials=tally.trials,
        misses=tally.misses,
        allowed=float(tally.test.allowed[tally.event]),
        upper=tally.test.upper_bound(tally.event, tally.misses, tally.trials),
    )
