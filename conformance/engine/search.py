"""Looking for the inputs on which an implementation does worst, and having them tested."""

import contextlib
import itertools
import math
import random
from collections.abc import Sequence

import numpy as np

from qmlspec.conformance.engine.batches import try_batches
from qmlspec.conformance.engine.caller import Caller, OutOfPatienceError
from qmlspec.conformance.engine.climb import Place, climb, nudged
from qmlspec.conformance.engine.effort import Effort
from qmlspec.conformance.engine.margins import measure
from qmlspec.conformance.engine.tester import CLEARED, Tester
from qmlspec.conformance.engine.trial import SMALL, Trial, size_of
from qmlspec.conformance.engine.trivial import binds, constant_suffices
from qmlspec.conformance.inputs.builder import InputBuilder, derive
from qmlspec.conformance.inputs.recipe import Recipe, allowed_failure
from qmlspec.spec.case import Case
from qmlspec.spec.claims import Always, Claim, Rate

SUSPECT = 5.0
"""Evidence from the search at which an input gets a sequential test."""
STARTS, TILTED_INPUTS = 6, 4
PROBES = (1e-9, 1e-2)


class Search:
    """One task's inputs. Nothing that it sees can fail a rate: it only chooses what to test."""

    def __init__(self, caller: Caller, inputs: InputBuilder, effort: Effort, seed: int) -> None:
        self.caller, self.inputs, self.effort, self.seed = caller, inputs, effort, seed
        self.tester = Tester(caller, effort.confirm)
        self.trials: list[Trial] = []
        self.corpus: list[Trial] = []
        self.tested: set[Trial] = set()
        self.finished = True
        """False if crashes or time-outs ended it early."""

    def run(self, witnesses: Sequence[tuple[Claim, Case]]) -> None:
        """From known failures and pinned edges to the tests that decide."""
        try:
            self._search(witnesses)
        except OutOfPatienceError:
            self.finished = False
            with contextlib.suppress(OutOfPatienceError):
                self._follow_up()

    def broken(self) -> dict[Claim, list[Trial]]:
        """The claims that have been refuted so far, with the trials that show it."""
        violated = {c: list(trials) for c, trials in self.caller.violations.items() if trials}
        return violated | {claim: [trial] for claim, trial in self.tester.failed.items()}

    def _search(self, witnesses: Sequence[tuple[Claim, Case]]) -> None:
        effort, inputs = self.effort, self.inputs
        for claim, case in witnesses:
            if self.caller.takes(case) and (
                trial := self.tester.reproduce(case, claim, effort.confirm)
            ):
                self.tester.test_suspect(trial)
        self._sweep()
        self._follow_up()
        lost = bool(self.tester.failed) and not self.tester.open
        if not lost:
            self._climb()
            self._nudge()
            self._probe()
        calls = min(effort.corpus_calls, 4) if lost else effort.corpus_calls
        self.corpus = measure(self.caller, inputs.corpus(effort.corpus, effort.corpus_work), calls)
        self.trials += self.corpus
        self._follow_up()
        try_batches(self.tester, self.trials, lambda case: self._at_failure(case, 0.3))
        self._confirm()
        self._tilt([case for _, case in witnesses])

    def _sweep(self) -> None:
        effort, inputs = self.effort, self.inputs
        pinned = inputs.pinned(derive(self.seed, "pinned")) if effort.pinned else ()
        usual = inputs.drawn(derive(self.seed, "sweep"), effort.sweep, effort.work)
        large = inputs.drawn(
            derive(self.seed, "large"), effort.large, effort.large_work, rows=0.999
        )
        for case, recipe in itertools.chain(((edge, None) for edge in pinned), usual, large):
            self._visit(case, effort.sweep_calls, recipe)

    def _visit(self, case: Case, calls: int, recipe: Recipe | None = None) -> Trial:
        self.trials.append(trial := Trial(case, recipe))
        return self.caller.draw(trial, calls)

    def _hardest(self, claims: Sequence[Claim]) -> list[Trial]:
        """Hardest first, and of equally hard inputs the one that was tried first."""
        scored = [(_hardness(trial, claims), trial) for trial in self.trials]
        return [
            trial for score, trial in sorted(scored, key=lambda pair: -pair[0]) if score > -math.inf
        ]

    def _climb(self) -> None:
        """Every call has one seed, so that two heights differ by their inputs and not by luck."""
        broken, seed = self.broken(), derive(self.seed, "climb")
        claims = [c for c in self.caller.claims if isinstance(c, Always | Rate) and c not in broken]
        heights: dict[object, float | None] = {}

        def height(place: Place) -> float | None:
            case = self._at_failure(place.case, PROBES[0])
            if case.key not in heights and size_of(case) <= SMALL and self.caller.takes(case):
                self.trials.append(trial := Trial(case, place.recipe))
                self.caller.draw(trial, 1, random.Random(seed))
                ratios = (trial.tallies[c].ratios[0] for c in claims if c in trial.tallies)
                heights[case.key] = round(max(ratios, default=0.0), 9)
            return heights.get(case.key)

        hardest = [t for t in self._hardest(claims) if t.recipe and size_of(t.case) <= SMALL]
        if self.effort.climb and (starts := [Place(t.case, t.recipe) for t in hardest[:STARTS]]):
            start = max(starts, key=lambda place: height(place) or 0)
            climb(start, height, self.inputs.build, self.effort.climb, np.random.default_rng(seed))

    def _nudge(self) -> None:
        """Small steps from inputs that nearly miss. Budgets rise in jumps, so the same error at a
        slightly finer precision, or a little way along the grid, is often a miss."""
        claims, rng = self.tester.open, self.caller.random
        near = [t for t in self._hardest(claims)[:30] if size_of(t.case) <= SMALL]
        for _ in range(self.effort.nudges if near else 0):
            near.sort(key=lambda trial: -_nearness(trial, claims))
            parent = rng.choice(near[:6])
            if (ratio := _nearness(parent, claims)) > 0.4:
                case = self._at_failure(nudged(parent.case, ratio, rng), PROBES[0])
                if self.caller.takes(case):
                    near.append(self._visit(case, 1))

    def _probe(self) -> None:
        """Tell hard inputs from unlucky calls, then ask the hardest for a small `failure`."""
        if not self.effort.probe:
            return
        small = [trial for trial in self._hardest(self.tester.open) if size_of(trial.case) <= SMALL]
        for trial in small[:10]:
            self.caller.draw(trial, self.effort.probe // 16)
        ranked = [trial for trial in self._hardest(self.tester.open) if trial in small[:10]]
        for trial in ranked[:1]:
            for failure in PROBES:
                self._visit(self._at_failure(trial.case, failure), self.effort.probe)

    def _follow_up(self) -> None:
        """Spend calls on whichever input looks likeliest to be broken, doubling them each time."""
        budget, leads = self.effort.follow_up, self.trials
        while len(self.tested) < self.effort.suspects:
            claims = self.tester.open
            leads = [t for t in leads if t not in self.tested and _evidence(t, claims) > CLEARED]
            if suspects := [lead for lead in leads if _suspect(lead, claims)]:
                # The input that gives evidence fastest is the cheapest to test; then the smallest.
                lead = max(
                    suspects,
                    key=lambda t: (min(_evidence(t, claims) / t.calls, 1), -size_of(t.case)),
                )
                self.tested.add(lead)
                self.tester.test_suspect(lead)
            elif leads and budget > 0:
                lead = max(leads, key=lambda t: _evidence(t, claims) - math.log(t.calls) / 2)
                calls = min(max(lead.calls, 2), 32)
                budget -= calls
                self.caller.draw(lead, calls)
            else:
                break

    def _confirm(self) -> None:
        """Each claim's hardest binding input, and the hardest overall, must pass afresh."""
        chosen: dict[Trial, list[Claim]] = {}
        rates = [claim for claim in self.tester.open if claim.kind == "rate"]
        trivial = rates and constant_suffices(
            rates[0], (t.case for t in self.trials), self.caller.answers
        )
        for claims, count in [(rates, self.effort.hardest), *(([c], 1) for c in self.tester.open)]:
            for trial in () if trivial and claims[0] in rates else self._binding(claims, count):
                chosen.setdefault(trial, []).extend(rates if claims[0].kind == "rate" else claims)
        calls = 2 if self.caller.partner else 1
        # A large `failure` is quick to decide. One small input also gets the commoner 0.1.
        finer = next((t for t in chosen if size_of(t.case) <= SMALL and self.effort.probe), None)
        for trial, claims in chosen.items():
            failure = 0.1 if trial is finer else 0.3 / calls
            if set(claims) & set(self.tester.open):
                self.tester.test_for_pass(
                    self._at_failure(trial.case, failure), list(dict.fromkeys(claims))
                )

    def _tilt(self, witnesses: list[Case]) -> None:
        """Last, since tilted calls can only refute: the hardest inputs, at the least `failure`."""
        if not (self.effort.tilts and self.caller.sealed and self.caller.operation.may_fail):
            return
        ranked = [t for t in self._hardest(self.tester.open) if t.calls >= 4]
        distinct = {t.case.key[0]: t.case for t in reversed(ranked[:30])}
        hardest = [t.case for t in ranked if distinct.get(t.case.key[0]) is t.case][:TILTED_INPUTS]
        cases = [self._at_failure(case, PROBES[0]) for case in (*witnesses, *hardest)]
        self.tester.test_tilted([case for case in cases if case.failure <= 1e-3], self.effort.tilts)

    def _binding(self, claims: Sequence[Claim], count: int) -> list[Trial]:
        found: dict[bytes, Trial] = {}
        ranked = self._hardest(claims)
        # A law is tested whole only where it has few outcomes, so those inputs come first.
        ranked.sort(
            key=lambda t: any(
                tally.law and not tally.law.whole for c, tally in t.tallies.items() if c in claims
            )
        )
        for trial in ranked:
            if len(found) < count and binds(claims[0], trial.case):
                found.setdefault(trial.case.key[0], trial)
        return list(found.values())

    def _at_failure(self, case: Case, wanted: float) -> Case:
        """The input at the nearest `failure` that the implementation takes."""
        for failure in (wanted, 0.1, 0.05, 0.01) if "failure" in case.settings else ():
            changed = case.but(failure=allowed_failure(self.inputs.limits, failure))
            if self.caller.takes(changed):
                return changed
        return case


def _suspect(trial: Trial, claims: Sequence[Claim]) -> bool:
    """One early miss at a modest `failure` is cheaper to follow up than to test."""
    return _evidence(trial, claims) >= (SUSPECT if trial.calls >= 8 else 2 * SUSPECT)


def _nearness(trial: Trial, claims: Sequence[Claim]) -> float:
    """The largest error ÷ bound that was no miss."""
    ratios = (ratio for c in claims if c in trial.tallies for ratio in trial.tallies[c].ratios)
    return max((ratio for ratio in ratios if ratio <= 1), default=0.0)


def _hardness(trial: Trial, claims: Sequence[Claim]) -> float:
    return round(
        max((trial.tallies[c].hardness for c in claims if c in trial.tallies), default=-math.inf), 6
    )


def _evidence(trial: Trial, claims: Sequence[Claim]) -> float:
    return max((trial.tallies[c].evidence for c in claims if c in trial.tallies), default=0.0)
