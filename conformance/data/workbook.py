"""One sheet of an .xlsx workbook as CSV, a line for each row, so that the same rules read it."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from qmlspec.conformance.data import limits
from qmlspec.conformance.data.cells import is_number, written
from qmlspec.conformance.data.draft import listed
from qmlspec.conformance.data.lines import Text
from qmlspec.conformance.errors import UsageError


def sheet_as_text(path: Path, sheet: str | None, decimal: str | None) -> tuple[Text, list[str]]:
    """The sheet with tabs between its cells, and a note that names it if there are others."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise UsageError(
                    "this is a zip archive, such as .npz or .ods, but not an .xlsx workbook; "
                    "save the table as CSV, .xlsx, Parquet or .npy"
                )
            limits.refuse_bytes(sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            chosen = _choose(book.worksheets, sheet)
            text = _text(_rows(chosen, decimal or "."))
    except UsageError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UsageError(f"this zip archive is not a whole .xlsx workbook: {error!r}") from error
    return text, [f"Read the sheet {chosen.title!r}."] * (len(book.worksheets) > 1)


def _choose(sheets: list[Any], name: str | None) -> Any:
    titles = [sheet.title for sheet in sheets]
    if name is not None:
        if name not in titles:
            raise UsageError(f"there is no sheet {name!r}; there are {listed(titles)}")
        return sheets[titles.index(name)]
    tables = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _has_table(sheet)]
    if len(tables) > 1:
        found = listed([sheet.title for sheet in tables])
        raise UsageError(f"the sheets {found} hold numbers; choose one with --sheet")
    return (tables or sheets)[0]


def _has_table(sheet: Any) -> bool:
    return sum(any(map(is_number, row)) for row in islice(_rows(sheet, "."), 500)) > 1


def _rows(sheet: Any, mark: str) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs declare wrong ones
    for row in sheet.iter_rows(values_only=True):
        cells = [_cell(value, mark) for value in row]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _cell(value: object, mark: str) -> str:
    text = written(value, mark)
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


def _text(rows: Iterator[list[str]]) -> Text:
    lines, width, size = [], 0, 0
    for cells in rows:
        lines.append("\t".join(cells).encode())
        width, size = max(width, len(cells)), size + len(lines[-1]) + 1
        limits.refuse_bytes(size)
    limits.refuse_shape(sum(map(bool, lines)), width)
    padded = (line and line + b"\t" * (width - 1 - line.count(b"\t")) for line in lines)
    return Text(b"\n".join(padded), "utf_8")
