"""The options of every command that reads a table."""

from typing import Annotated

import typer
from typer.models import OptionInfo


def _option(metavar: str, text: str) -> OptionInfo:
    option: OptionInfo = typer.Option(metavar=metavar, help=text, rich_help_panel="Reading a table")
    return option


Drop = Annotated[list[str] | None, _option("COLUMN", "A column to leave out. May be repeated.")]
Header = Annotated[int | None, _option("LINE", "The line that names the columns, or 0 for none.")]
Separator = Annotated[str | None, _option("CHARACTER", "Between cells, such as ';', tab or space.")]
Decimal = Annotated[str | None, _option("MARK", "The decimal mark, '.' or ','.")]
Missing = Annotated[
    list[str] | None, _option("CODE", "A word or number for a missing value. May be repeated.")
]
Sheet = Annotated[str | None, _option("NAME", "The sheet of an .xlsx workbook.")]
