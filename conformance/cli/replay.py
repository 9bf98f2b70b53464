"""`qmlspec replay`"""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from qmlspec.conformance.cli.check import Python, Spec


def replay(
    report: Annotated[Path, typer.Argument(help="A report saved by check --json.")],
    claim: Annotated[
        str | None, typer.Argument(help="A claim or an operation; by default all.")
    ] = None,
    implementation: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this one's failures.")
    ] = None,
    workload: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this workload's.")
    ] = None,
    worst: Annotated[
        bool, typer.Option("--worst", help="The worst input, not the smallest.")
    ] = False,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For one call; by default the run's.")
    ] = None,
    python: Python = None,
    spec: Spec = None,
) -> None:
    """Run a report's counterexamples again, on the implementation that it names.

    Exits with 1 if one is still broken, and 0 if none is.
    """
    from qmlspec.conformance.errors import UsageError
    from qmlspec.conformance.render.evidence import as_text, witnesses
    from qmlspec.conformance.results.storage import read_report
    from qmlspec.conformance.runner import replaying
    from qmlspec.conformance.words import printable

    saved = read_report(report)
    broken = [result for result in saved.results if result.broken and result.smallest]
    chosen = [
        result
        for result in broken
        if claim in (None, result.claim, result.operation)
        and implementation in (None, result.implementation)
        and workload in (None, result.workload)
    ]
    if not chosen:
        others = ", ".join(dict.fromkeys(result.claim for result in broken)) or "none"
        raise UsageError(f"{report} has no such counterexample; its broken claims: {others}")
    still = False
    for old in chosen:
        new = replaying.replay(
            saved, old, {"timeout": timeout, "python": python, "spec": spec or None}, worst=worst
        )
        still |= new.broken
        heading = new.verdict.upper() if new.broken else "NOT REPRODUCED"
        typer.echo(printable(f"{heading}  {new.claim}  {new.implementation}  ({new.workload})"))
        lines = [(label.replace("smallest", "input"), text) for label, text in witnesses(new)]
        typer.echo(textwrap.indent(as_text(lines or [("reason", new.message)]), "  "))
    raise typer.Exit(int(still))
