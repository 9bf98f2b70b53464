"""Taking over the finished part of an earlier run, if nothing has changed since."""

from qmlspec.conformance.adapters.adapter import borrowed
from qmlspec.conformance.adapters.dependencies import digests
from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.results.records import Report
from qmlspec.conformance.runner.run import Run


def resume(run: Run, earlier: Report) -> None:
    """Raises UsageError unless the code, the data and the settings are as they were."""
    now = run.report()
    for name in ("seed", "profile", "corpus", "versions", "specs", "claims", "options"):
        if getattr(earlier, name) != getattr(now, name):
            raise UsageError(f"cannot resume: the saved run differs from this one in its {name}")
    if earlier.implementations.keys() != now.implementations.keys():
        raise UsageError("cannot resume: the saved run differs in its implementations")
    for name in now.implementations:
        _refuse_changes(run, earlier, name)
    if not set(run.plan.notices) <= set(earlier.notices):
        raise UsageError("cannot resume: the saved run had other data or other noise")
    done = {
        (r.implementation, r.against, r.claim, r.workload): r for r in earlier.results if r.finished
    }
    for index, task in run.pending.items():
        wanted = [claim for claim in task.claims if claim in run.claims]
        saved = [
            done.get((task.implementation.name, task.against, c, task.workload.name))
            for c in wanted
        ]
        # The known failures may have changed, so what they touch is judged again.
        if not task.excuses and all(result and not result.known for result in saved):
            run.plan.results[index] = [result for result in saved if result]


def _refuse_changes(run: Run, earlier: Report, name: str) -> None:
    before, now = earlier.implementations[name], run.plan.provenance[name]
    with borrowed(run.implementations[name], run.options.bounds, run.catalogue) as adapter:
        now.dependencies.update(digests(adapter.dependencies(before.dependencies)))
    changed = [key for key, old in before.dependencies.items() if now.dependencies.get(key) != old]
    if changed or before.model_copy(update={"dependencies": now.dependencies}) != now:
        raise UsageError(
            f"cannot resume: {name} differs from the saved run's"
            + (f" in {', '.join(sorted(changed)[:5])}" if changed else "")
            + ". Leave out --resume to start afresh"
        )
