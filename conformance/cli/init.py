"""`qmlspec init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from qmlspec.conformance.cli.check import Spec


def init(
    operations: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OPERATION]...",
            help="By default those of --spec, or squared_distance, or amplitude if sealed. "
            "`qmlspec specs` lists them.",
        ),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ] = Path("adapter.py"),
    spec: Spec = None,
    sealed: Annotated[
        bool, typer.Option("--sealed", help="Take oracles, and run circuits on the machine.")
    ] = False,
) -> None:
    """Write a starter adapter for the chosen operations."""
    from qmlspec.conformance.errors import UsageError
    from qmlspec.conformance.files import write_atomically
    from qmlspec.conformance.render.starter import starter
    from qmlspec.conformance.runner.spec_files import catalogue_of, read_specs
    from qmlspec.conformance.words import printable

    catalogue = catalogue_of(read_specs(spec))
    own = [n for n, op in catalogue.items() if not op.built_in or any(c.added for c in op.claims)]
    specs = [word for file in spec or () for word in ("--spec", str(file))]
    command = shlex.join(["qmlspec", "check", str(output), *specs])
    usual = ["amplitude" if sealed else "squared_distance"]
    source = starter(operations or own or usual, catalogue, command, sealed=sealed)
    if output.exists():
        raise UsageError(f"{output} exists already, and was left alone: name another with --output")
    write_atomically(output, source)
    typer.echo(printable(f"wrote {output}. Fill it in, then run: {command}"))
