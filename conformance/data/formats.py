"""Which reader a source goes to. A file's first bytes decide, not its name."""

import gzip
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from qmlspec.conformance.data import limits
from qmlspec.conformance.data.arrays import read_npy
from qmlspec.conformance.data.delimited import read_delimited
from qmlspec.conformance.data.draft import Draft
from qmlspec.conformance.data.lines import Text
from qmlspec.conformance.data.reading import Reading
from qmlspec.conformance.data.workbook import sheet_as_text
from qmlspec.conformance.errors import UsageError

_NPY, _ZIP, _PARQUET, _GZIP = np.lib.format.MAGIC_PREFIX, b"PK\x03\x04", b"PAR1\x15", b"\x1f\x8b"
_REFUSED = {
    (b"\xd0\xcf\x11\xe0",): "an .xls workbook, or one with a password",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which could run code",
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "compressed, but not with gzip",
    (_NPY, _ZIP, _PARQUET, _GZIP): "gzip, but not of CSV",
    (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\x89HDF", b"ARROW1", b"SQLite f"): "not a text file",
}


def read_file(path: Path, reading: Reading) -> Draft:
    size = path.stat().st_size
    if not path.is_file():
        raise UsageError("this is not a regular file")
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(_NPY):
        _refuse_options(reading, "a .npy file", "header", "separator", "decimal", "sheet")
        return read_npy(path, reading)
    if start.startswith(_PARQUET):
        from qmlspec.conformance.data.frames import read_parquet  # pandas is slow to import

        _refuse_options(reading, "Parquet", "header", "separator", "sheet")
        return read_parquet(path, reading)
    if start.startswith(_ZIP):
        _refuse_options(reading, "a workbook", "separator")
        text, notes = sheet_as_text(path, reading.sheet, reading.decimal)
        draft = read_delimited(text, replace(reading, separator="\t"))
        draft.notes[:0] = notes
        return draft
    _refuse_options(reading, "CSV", "sheet")
    limits.refuse_bytes(size)
    data = _unpacked(path) if start.startswith(_GZIP) else path.read_bytes()
    for magic, kind in _REFUSED.items():
        if data.startswith(magic):
            raise UsageError(f"this is {kind}; save the table as CSV, .xlsx, Parquet or .npy")
    return read_delimited(Text.of(data), reading)


def read_in_memory(frame: object, reading: Reading) -> Draft:
    from qmlspec.conformance.data.frames import read_frame

    _refuse_options(reading, "a data frame", "header", "separator", "sheet")
    return read_frame(frame, reading)


def _unpacked(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            limits.refuse_bytes(file.seek(limits.MOST_BYTES + 1))  # measured before it is held
            file.rewind()
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"this gzip file is damaged: {error}") from error


def _refuse_options(reading: Reading, source: str, *options: str) -> None:
    for option in options:
        if getattr(reading, option) is not None:
            raise UsageError(f"--{option} does not apply to {source}")
