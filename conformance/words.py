"""Wording that the terminal, JUnit, Markdown and HTML share."""

import re
import shlex
from pathlib import Path

from qmlspec.conformance.results.records import Report, Result

# Controls, invisible and direction-changing marks, line separators, surrogates, non-characters.
_HIDDEN = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff]"
)


def printable(text: str, *, lines: bool = False) -> str:
    """`text` with whatever could steer a terminal, or break XML, as a visible escape."""
    if lines:
        return "\n".join(map(printable, text.split("\n")))
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def replay_command(report: Report, result: Result, report_path: Path | None) -> str:
    """The shell command that repeats `result`: from the saved report, or else from the seed."""
    if report_path is None:
        words = ["check", *_check_arguments(report, result)]
    else:
        words = ["replay", _positional(str(report_path)), *_selection(report, result)]
    return " ".join(map(_quoted, ["qmlspec", *words]))


def summary(report: Report) -> str:
    """One line of counts. Whatever qualifies a clean run is always in it."""
    counts, results = report.counts, report.results
    known = sum(result.broken and result.known is not None for result in results)
    restricted = sum(result.restricted and result.verdict == "pass" for result in results)
    unfinished = sum(not result.finished for result in results)
    parts = [
        f"{counts['pass']} passed" + (f" ({restricted} restricted)" if restricted else ""),
        f"{counts['fail']} failed",
        counts["error"] and counted(counts["error"], "error"),
        known and f"{known} of those known",
        counts["inconclusive"] and f"{counts['inconclusive']} inconclusive",
        f"{counts['not_implemented']} not implemented",
        unfinished and f"{unfinished} unfinished",
        report.regressions and counted(len(report.regressions), "regression"),
    ]
    return ", ".join(str(part) for part in parts if part)


def counted(number: int, noun: str) -> str:
    """For example "1 call" or "2,000 calls"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def subject(implementation: str, against: str | None) -> str:
    """Who a result is about."""
    return f"{implementation} against {against}" if against else implementation


def figure(value: float) -> str:
    """A measurement to three significant figures, or whole if it is a modest count."""
    return f"{value:,.0f}" if 100 <= value < 1e6 else re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.3g}")


def times(factor: float) -> str:
    """A factor, such as 1.25 or 1.00."""
    return f"{factor:.2f}" if 0.1 <= factor < 10 else figure(factor)


def aligned(rows: list[list[str]]) -> str:
    """Indented columns for a terminal."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(60, max(map(len, column))) for column in zip(*cells, strict=True)]
    return "\n".join(("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def _selection(report: Report, result: Result) -> list[str]:
    rivals = [other for other in report.results if other.claim == result.claim]
    words = [result.claim]
    if any(other.implementation != result.implementation for other in rivals):
        words += ["--implementation", result.implementation]
    if any(other.workload != result.workload for other in rivals):
        words += ["--workload", result.workload]
    return words


def _check_arguments(report: Report, result: Result) -> list[str]:
    words = [_positional(result.implementation), "-k", result.claim, "--seed", str(report.seed)]
    subject = report.implementations.get(result.implementation)
    if report.profile != "quick":
        words += ["--profile", report.profile]
    if subject and subject.python:
        words += ["--python", subject.python]
    if result.against:
        words += ["--against", result.against]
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
    return "$'" + _HIDDEN.sub(lambda found: _shell_escape(found[0]), escaped) + "'"


def _shell_escape(character: str) -> str:
    # Python holds each undecodable byte of a file name as one of these surrogates.
    errors = "surrogateescape" if "\udc80" <= character <= "\udcff" else "surrogatepass"
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors=errors))
