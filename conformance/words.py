"""Wording that messages and every output share."""

import re

# Controls, invisible and direction-changing marks, line separators, surrogates, non-characters.
HIDDEN = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff]"
)


def printable(text: str, *, lines: bool = False) -> str:
    """`text` with whatever could steer a terminal, or break XML, as a visible escape."""
    if lines:
        return "\n".join(map(printable, text.split("\n")))
    return HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    """For example "1 call" or "2,000 calls"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def subject(implementation: str, against: str | None) -> str:
    """Who a result is about."""
    return f"{implementation} against {against}" if against else implementation


def figure(value: float) -> str:
    """A measurement to three significant figures, or whole if it is a modest count."""
    return f"{value:,.0f}" if 100 <= value < 1e6 else re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.3g}")


def times(factor: float) -> str:
    """A factor, such as 1.25 or 1.00."""
    return f"{factor:.2f}" if 0.1 <= factor < 10 else figure(factor)


def aligned(rows: list[list[str]]) -> str:
    """Indented columns for a terminal."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(60, max(map(len, column))) for column in zip(*cells, strict=True)]
    return "\n".join(("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def duration(seconds: float) -> str:
    """Roughly, such as "40 s" or "7 min"."""
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
