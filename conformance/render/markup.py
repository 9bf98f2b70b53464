"""Markdown in which other people's words stay words."""

import re

from qmlspec.conformance.words import printable

# GitHub refuses a comment of over 65,536 characters.
LONGEST_TABLE = 14_000
LONGEST_SPAN = 300


def code(text: str) -> str:
    """A code span. Unlike escaped prose, it cannot become a link, a mention or a formula."""
    text = printable(text if len(text) <= LONGEST_SPAN else text[:LONGEST_SPAN] + "…")
    fence, space = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{space}{text}{space}{fence}" if text else ""


def block(text: str) -> str:
    """A fenced block of several lines."""
    fence = _fence(text, 3)
    return f"{fence}text\n{printable(text, lines=True)}\n{fence}"


def table(header: list[str], rows: list[list[str]]) -> str:
    """A table of cells that are Markdown already, cut where it would grow too long to post."""
    cells = [header, ["---"] * len(header), *rows]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells]
    return joined(lines, "\n", LONGEST_TABLE)


def joined(parts: list[str], separator: str, longest: int) -> str:
    """As many of `parts` as fit in `longest` characters, and the count of the others."""
    for index, part in enumerate(parts):
        longest -= len(part) + len(separator)
        if longest < 0:
            return separator.join(parts[:index]) + f"\n\n… and {len(parts) - index:,} more."
    return separator.join(parts)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
