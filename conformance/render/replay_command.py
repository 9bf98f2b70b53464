"""The shell command that repeats a result."""

import shlex
from pathlib import Path

from qmlspec.conformance.results.records import Report, Result
from qmlspec.conformance.words import HIDDEN, printable


def replay_command(report: Report, result: Result, report_path: Path | None) -> str:
    """The shell command that repeats `result`: from the saved report, or else from the seed."""
    if report_path is None:
        words = ["check", *_check_arguments(report, result)]
    else:
        words = ["replay", _positional(str(report_path)), *_selection(report, result)]
    return " ".join(map(_quoted, ["qmlspec", *words]))


def measure_command(report: Report, result: Result) -> str:
    """The shell command that finds the precision which the implementation does keep."""
    words = ["measure", _positional(result.implementation), "-k", result.claim]
    uncapped = report.model_copy(
        update={"options": {n: v for n, v in report.options.items() if n != "calls"}}
    )
    return " ".join(map(_quoted, ["qmlspec", *words, *_shared_options(uncapped, result)]))


def _selection(report: Report, result: Result) -> list[str]:
    rivals = [other for other in report.results if other.claim == result.claim]
    words = [result.claim]
    if any(other.implementation != result.implementation for other in rivals):
        words += ["--implementation", result.implementation]
    if any(other.workload != result.workload for other in rivals):
        words += ["--workload", result.workload]
    return words


def _check_arguments(report: Report, result: Result) -> list[str]:
    # Under --calls, the claims that are checked together decide what each one gets.
    pattern = report.pattern if "calls" in report.options else result.claim
    words = [_positional(result.implementation), *(["-k", pattern] if pattern else [])]
    words += ["--seed", str(report.seed)]
    if report.profile != "quick":
        words += ["--profile", report.profile]
    if result.against:
        words += ["--against", result.against]
    return words + _shared_options(report, result)


def _shared_options(report: Report, result: Result) -> list[str]:
    loaded = report.implementations.get(result.implementation)
    words = ["--python", loaded.python] if loaded and loaded.python else []
    if result.workload not in ("synthetic", "mnist"):
        words += ["--workload", result.workload]
    for name, values in {"spec": list(report.specs), **report.options}.items():
        for value in values if isinstance(values, list) else [values]:
            words += [f"--{name}", value if isinstance(value, str) else f"{value:.15g}"]
    return words


def _positional(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _quoted(word: str) -> str:
    """Quote for a shell. Hidden characters need $'…', so that they show and still paste."""
    if printable(word) == word:
        return shlex.quote(word)
    escaped = word.replace("\\", "\\\\").replace("'", "\\'")
    return "$'" + HIDDEN.sub(lambda found: _shell_escape(found[0]), escaped) + "'"


def _shell_escape(character: str) -> str:
    # Python holds each undecodable byte of a file name as one of these surrogates.
    errors = "surrogateescape" if "\udc80" <= character <= "\udcff" else "surrogatepass"
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors=errors))
