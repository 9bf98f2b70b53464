"""`qmlspec history`"""

from pathlib import Path
from typing import Annotated

import typer

from qmlspec.conformance.errors import UsageError


def history(
    store: Annotated[Path, typer.Argument(help="The folder given to check --record.")],
    pattern: Annotated[
        str, typer.Option("-k", metavar="PATTERN", help="Only claims whose name contains this.")
    ] = "",
    add: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="First record this saved report. May be repeated."),
    ] = None,
) -> None:
    """Show each claim's margin over time, and the runs at which it moved."""
    from qmlspec.conformance.render.history import render_history
    from qmlspec.conformance.results.storage import read_report
    from qmlspec.conformance.tracking.history import read_history, record
    from qmlspec.conformance.tracking.trends import find_trends
    from qmlspec.conformance.words import printable

    for path in add or []:
        record(read_report(path), store)
    runs = read_history(store)
    if not runs:
        raise UsageError(printable(f"{store} has no runs: record one with check --record"))
    trends = find_trends(runs, pattern)
    if not trends:
        raise UsageError(printable(f"no run in {store} checked a claim that contains '{pattern}'"))
    typer.echo(render_history(runs, trends))
