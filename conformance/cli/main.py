"""The `qmlspec` command."""

import signal
import sys

import typer

from qmlspec.conformance.cli.accept import accept
from qmlspec.conformance.cli.check import check
from qmlspec.conformance.cli.compare import compare
from qmlspec.conformance.cli.cost import cost
from qmlspec.conformance.cli.errata import errata
from qmlspec.conformance.cli.history import history
from qmlspec.conformance.cli.init import init
from qmlspec.conformance.cli.measure import measure
from qmlspec.conformance.cli.replay import replay
from qmlspec.conformance.cli.report import report
from qmlspec.conformance.cli.reproduce import reproduce
from qmlspec.conformance.cli.specs import specs
from qmlspec.conformance.cli.streams import forgive
from qmlspec.conformance.errors import UsageError

app = typer.Typer(
    help="Check quantum machine learning code against the promises of its papers.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    check,
    measure,
    init,
    replay,
    accept,
    compare,
    history,
    report,
    specs,
    errata,
    reproduce,
    cost,
):
    app.command()(command)


def main() -> None:
    """Run a command, and turn a usage error into one line and status 2."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # CI cancels a job with it
    output = forgive("stdout", 1)
    forgive("stderr", 2)
    try:
        app()
    except UsageError as error:
        from qmlspec.conformance.words import printable

        print(f"qmlspec: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as ending:
        sys.stdout.flush()
        # A reader that has left, such as `head`, wanted no more. A full disk is a loss.
        if output.error is None or isinstance(output.error, BrokenPipeError):
            raise
        print(f"qmlspec: cannot write standard output: {output.error.strerror}", file=sys.stderr)
        sys.exit(ending.code or 2)
