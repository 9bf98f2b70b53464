"""The options that say how a table is read. Light to import, since the command line does."""

from collections.abc import Iterable
from dataclasses import dataclass

from qmlspec.conformance.errors import UsageError

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """What the user says about a table. Whatever is None is worked out from the file."""

    drop: tuple[str, ...] = ()
    """Columns to leave out."""
    header: int | None = None
    """The line that names the columns, from 1, or 0 if none does."""
    separator: str | None = None
    """The character between cells, or "tab" or "space"."""
    decimal: str | None = None
    """The decimal mark, "." or ","."""
    missing: tuple[str, ...] = ()
    """Further words or numbers that stand for a missing value."""
    sheet: str | None = None
    """The name of the sheet, in a workbook."""

    def __post_init__(self) -> None:
        # Python callers pass lists, lone words and numbers, and the record must stay hashable.
        for field in ("drop", "missing"):
            object.__setattr__(self, field, words(getattr(self, field)))
        if self.header is not None and (type(self.header) is not int or self.header < 0):
            raise UsageError(
                f"--header must be a line number, or 0 for no header, but is {self.header!r}"
            )
        if self.separator is not None:
            object.__setattr__(self, "separator", _character(self.separator))
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"--decimal must be '.' or ',', but is {self.decimal!r}")
        if not isinstance(self.sheet, str | None):
            raise UsageError(f"--sheet must be the name of a sheet, but is {self.sheet!r}")


def words(given: object) -> tuple[str, ...]:
    """None, one word or number, or several, as a tuple of strings."""
    if given is None:
        return ()
    if isinstance(given, str | int | float):
        return (str(given),)
    if not isinstance(given, Iterable):
        raise UsageError(f"--drop and --missing take words or numbers, not {given!r}")
    return tuple(map(str, given))


def _character(given: object) -> str:
    character = _SEPARATOR_NAMES.get(str(given).lower(), str(given))
    if len(character) != 1 or character.isalnum() or character in '"\r\n.+-':
        raise UsageError(
            f"--separator must be tab, space or one character such as ';', but is {given!r}"
        )
    return character
