"""`qmlspec report`"""

from pathlib import Path
from typing import Annotated

import typer

from qmlspec.conformance.errors import UsageError


def report(
    file: Annotated[Path, typer.Argument(help="A report saved by check --json.")],
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one self-contained page.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a Markdown summary.")
    ] = None,
    history: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add this history's trends to the page.")
    ] = None,
) -> None:
    """Render a saved report. With no option, print the Markdown summary."""
    from qmlspec.conformance.render.markdown import render_markdown
    from qmlspec.conformance.render.outputs import write_outputs
    from qmlspec.conformance.results.storage import read_report

    if history and not html:
        raise UsageError("--history needs --html: only the page shows trends")
    saved = read_report(file)
    if html or junit or markdown:
        write_outputs(
            saved, source=file, junit=junit, html=html, markdown=markdown, history=history
        )
    else:
        typer.echo(render_markdown(saved, file), nl=False)
