"""From the inputs that broke a claim to the smallest and the worst."""

import contextlib
import math

from qmlspec.conformance.engine.caller import NoMoreCallsError
from qmlspec.conformance.engine.search import Search
from qmlspec.conformance.engine.shrink import complexity, shrink
from qmlspec.conformance.engine.trial import SMALL, BrokenCallError, Tally, Trial, size_of
from qmlspec.spec.case import Case
from qmlspec.spec.claims import Claim


class Counterexamples:
    """A task's claims share a budget for shrinking, and each one's result is a hint to the next."""

    def __init__(self, search: Search) -> None:
        self.search, self.caller, self.tester = search, search.caller, search.tester
        self.deadline = self.caller.calls + search.effort.shrink
        self.hints = [t.case for t in search.trials if not t.recipe and not t.fixed][:4]

    def smallest_and_worst(self, claim: Claim, trials: list[Trial]) -> tuple[Trial, Trial]:
        """Both are kept, since shrinking makes a gross error look marginal."""
        worst = max(
            trials, key=lambda t: (size_of(t.case) <= 10 * SMALL, _severity(t.tallies[claim]))
        )
        smallest = min(trials, key=lambda trial: complexity(trial.case))
        with contextlib.suppress(NoMoreCallsError):
            worst = self._worse(claim, worst)
            smallest = self._smaller(claim, smallest)
        if _badness(smallest.tallies[claim]) * 1.5 > _badness(worst.tallies[claim]):
            worst = smallest
        return smallest, worst

    def smallest_error(self, error: BrokenCallError) -> BrokenCallError:
        """The simplest call that gets no answer either."""
        errors = [error]

        def breaks(case: Case) -> bool:
            if again := self.caller.takes(case) and self.caller.draw(Trial(case), 1).error:
                errors.append(again)
            return bool(again)

        # Each hang or crash costs a timeout or a restart, so those are not shrunk.
        if not error.cause.fatal:
            with contextlib.suppress(NoMoreCallsError):
                shrink(error.case, self.hints, breaks)
        return errors[-1]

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
        return self.tester.reproduce(rival.case, claim, 40) or worst

    def _smaller(self, claim: Claim, found: Trial) -> Trial:
        tally = found.tallies[claim]
        # Enough calls for an input that is as bad as this one to show it.
        between_misses = tally.trials / tally.misses - 1
        calls = min(math.ceil(max(6 * tally.trials / tally.evidence, 3 * between_misses, 1)), 150)
        deadline = max(self.deadline, self.caller.calls + 2 * calls + 40)  # some for every claim
        deadline = int(min(deadline, self.caller.most_calls - 4 * calls))  # and some to confirm

        def breaks(case: Case) -> bool:
            if self.caller.calls + calls > deadline or not self.caller.takes(case):
                return False
            trial = self.caller.draw(Trial(case), (calls + 2) // 3)
            if claim not in trial.tallies or trial.tallies[claim].evidence <= 0:
                return False
            return self.caller.draw(trial, calls - trial.calls).tallies[claim].evidence >= 3

        path = shrink(found.case, self.hints, breaks)
        for case in dict.fromkeys([path[-1], path[len(path) // 2]]):
            if case is not found.case and (
                trial := self.tester.reproduce(case, claim, 12 * calls + 20)
            ):
                self.hints.insert(0, case)  # a task's claims tend to break together
                return trial
        return found


def _severity(tally: Tally) -> float:
    return max(tally.ratios, default=0.0)


def _badness(tally: Tally) -> float:
    return (_severity(tally) or 1) * tally.misses / tally.trials
