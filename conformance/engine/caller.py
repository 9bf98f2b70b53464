"""Where calls are made and judged. All the claims of a task share every call."""

import contextlib
import random
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from qmlspec.conformance.adapters.adapter import Adapter, Answers
from qmlspec.conformance.adapters.connection import AdapterError, TimedOutError
from qmlspec.conformance.engine.trial import BrokenCallError, Tally, Trial, size_of
from qmlspec.conformance.engine.trivial import first_of, packed
from qmlspec.conformance.machine.usage import Usage
from qmlspec.spec.arrays import Array
from qmlspec.spec.case import Case
from qmlspec.spec.claims import Claim, Finite, Judged
from qmlspec.spec.limits import Limits
from qmlspec.spec.operations import Operation
from qmlspec.spec.outcomes import Drawn, Within

if TYPE_CHECKING:
    from qmlspec.conformance.machine.computer import Tilt

HUGE = 1e70
"""Stands in for anything larger or not finite, so that a judge can take fourth powers."""
LARGEST_BATCH, BATCH_ENTRIES = 256, 2**19
TIME_OUT = 40
"""How many crashes one time-out counts for, against a caller's patience."""


class OutOfPatienceError(Exception):
    """The implementation's process was lost too often to go on."""


class Caller:
    """Counts the calls, and remembers the inputs on which an `always` claim was broken."""

    def __init__(
        self,
        operation: Operation[Any],
        claims: Sequence[Claim],
        adapter: Adapter,
        second: Adapter,
        seed: int,
    ) -> None:
        self.operation, self.claims, self.adapter = operation, claims, adapter
        self.partner = claims[0].pairing.partner if claims[0].pairing else None
        self.second = second
        """Where the second call of a pair goes."""
        self.limits = Limits(second.limits[operation.name] | adapter.limits[operation.name])
        self.random = random.Random(seed)
        self.calls = self.declined = 0
        self.sealed = operation.name in adapter.sealed
        self.queries = self.metered = 0.0
        """As the machine counted them if the input is sealed; and as `meter` was told."""
        self.usage, self.answered = Usage(), 0
        self.latest: Case | None = None
        self.error: BrokenCallError | None = None
        """The first call that got no answer."""
        self.timed_out = False
        self.patience = 0
        """How many more crashes to sit through. Each costs a restart."""
        self.answers: dict[object, Any] = {}
        """The first answer of each shape."""
        self.judged: dict[Claim, set[object]] = {claim: set() for claim in claims}
        self.violations: dict[Claim, list[Trial]] = {claim: [] for claim in claims}

    @property
    def keywords(self) -> frozenset[str]:
        """Those that the implementation's function declares."""
        return self.adapter.functions[self.operation.name].keywords

    def takes(self, case: Case) -> bool:
        """Whether every call that the input leads to is in the domain, and accepted."""
        if not self.operation.admits(case):
            return False
        calls = [(self.adapter, case)]
        if self.partner:
            calls.append((self.second, other := self.partner(case).case))
            if other is not case and not self.operation.admits(other):
                return False
        try:
            for adapter, called in calls:
                with _blamed(adapter, called):
                    if not adapter.accepts(called):
                        self.declined += 1
                        return False
        except BrokenCallError as error:
            self._endure(error)
            return False
        return True

    def draw(self, trial: Trial, count: int, seeds: random.Random | None = None) -> Trial:
        """Make `count` more calls on the trial's input. Seeds are fresh unless given.

        A call with no answer is noted and the work goes on, so that it hides no wrong answer.
        """
        most = min(LARGEST_BATCH, max(1, BATCH_ENTRIES // size_of(trial.case)))
        goal = trial.calls + count
        try:
            while trial.calls < goal:
                self._batch(trial, min(most, goal - trial.calls), seeds or self.random)
        except BrokenCallError as error:
            trial.calls, trial.error = goal, error
            self._endure(error)
        return trial

    def _endure(self, error: BrokenCallError) -> None:
        self.error = self.error or error
        self.timed_out |= isinstance(error.cause, TimedOutError)
        if error.cause.fatal:
            self.patience -= TIME_OUT if isinstance(error.cause, TimedOutError) else 1
            if self.patience < 0:
                raise OutOfPatienceError from error

    def _batch(self, trial: Trial, count: int, seeds: random.Random) -> None:
        case = trial.case
        first = self._call(self.adapter, case, count, seeds)
        (answers, finite), others = _tamed(first.parts), None
        if self.partner:
            partner = self.partner(case)
            others = partner.undo(
                _tamed(self._call(self.second, partner.case, count, seeds).parts)[0]
            )
        self.answers.setdefault(case.answer_shapes, first_of(answers))
        trial.after, self.latest = trial.after or self.latest, case
        trial.calls += count
        trial.queries.append(self._queries(first) / count)
        trial.usage += [(count, first.usage)] if first.usage.circuits else []
        for claim in self.claims:
            judged: Within | Drawn | None = None
            if isinstance(claim, Finite):
                judged = Within(1.0 * ~finite, 0.0)
            elif isinstance(claim, Judged):
                judged = claim.judge(case, answers, others if self.partner else case.exact)
            if judged is None:
                continue
            if claim not in trial.tallies:
                trial.tallies[claim] = Tally(claim, case, judged)
            tally = trial.tallies[claim]
            known = tally.miss
            tally.add(judged, answers, others)
            self.judged[claim].add(case.key)
            if claim.kind == "always" and tally.miss is not known:
                self.violations[claim].append(trial)

    def tilted(self, case: Case, tilt: "Tilt") -> tuple[Any, float]:
        """One answer under a tilt, and its log-weight. It counts towards nothing but `calls`."""
        self.calls += 1
        answers = self.adapter.call(case, 1, self.random, tilt)
        return _tamed(answers.parts)[0], answers.log_weight

    def _call(self, adapter: Adapter, case: Case, count: int, seeds: random.Random) -> Answers:
        self.calls += count
        with _blamed(adapter, case):
            answers = adapter.call(case, count, seeds)
        if adapter is self.adapter:  # a rival's costs are its own
            self.queries += self._queries(answers)
            self.metered += answers.metered
            self.usage += answers.usage
            self.answered += count
        return answers

    def _queries(self, answers: Answers) -> float:
        return answers.usage.queries if self.sealed else answers.metered


def _tamed(parts: list[Array]) -> tuple[Any, Array]:
    """A batch that any judge can take, and which of its answers were finite."""
    finite = np.ones(len(parts[0]), dtype=bool)
    for part in parts:
        if (wild := ~(abs(part) < HUGE)).any():
            finite &= np.isfinite(part).reshape(len(part), -1).all(axis=1)
            huge = np.where(part[wild].real < 0, -HUGE, HUGE)
            part[wild] = huge * np.where(np.isfinite(part[wild]), 1, 2)
    return packed(parts), finite


@contextlib.contextmanager
def _blamed(adapter: Adapter, case: Case) -> Iterator[None]:
    try:
        yield
    except AdapterError as error:
        raise BrokenCallError(case, error, adapter.name) from error
