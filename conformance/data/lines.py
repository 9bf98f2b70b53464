"""From bytes to numbered rows of cells."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from charset_normalizer import from_bytes

from qmlspec.conformance.data import limits
from qmlspec.conformance.data.cells import is_number, is_word
from qmlspec.conformance.errors import UsageError

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
"""Latin-1 takes the bytes that 1252 lacks, so the numbers of any Windows code page are read."""
ONE_COLUMN = "\x1f"
"""The separator of a file that has none."""
Row = tuple[int, list[str]]
"""The number of a line, from 1, and its cells."""


@dataclass(frozen=True)
class Text:
    """Kept as bytes and decoded on each pass, since one emoji would quadruple a string."""

    data: bytes
    encoding: str

    @classmethod
    def of(cls, data: bytes) -> "Text":
        match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10.0).best()
        if match is None:
            raise UsageError("this is not text in a known encoding; save it as CSV in UTF-8")
        return cls(data, match.encoding)

    def __iter__(self) -> Iterator[str]:
        file = io.TextIOWrapper(io.BytesIO(self.data), self.encoding, errors="replace")
        while line := file.readline(limits.MOST_LINE):
            if len(line) == limits.MOST_LINE:
                raise UsageError(
                    f"a line has over {limits.MOST_LINE:,} characters, and the limit is "
                    f"{limits.MOST_COLUMNS:,} columns"
                )
            yield line.removeprefix("\ufeff")

    def head(self, start: int) -> "Head":
        lines: list[str] = []
        size = 0
        for line in islice(self, start - 1, start + 499):
            lines.append(line)
            size += len(line)
            if size > 200_000 and (len(lines) >= 10 or size > limits.MOST_LINE):
                break
        return Head(lines, start)


class Head(NamedTuple):
    """The lines from which the layout is worked out. Every later line is then held to it."""

    lines: list[str]
    start: int


def rows(lines: Iterable[str], separator: str, start: int = 1) -> Iterator[Row]:
    """The rows that hold anything, where the first of `lines` has the number `start`."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for cells in reader:
            if reader.line_num > done + 1 and _swallows_rows(cells, separator):
                raise _unclosed(start + done)
            if "".join(cells).strip():
                yield start + done, cells
            done = reader.line_num
    except csv.Error as error:
        if reader.line_num > done + 1:
            raise _unclosed(start + done) from error
        raise UsageError(f"line {start + done} cannot be read as CSV: {error}") from error


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and is_word(cells[0])


def body(sample: list[Row]) -> list[Row]:
    """The rows that hold a number and have the most common width. Comments have no say."""
    numbered = [row for row in sample if any(map(is_number, row[1]))]
    numbered = [row for row in numbered if not is_comment(row[1])] or numbered
    widths = Counter(len(cells) for _, cells in numbered)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    return [row for row in numbered if len(row[1]) == usual]


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A cell may run over several lines, but not over lines that look like rows of the table."""
    later = (line.split(separator) for cell in cells for line in cell.split("\n")[1:])
    return any(len(parts) >= len(cells) and any(map(is_number, parts)) for parts in later)


def _unclosed(line: int) -> UsageError:
    return UsageError(f"line {line} opens a quotation mark that it does not close")
