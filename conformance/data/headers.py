"""Which line of a text file names the columns."""

import re
from itertools import pairwise

from qmlspec.conformance.data.cells import Kind, is_number, is_word, kind_of, number
from qmlspec.conformance.data.lines import Row, filled, is_comment
from qmlspec.conformance.errors import UsageError


def header_of(
    sample: list[Row], body: list[Row], numeric: list[int], missing: frozenset[str]
) -> Row | None:
    """The line above the numbers with the most names. A line that may be data too is refused.

    `body` is the part of `sample` that looks like data, with numbers in the columns `numeric`.
    """
    width = len(body[0][1])
    usual = sorted(filled(cells) for _, cells in body)[len(body) // 2]
    full = [row for row in body if filled(row[1]) >= usual]
    first = next((row for row in full if not _words(row[1], numeric, missing)), full[0])
    above = [row for row in sample if row[0] < first[0] and _may_name(row[1], width, usual)]
    above = [row for row in above if row not in body or _words(row[1], numeric, missing)]
    # Of equals, the first wins, since units come below names; but of comments, the last.
    lines = [row for row in above if not is_comment(row[1])]
    lines += [row for row in reversed(above) if is_comment(row[1])]
    header = max(lines, key=lambda row: len(set(names_in(row[1], width)) - {""}), default=None)
    if header and header in body:
        numbers = [header[1][column] for column in numeric if is_number(header[1][column])]
        if 2 * len(numbers) >= len(numeric) and not _are_years(numbers):
            raise _two_readings(header[0])
    if (
        header
        and len(set(names_in(header[1], width)) - {""}) >= usual - 1
        and filled(header[1]) > 1
    ):
        return header
    # Numbers may name columns, too.
    top = next(row for row in body if not header or row[0] > header[0] or row is body[-1])
    below = [cells for line, cells in body if line > top[0]]
    if _is_counting(top[1]):
        if not top[1][0] or _has_fractions(below, numeric):
            return top
        raise _two_readings(top[0])
    if below and _stands_apart(top[1], below, numeric):
        raise _two_readings(top[0])
    return header


def names_in(cells: list[str], width: int) -> list[str]:
    """The header's cells, without the # that numpy's savetxt puts before them."""
    names = [" ".join(cell.split()) for cell in cells]
    if names[0] == "#":
        return names[1:] if len(names) > width else names
    return [re.sub(r"^#+ ?", "", names[0]), *names[1:]]


def _words(cells: list[str], numeric: list[int], missing: frozenset[str]) -> bool:
    return any(is_word(cells[column], missing) for column in numeric)


def _may_name(cells: list[str], width: int, usual: int) -> bool:
    if is_comment(cells):
        names = names_in(cells, width)
        return len(names) == width and filled(names) >= usual and not any(map(is_number, names))
    fits = abs(len(cells) - width) <= 1 or filled(cells) == usual
    return fits and 2 * filled(cells) >= usual and not cells[0].startswith(("sep=", "```"))


def _is_counting(cells: list[str]) -> bool:
    """The header that pandas gives a frame without column names."""
    names = cells if cells[0] else cells[1:]
    return len(cells) > 1 and names == [str(column) for column in range(len(names))]


def _stands_apart(top: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a row's numbers run in order, as years or wavelengths do, unlike those below."""
    numeric = [column for column in numeric if is_number(top[column])]
    cells = [top[column] for column in numeric]
    values = [_value(cell) for cell in cells]
    if not values or {(a < b) - (b < a) for a, b in pairwise(values)} not in (set(), {1}, {-1}):
        return False
    columns = [[row[column] for row in below if is_number(row[column])] for column in numeric]
    if _are_years(cells) and len(top) > 1:
        return not all(_are_years(column) for column in columns)
    if len(values) > 1 and not top[0].strip() and all(row[0].strip() for row in below):
        return True
    if len(values) < 3:
        return False
    if all(kind_of(cell) is Kind.WHOLE for cell in cells) and _has_fractions(below, numeric):
        return True
    return len(below) > 2 and all(map(_is_far, values, columns))


def _are_years(cells: list[str]) -> bool:
    return all(re.fullmatch(r"(1[89]|2[01])\d\d", cell.strip()) for cell in cells)


def _has_fractions(rows: list[list[str]], columns: list[int]) -> bool:
    cells = [row[column] for row in rows for column in columns if is_number(row[column])]
    return 3 * sum(kind_of(cell) is not Kind.WHOLE for cell in cells) > len(cells)


def _is_far(value: float, cells: list[str]) -> bool:
    others = [_value(cell) for cell in cells] or [value]
    low, high = min(others), max(others)
    return not low - 3 * (high - low) <= value <= high + 3 * (high - low)


def _value(cell: str) -> float:
    return number(cell, "," if kind_of(cell) is Kind.COMMA else ".") or 0.0


def _two_readings(line: int) -> UsageError:
    return UsageError(
        f"line {line} may be the header or a row of data; give --header {line} if it names the "
        "columns, or --header 0 if no line does"
    )
