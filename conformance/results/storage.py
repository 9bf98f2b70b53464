"""Reading and writing the versioned JSON files: reports, history entries, known failures."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.files import check_replaceable, check_writable, write_atomically
from qmlspec.conformance.results.records import FORMAT, Report
from qmlspec.conformance.words import printable

LARGEST_FILE = 256 * 2**20
Model = TypeVar("Model", bound=BaseModel)


def read_report(path: Path | str) -> Report:
    """The report that `qmlspec check --json` saved."""
    return read_versioned(path, Report, "report")


def write_report(report: Report, path: Path | str) -> None:
    """Save `report` with one result a line. It replaces only an empty file or another report."""
    check_report_target(Path(path))
    write_atomically(Path(path), one_a_line(report, "results"))


def check_report_target(path: Path) -> None:
    """Raise if `path` holds anything but a report that this qmlspec could write again."""
    try:
        content = _load(path, "report") if path.is_file() else {}
    except UsageError:
        content = {}
    if (found := _format_of(content)) and found > FORMAT:
        raise _problem(path, f"has the newer format {found} and was not overwritten")
    if found and {"results", "seed", "corpus"} <= content.keys():
        check_writable(path)
    else:  # it may have been cut short, or have a merge conflict
        check_replaceable(path, "report", r'(<{7}[^\n]*\n)?\{"format":\d+,"created":"[^"]*","seed"')


def read_versioned(path: Path | str, model: type[Model], what: str) -> Model:
    """Read a `what`. The default of the model's `format` field is the newest that it knows."""
    path = Path(path)
    content = _load(path, what)
    found, newest = _format_of(content), model.model_fields["format"].default
    if found is None:
        raise _problem(path, f'is not a qmlspec {what}: it has no "format" number')
    if found > newest:
        raise _problem(
            path, f"has format {found}, and this qmlspec reads up to {newest}: upgrade qmlspec"
        )
    try:
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise _problem(path, f"is not a qmlspec {what}: {place}: {first['msg']}") from error


def one_a_line(record: BaseModel, field: str) -> str:
    """Compact ASCII JSON with each member of the list `field` on its own line, for diffs."""
    encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
    head = record.model_dump()
    lines = ",\n".join(map(encode, head.pop(field)))
    return f'{encode(head)[:-1]},"{field}":[\n{lines}\n]}}\n'


def _load(path: Path, what: str) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise _problem(path, f"is over {LARGEST_FILE >> 20} MiB, too large for a {what}")
        return json.loads(content)
    except OSError as error:
        raise _problem(path, f"cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise _problem(path, f"is cut short or is not a JSON {what} ({error})") from error


def _format_of(content: Any) -> int | None:
    found: Any = content.get("format") if isinstance(content, dict) else None
    return int(found) if type(found) in (int, float) and 1 <= found < 1e9 else None


def _problem(path: Path, problem: str) -> UsageError:
    return UsageError(printable(f"{path} {problem}"))
