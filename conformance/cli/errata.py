"""`qmlspec errata`: false statements, refuted as you watch."""

from typing import Annotated

import typer

from qmlspec.conformance.errors import UsageError


def errata(
    pattern: Annotated[
        str, typer.Option("-k", metavar="PATTERN", help="Only errata whose name contains this.")
    ] = "",
) -> None:
    """Run the counterexample to each false statement, and show its correction holding there."""
    from qmlspec.conformance.render.catalogue import erratum_text
    from qmlspec.spec.errata import ERRATA

    chosen = [erratum for name, erratum in ERRATA.items() if pattern in name]
    if not chosen:
        raise UsageError(f"no erratum's name contains {pattern!r}; they are {', '.join(ERRATA)}")
    examples = [erratum.run() for erratum in chosen]
    print("\n\n".join(map(erratum_text, chosen, examples)))
    if not all(example.stands for example in examples):
        raise typer.Exit(1)
