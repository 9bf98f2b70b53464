"""JUnit XML: a suite for each implementation and a case for each result."""

from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree as xml

from qmlspec.conformance.render import evidence
from qmlspec.conformance.results.records import Report, Result
from qmlspec.conformance.words import printable, subject


def render_junit(report: Report, source: Path | None = None) -> bytes:
    """JUnit has no inconclusive, unimplemented or known case, so each is skipped, by that name."""
    suites: dict[str, list[Result]] = defaultdict(list)
    for result in report.results:
        suites[subject(result.implementation, result.against)].append(result)
    root = xml.Element("testsuites", name="qmlspec", time=f"{report.seconds:.3f}")
    for name, results in suites.items():
        suite = _child(root, "testsuite", name=name, timestamp=report.created)
        properties = _child(suite, "properties")
        for key in ("seed", "profile", "corpus", "commit"):
            if (value := getattr(report, key)) is not None:
                _child(properties, "property", name=key, value=str(value))
        for result in results:
            _case(suite, name, result, list(evidence.counterexample(report, result, source)))
        if report.notices:
            _child(suite, "system-err").text = "\n".join(map(printable, report.notices))
    if report.regressions is not None:
        _baseline(_child(root, "testsuite", name="baseline", timestamp=report.created), report)
    for suite in root:
        suite.attrib |= _counts(suite) | {"skipped": str(len(suite.findall(".//skipped")))}
    root.attrib |= _counts(root)  # the schemas allow no `skipped` here
    xml.indent(root)
    return bytes(xml.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _case(suite: xml.Element, name: str, result: Result, example: list[evidence.Line]) -> None:
    case = _child(suite, "testcase", classname=name, name=f"{result.claim}[{result.workload}]")
    standing = evidence.standing(result)
    lines = [("verdict", standing), *evidence.remarks(result), *example]
    text = evidence.as_text([*lines, *evidence.measurements(result)])
    if outcome := _outcome(result):
        message = ": ".join(filter(None, [standing, result.known, result.message]))
        _child(case, outcome, type=result.verdict, message=message).text = text
    else:
        _child(case, "system-out").text = text


def _baseline(suite: xml.Element, report: Report) -> None:
    changes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in report.regressions or ():
        changes[each.implementation, f"{each.claim}[{each.workload}]"].append(each.change)
    for (implementation, name), found in changes.items():
        case = _child(suite, "testcase", classname=implementation, name=f"{name} regressed")
        _child(case, "failure", type="regression", message="; ".join(found))
    if not changes:
        _child(suite, "testcase", classname="baseline", name="no regression")


def _outcome(result: Result) -> str | None:
    if result.broken and result.known is None:
        return "failure" if result.verdict == "fail" else "error"
    return None if result.verdict == "pass" else "skipped"


def _counts(parent: xml.Element) -> dict[str, str]:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
    return {name: str(len(parent.findall(f".//{tag}"))) for name, tag in tags.items()}


def _child(parent: xml.Element, tag: str, **attributes: str) -> xml.Element:
    return xml.SubElement(parent, tag, {key: printable(text) for key, text in attributes.items()})
