"""Which character parts the cells of a text file."""

import contextlib
import re
from dataclasses import dataclass

from qmlspec.conformance.data import limits
from qmlspec.conformance.data.cells import is_number, is_word
from qmlspec.conformance.data.lines import ONE_COLUMN, Head, Row, body, is_comment, rows
from qmlspec.conformance.errors import UsageError


@dataclass(frozen=True)
class _Split:
    """What one separator makes of the first lines."""

    separator: str
    body: list[Row]
    headed: bool
    """Whether a line of words above the numbers has as many cells as they have."""

    @classmethod
    def of(cls, head: Head, separator: str) -> "_Split":
        sample: list[Row] = []
        with contextlib.suppress(UsageError):  # the right separator reports it, later
            sample.extend(rows(head.lines, separator, head.start))
        found = body(sample)
        if not found or (len(found[0][1]) == 1 and separator != ONE_COLUMN):
            return cls(separator, [], False)
        first, width = found[0][0], len(found[0][1])
        above = (cells for line, cells in sample if line < first and not is_comment(cells))
        return cls(separator, found, any(len(cells) == width for cells in above))

    @property
    def cells(self) -> list[str]:
        return [cell for _, cells in self.body[:50] for cell in cells[:50]]

    @property
    def digits(self) -> int:
        return sum(map(str.isdigit, "".join(filter(is_number, self.cells))))


def separator_of(head: Head, decimal: str | None) -> str:
    """Of those that split the lines evenly and leave numbers, the one that the header has too."""
    if head.lines and (declared := re.fullmatch(r'"?sep=([^\w"])"?\n', head.lines[0])):
        return declared[1]
    whole = _Split.of(head, ONE_COLUMN)
    splits = [_Split.of(head, separator) for separator in "\t;|, "]
    most = max(len(split.body) for split in splits)
    if not most or (decimal == "," and len(whole.body) >= most):
        return ONE_COLUMN
    # 1,5 above 2 is one column under one name, and otherwise a row that is too short.
    if len(whole.body) > most and whole.headed and not any(split.headed for split in splits):
        return ONE_COLUMN
    splits = [split for split in splits if 2 * len(split.body) > most]
    limits.refuse_shape(0, min(len(split.body[0][1]) for split in splits))
    # Spaces also pad cells and part words, so they yield to any separator but a decimal comma.
    others = [split for split in splits if split.separator != " "]
    if len(splits) == 2 and splits[0].separator == "," and not _pads_commas(splits[1]):
        return _comma_or_space(*splits)
    return max(others or splits, key=lambda split: (split.headed, split.digits)).separator


def _pads_commas(spaces: _Split) -> bool:
    return any(cell.startswith(",") or cell.endswith(",") for cell in spaces.cells)


def _comma_or_space(commas: _Split, spaces: _Split) -> str:
    if commas.headed or spaces.headed:
        return "," if commas.headed else " "
    clean = [split for split in (commas, spaces) if not any(map(is_word, split.cells))]
    if len(clean) == 1:
        return clean[0].separator
    raise UsageError(
        f"line {commas.body[0][0]} may be split at its commas or at its spaces; "
        "give --separator , or --separator space"
    )
