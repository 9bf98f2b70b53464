"""How large a table may be."""

from qmlspec.conformance.errors import UsageError

MOST_BYTES = 250_000_000
"""Of text, or of a workbook once it is unpacked."""
MOST_LINE = 4_000_000
MOST_VALUES = 200_000_000
MOST_COLUMNS = 20_000
BLOCK = 50_000
"""Cells that are worked on at a time, so that no step copies the whole table."""


def refuse_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise UsageError(
            f"CSV and .xlsx are read up to {MOST_BYTES // 10**6} MB, unpacked; "
            "save the table as Parquet or .npy"
        )


def refuse_shape(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise UsageError(f"{columns:,} columns are past the limit of {MOST_COLUMNS:,}")
    if rows * columns > MOST_VALUES:
        raise UsageError(f"{rows:,} × {columns:,} is past the limit of {MOST_VALUES:,} values")
