"""`qmlspec accept`"""

from pathlib import Path
from typing import Annotated

import typer

from qmlspec.conformance.cli.check import Pattern


def accept(
    report: Annotated[Path, typer.Argument(help="A report saved by check --json.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why these failures are lived with.")],
    known: Annotated[Path, typer.Option(metavar="FILE", help="The file to add to.")] = Path(
        "known-failures.json"
    ),
    pattern: Pattern = None,
) -> None:
    """Add a report's failures to a known-failures file, for check --known."""
    from qmlspec.conformance.errors import UsageError
    from qmlspec.conformance.results.known import accept as add
    from qmlspec.conformance.results.storage import read_report
    from qmlspec.conformance.words import counted, printable

    added = add(read_report(report), known, reason, pattern)
    if not added:
        raise UsageError(f"{report} has no matching failure that {known} lacks")
    for entry in added:
        typer.echo(printable(f"  {entry.claim}  {entry.implementation}  ({entry.workload})"))
    typer.echo(printable(f"added {counted(len(added), 'known failure')} to {known}"))
