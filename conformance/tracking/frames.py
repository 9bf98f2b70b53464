"""Reports, histories and measurements as pandas data frames."""

from pathlib import Path
from typing import Any

import pandas as pd

from qmlspec.conformance.results.measurements import Measurements, read_measurements
from qmlspec.conformance.results.records import Circuits, Report, Result
from qmlspec.conformance.results.storage import read_report
from qmlspec.conformance.tracking.changes import as_row, mean
from qmlspec.conformance.tracking.history import read_history, stacked_columns

_PLAIN = (
    *("implementation", "against", "operation", "claim", "workload", "verdict", "message"),
    *("calls", "inputs", "declined", "restricted", "known", "finished", "sealed"),
)
_FIGURES = (
    *("mean", "median", "ninetieth", "largest", "miss_rate", "miss_rate_upper", "queries"),
    *Circuits.model_fields,
)
_OF_A_RUN = ("created", "commit", "seed", "profile", "corpus", "versions")


def report_frame(report: Report | Path | str) -> pd.DataFrame:
    """One row for each result. The miss rate is that of the input with the highest upper bound."""
    results = (report if isinstance(report, Report) else read_report(report)).results
    frame = pd.DataFrame(list(map(_row, results)), columns=[*_PLAIN, *_FIGURES])
    return frame.astype(dict.fromkeys(_FIGURES, float))


def history_frame(store: Path | str) -> pd.DataFrame:
    """One row for each result of each run, oldest first."""
    history = read_history(store)
    runs = pd.DataFrame(
        [[run.number, *(getattr(run.entry, name) for name in _OF_A_RUN)] for run in history],
        columns=["run", *_OF_A_RUN],
    )
    runs["created"] = pd.to_datetime(runs["created"], utc=True)
    results = pd.DataFrame(stacked_columns(history))
    results = results.drop(columns=[name for name in results if str(name).endswith("_draws")])
    return runs.merge(results, on="run")


def measurement_frame(found: Measurements | Path | str) -> pd.DataFrame:
    """One row for each measurement, with a column for each parameter. `attrs` holds the `fits`
    and the `targets` as lists of dicts, and the `notices` and `errors`."""
    found = found if isinstance(found, Measurements) else read_measurements(found)
    rows = []
    for each in found.measurements:
        row = each.model_dump(exclude={"input", "machine"})
        used = {f"machine_{name}": count for name, count in each.machine or ()}
        rows.append(row | used | {n: v for n, v in each.parameters.items() if n not in row})
    frame = pd.DataFrame(rows)
    frame.attrs.update(found.model_dump(include={"fits", "targets", "notices", "errors"}))
    return frame


def _row(result: Result) -> dict[str, Any]:
    row = {name: getattr(result, name) for name in (*_PLAIN, "queries")}
    if ratios := [as_row(sample.ratios) for sample in result.samples if sample.ratios]:
        row["mean"] = mean(ratios)
    row |= result.machine.model_dump() if result.machine else {}
    if margin := result.margin:
        row |= {"median": margin.median.value, "ninetieth": margin.ninetieth.value}
        row |= {"largest": margin.largest}
    if tried := [each for each in result.confirmations if each.trials]:
        hardest = max(tried, key=lambda each: each.upper)
        row |= {"miss_rate": hardest.misses / hardest.trials, "miss_rate_upper": hardest.upper}
    return row
