"""What one cell of a table says: a number, as people and spreadsheets write them, or nothing."""

import math
import re
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from numbers import Real

_MISSING = re.compile(
    r"|-+|[–—.?]|n/?a|n\.a\.|<na>|-?nan|null|none|nil|missing|\\n|[-+]?inf(inity)?"
    r"|#(n/a|div/0!|value!|num!|ref!|null!|name\?)",
    re.IGNORECASE,
)
_GROUPED = {".": r"(?:[ '’,]\d{2,3})*[ '’,]\d{3}", ",": r"(?:[ '’.]\d{3})+"}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}{groups})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, groups in _GROUPED.items()
}
_SIMPLE = re.compile(r"-?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?")  # most numbers, found quickly
_CURRENCY = re.compile(r"^([-+]?)[$€£¥₹] ?| ?[$€£¥₹]$")
_DIGITS = re.compile(r"[^-+\deE.]")
_TYPOGRAPHY = str.maketrans("−–\u00a0\u2009\u202f", "--   ", "\u200b\u200e\ufeff")
_TYPOGRAPHY |= {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width ASCII


class Kind(Enum):
    MISSING = auto()
    WORD = auto()
    WHOLE = auto()
    """A number under either decimal mark, and the same one: 15."""
    POINT = auto()
    """A number only if the decimal mark is a point: 1.5 or 1,500,000."""
    COMMA = auto()
    AMBIGUOUS = auto()
    """Two numbers: 1,500."""


def number(cell: str, mark: str) -> float | None:
    """The value where the decimal mark is `mark`: NaN if it is missing, None if it is text."""
    if _MISSING.fullmatch(cell.strip()):
        return math.nan
    text = cell.translate(_TYPOGRAPHY).strip().removeprefix("'")
    if text.startswith("(") and text.endswith(")"):  # accountants have two other minus signs
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    text = _CURRENCY.sub(r"\1", text)
    divisor = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    if not _NUMBER[mark].fullmatch(text):
        return None
    if mark == ",":
        text = text.replace(".", "").replace(",", ".")
    return float(_DIGITS.sub("", text)) / divisor


@lru_cache(4096)
def kind_of(cell: str) -> Kind:
    with_point, with_comma = number(cell, "."), number(cell, ",")
    if with_point is None:
        return Kind.WORD if with_comma is None else Kind.COMMA
    if math.isnan(with_point):
        return Kind.MISSING
    if with_comma is None:
        return Kind.POINT
    return Kind.WHOLE if with_point == with_comma else Kind.AMBIGUOUS


def is_number(cell: str) -> bool:
    """Under either decimal mark."""
    return bool(_SIMPLE.fullmatch(cell)) or kind_of(cell) not in (Kind.MISSING, Kind.WORD)


def is_word(cell: str, missing: frozenset[str] = frozenset()) -> bool:
    return kind_of(cell) is Kind.WORD and cell.strip() not in missing


def written(value: object, mark: str) -> str:
    """A typed value as a cell. A fourth decimal keeps 1.125 from being taken for 1125."""
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return re.sub(r"\.\d{3}$", r"\g<0>0", str(value).removesuffix(".0")).replace(".", mark)
    return "" if value is None else " ".join(str(value).split())
