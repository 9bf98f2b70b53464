"""`qmlspec compare`"""

from pathlib import Path
from typing import Annotated

import typer


def compare(
    old: Annotated[Path, typer.Argument(help="The baseline: a report saved by check --json.")],
    new: Annotated[Path, typer.Argument(help="The report to judge.")],
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write it for a pull request.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List every measurement, moved or not.")
    ] = False,
) -> None:
    """Find what got worse between two reports.

    Exits with 1 on a worse verdict, lost coverage, or a significant rise of over 10% in
    error ÷ bound or in queries, and with 2 if the reports have nothing to compare.
    """
    from qmlspec.conformance.files import write_atomically
    from qmlspec.conformance.render.comparison import comparison_markdown, comparison_text
    from qmlspec.conformance.render.outputs import check_targets
    from qmlspec.conformance.results.storage import read_report
    from qmlspec.conformance.tracking import compare as tracking

    check_targets(comparison=markdown, keep=[old, new])
    comparison = tracking.compare(read_report(old), read_report(new))
    if markdown:
        write_atomically(markdown, comparison_markdown(comparison, everything=everything))
    typer.echo(comparison_text(comparison, everything=everything))
    raise typer.Exit(int(comparison.regressed))
