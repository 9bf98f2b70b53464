"""Which keywords a function takes, and what to tell its author if it cannot be called."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from qmlspec.conformance.errors import did_you_mean
from qmlspec.spec.operations import Operation

ON_REQUEST = ("size", "meter", "machine")


@dataclass(frozen=True)
class Signature:
    """What the harness may pass to one function."""

    keywords: frozenset[str]
    problem: str = ""
    """Why the function cannot be called, with the fix."""
    notes: tuple[str, ...] = ()
    spare: frozenset[str] = frozenset()
    """The keywords that it declares, and is not passed."""


def contract(operation: Operation[Any], *extra: str) -> str:
    """The function's first line, as the contract has it."""
    keywords = ["*", *operation.settings, "rng", *extra] if operation.settings else []
    return f"def {operation.name}({', '.join([*operation.takes, *keywords])}):"


def read_signature(
    described: Mapping[str, Any],
    operation: Operation[Any],
    given: Collection[str] = (),
    leading: int = 0,
) -> Signature:
    """From a list of keywords, or from Python parameters, `leading` of which precede the data.
    `given` are the keywords that the user sets."""
    usual = (*operation.settings, "rng")
    passed = {*usual, *ON_REQUEST, *given}
    if described.get("parameters") is None:
        listed = frozenset(described.get("keywords") or ())
        return Signature(listed & passed, spare=listed - passed)
    parameters: Sequence[Mapping[str, Any]] = described["parameters"]
    kinds = {parameter["kind"] for parameter in parameters}
    count = leading + len(operation.takes)
    positional = [p for p in parameters if p["kind"].startswith("POSITIONAL")][:count]
    rest = [p for p in parameters if p not in positional and not p["kind"].startswith("VAR")]
    keywords = {p["name"] for p in rest if p["kind"] != "POSITIONAL_ONLY"} & passed
    unknown = [p for p in rest if p["name"] not in keywords]
    hints = {p["name"]: did_you_mean(p["name"], set(usual) - keywords, 0.55) for p in unknown}
    problems = [
        f"it requires {p['name']!r}, which the contract does not pass"
        + (hints[p["name"]] or f"; give it with --set {p['name']}=VALUE")
        for p in unknown
        if p["required"]
    ]
    settings_as_data = [
        p["name"] for p in positional if p["name"] in usual and p["name"] not in operation.takes
    ]
    if (len(positional) < count and "VAR_POSITIONAL" not in kinds) or settings_as_data:
        problems.insert(0, f"it must take {', '.join(operation.takes)} by position")
    if positional and positional[0]["name"] == "self":
        problems = ["it is a method of a class: name an instance, as in file.py:instance"]
    if problems:
        return Signature(
            frozenset(keywords),
            f"wrong signature ({problems[0]}). Write {contract(operation)}",
            spare=frozenset(hints),
        )
    notes = [
        f"{operation.name} is never passed {name!r}{hint}" for name, hint in hints.items() if hint
    ]
    return Signature(
        frozenset(keywords.union(usual) if "VAR_KEYWORD" in kinds else keywords),
        notes=tuple(notes),
        spare=frozenset(hints),
    )
