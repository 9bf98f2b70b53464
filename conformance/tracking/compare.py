"""What got worse, and what got better, from one report to another."""

from collections.abc import Iterator
from dataclasses import replace

from qmlspec.conformance.reports.model import Report, Result
from qmlspec.conformance.tracking.coverage import lost_coverage
from qmlspec.conformance.tracking.findings import Comparison, Finding
from qmlspec.conformance.tracking.shifts import Measurement, measurements, shifts

_SEVERITY = {"pass": 0, "inconclusive": 1, "fail": 2, "error": 2}
Key = tuple[str, str | None, str, str]


def compare(old: Report, new: Report) -> Comparison:
    """Compare verdicts, coverage, error ÷ bound and queries. The seeds need not be the same."""
    renamed = _renamed(old, new)
    earlier, later = _checked(old, renamed), _checked(new, {})
    reworded = {name for name in old.claims if _meaning(old, name) != _meaning(new, name)}
    reworded &= new.claims.keys()
    findings = list(_dropped([r for key, r in earlier.items() if key not in later], new, renamed))
    measured: list[Measurement] = []
    compared = 0
    for key, result in later.items():
        if key not in earlier:
            findings.append(_added(result))
        elif result.claim in reworded:
            verdicts = f"{earlier[key].verdict} → {result.verdict}"
            findings.append(Finding(0, result, f"not compared: the claim changed ({verdicts})"))
        else:
            compared += 1
            findings += _changes(earlier[key], result, same_corpus=old.corpus == new.corpus)
            measured += measurements(earlier[key], result)
    return Comparison(compared, findings, shifts(measured), list(_notes(old, new, renamed)))


def _renamed(old: Report, new: Report) -> dict[str, str]:
    """Two reports of one implementation each are about the same one, however it was typed."""
    before, after = ({result.implementation for result in each.results} for each in (old, new))
    single = len(before) == len(after) == 1 and before != after
    return {before.pop(): after.pop()} if single else {}


def _key(result: Result, renamed: dict[str, str]) -> Key:
    name = renamed.get(result.implementation, result.implementation)
    return name, result.against, result.claim, result.workload


def _checked(report: Report, renamed: dict[str, str]) -> dict[Key, Result]:
    return {_key(r, renamed): r for r in report.results if r.verdict != "not_implemented"}


def _meaning(report: Report, claim: str) -> tuple[str, str] | None:
    promise = report.claims.get(claim)
    return (promise.kind, promise.statement) if promise else None


def _dropped(lost: list[Result], new: Report, renamed: dict[str, str]) -> Iterator[Finding]:
    listed = {_key(result, {}): result for result in new.results}
    for result in lost:
        name = renamed.get(result.implementation, result.implementation)
        finding = Finding(
            1, result.model_copy(update={"implementation": name}), "no longer checked"
        )
        if now := listed.get(_key(result, renamed)):
            yield Finding(1, now, f"{result.verdict} → not implemented", now.message)
        elif new.pattern and new.pattern not in result.claim:
            yield replace(finding, quote=f"-k {new.pattern}")
        else:
            yield finding


def _added(result: Result) -> Finding:
    change = f"newly checked: {result.verdict}"
    if result.broken and result.known is None:
        return Finding(1, result, change, result.message)
    return Finding(-1 if result.verdict == "pass" else 0, result, change)


def _changes(old: Result, new: Result, *, same_corpus: bool) -> Iterator[Finding]:
    if old.finished and not new.finished:
        yield Finding(1, new, "unfinished: the run was interrupted")
    elif old.verdict != new.verdict:
        worse = _SEVERITY[new.verdict] - _SEVERITY[old.verdict]
        quote = new.message if worse >= 0 else ""
        yield Finding((worse > 0) - (worse < 0), new, f"{old.verdict} → {new.verdict}", quote)
    if lost := lost_coverage(old, new, same_corpus=same_corpus):
        yield Finding(1, new, "covers less", lost)
    elif lost_coverage(new, old, same_corpus=same_corpus):
        yield Finding(-1, new, "covers more")
    elif same_corpus and new.samples:
        gone = {sample.input for sample in old.samples} - {sample.input for sample in new.samples}
        if gone:
            yield Finding(0, new, f"{len(gone)} of {len(old.samples)} corpus inputs not compared")


def _notes(old: Report, new: Report, renamed: dict[str, str]) -> Iterator[str]:
    for before, after in renamed.items():
        yield f"Comparing {before} with {after}."
    if old.corpus != new.corpus:
        yield (
            f"The corpus changed from version {old.corpus} to {new.corpus}: errors and queries"
            " are compared only on the inputs that both have."
        )
    if old.profile != new.profile:
        yield (
            f"The profile changed from {old.profile} to {new.profile}: errors and queries are"
            " compared on the calls that both made, but the verdicts had different budgets."
        )
