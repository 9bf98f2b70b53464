"""`size` promises independent results. Those that share their luck look right one by one."""

from collections.abc import Callable, Sequence

import numpy as np

from qmlspec.conformance.adapters.connection import AdapterError
from qmlspec.conformance.engine.caller import Caller
from qmlspec.conformance.engine.margins import BATCH
from qmlspec.conformance.engine.tester import Tester
from qmlspec.conformance.engine.trial import SMALL, BrokenCallError, Trial, size_of
from qmlspec.spec.case import Case

TESTS = 20


def try_batches(tester: Tester, trials: Sequence[Trial], lenient: Callable[[Case], Case]) -> None:
    """If misses only ever came in whole batches, test whole batches, at a `lenient` failure."""
    caller, claims = tester.caller, tester.open
    if "size" not in caller.keywords or caller.partner or not claims:
        return
    tallies = [(trial, trial.tallies[c]) for trial in trials for c in claims if c in trial.tallies]
    missed = [trial for trial, tally in tallies if tally.miss and size_of(trial.case) <= SMALL]
    if missed and not any(tally.split for _, tally in tallies):
        case = lenient(missed[0].case)
        for _ in range(TESTS):
            batch = tester.examine(case, 3 * BATCH).tallies
            if tester.open != claims or any(tally.split and tally.miss for tally in batch.values()):
                return
    refuse_copies(caller, trials)


def refuse_copies(caller: Caller, trials: Sequence[Trial]) -> None:
    """Count it as an error if the corpus's batches were copies of one result."""
    if copied := next(filter(_copies, trials), None):
        cause = AdapterError("with `size` it returned copies of one result, not independent ones")
        caller.error = caller.error or BrokenCallError(copied.case, cause, caller.adapter.name)


def _copies(trial: Trial) -> bool:
    """Whether errors differ between four or more of the corpus's batches, and never within one.

    Independent results fall so with probability under 4/C(64, 16), about 1e-14.
    """
    for tally in trial.tallies.values() if trial.fixed >= 4 * BATCH else ():
        batches = np.reshape(tally.ratios[: trial.fixed], (-1, BATCH))
        if batches.size and not np.ptp(batches, axis=1).any() and np.ptp(batches) > 1e-3:
            return True
    return False
