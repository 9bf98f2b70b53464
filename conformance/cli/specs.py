"""`qmlspec specs`: the catalogue of claims."""

from typing import Annotated

import typer

from qmlspec.conformance.cli.check import Spec
from qmlspec.conformance.errors import UsageError


def specs(
    pattern: Annotated[
        str, typer.Option("-k", metavar="PATTERN", help="Only claims whose name contains this.")
    ] = "",
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    spec: Spec = None,
) -> None:
    """List every claim with its formula, kind, domain and source."""
    from qmlspec.conformance.render import catalogue
    from qmlspec.conformance.runner.spec_files import catalogue_of, read_specs

    operations = catalogue_of(read_specs(spec))
    if not (entries := catalogue.select(operations, pattern)):
        known = ", ".join(operations)
        raise UsageError(f"no claim's name contains {pattern!r}; the operations are {known}")
    print(catalogue.markdown(entries) if markdown else catalogue.text(entries))
