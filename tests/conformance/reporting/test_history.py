"""A test on a noisy series fails by chance about once in a million runs, or less."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.render.history import render_history
from qmlspec.conformance.results.storage import write_report
from qmlspec.conformance.tracking.frames import history_frame, report_frame
from qmlspec.conformance.tracking.history import read_history, record
from qmlspec.conformance.tracking.trends import find_trends

QUICK = (16, 64)


@pytest.fixture
def events(report, result, tmp_path):
    """Records one run for each table of ratios, and returns what the history makes of them."""

    def found(tables):
        for minute, ratios in enumerate(tables):
            record(report(result(ratios), minute=minute), tmp_path)
        return find_trends(read_history(tmp_path))[0].events

    return found


def test_a_seeded_step_is_exact_even_on_few_calls(events, rng):
    errors = rng.random((8, 16)) / 2
    (event,) = events([errors] * 5 + [1.12 * errors] * 2)
    assert event.run.number == 6 and event.what.startswith("error ÷ bound rose ×1.12")


def test_a_seeded_creep_is_named_where_it_passes_the_tolerance(events, rng):
    errors = rng.random((8, 16)) / 2
    (event,) = events([errors * 1.01 ** max(0, run - 5) for run in range(1, 36)])
    assert event.run.number == 15
    assert "crept up ×1.35" in event.what and "runs 6 to 35" in event.what


def test_rounding_does_not_hide_that_the_draws_are_the_same(events, rng):
    errors = 0.1 + rng.random(QUICK) / 3
    (event,) = events([(errors * 1.01**run).round(4) for run in range(30)])
    assert event.run.number == 11 and "×1.33" in event.what


def test_other_random_numbers_are_not_a_move_however_often_repeated(events, rng):
    first, second = rng.random((2, *QUICK)) / 2
    assert not events([first] * 20 + [second] * 20)


def test_a_noisy_step_and_its_repair(events, rng):
    found = events([size * rng.random(QUICK) for size in [0.4] * 20 + [0.8] * 2 + [0.4] * 20])
    assert [event.run.number for event in found] == [21, 23]
    assert "rose" in found[0].what and "fell" in found[1].what


def test_a_noisy_creep(events, rng):
    found = events([0.3 * 1.004**run * rng.random(QUICK) for run in range(120)])
    assert 5 < found[0].run.number < 55
    assert found[-1].move.after / found[0].move.before > 1.3


def test_noise_and_rare_errors_are_not_moves(events, rng):
    assert not events([np.where(rng.random(QUICK) < 5e-4, 0.9, 0) for _ in range(60)])


def test_an_error_that_appears(events):
    (event,) = events([np.zeros(QUICK), np.zeros(QUICK), np.full(QUICK, 0.2)])
    assert (event.run.number, event.what) == (3, "error ÷ bound rose from 0 to 0.2")


def test_worse_is_a_rise_and_never_a_fall(worsening, events):
    better, worse = worsening
    found = events([better, worse])
    assert found and all(event.move.rose and "fell" not in event.what for event in found)


def test_better_is_never_a_rise(worsening, events):
    better, worse = worsening
    assert not any(event.move.rose for event in events([worse, better]))


def test_a_fall_that_brings_misses_says_so(events):
    new = np.full(QUICK, 0.1)
    new[0] = 1.5
    assert [event.what for event in events([np.full(QUICK, 0.8), new])] == [
        "error ÷ bound fell ×0.23 from 0.8 to 0.188, but misses rose from 0 to 6.25% of calls",
        "misses rose from 0 to 6.25% of calls",
    ]


def test_misses_with_a_long_tail_are_not_moves(events, rng):
    assert not events(rng.pareto(0.7, (60, *QUICK)) / 30)


def test_lone_misses_in_one_place_do_not_pass_for_the_same_draws(events):
    tables = np.zeros((2, *QUICK))
    tables[:, 3, 5] = 2, 40
    assert not events(tables)


def test_one_gross_miss_does_not_turn_a_later_rise_into_a_fall(events, rng):
    tables = rng.random((60, *QUICK)) * np.repeat([0.3, 0.9], 30)[:, None, None]
    tables[4, 0, 0] = 1e6
    found = events(tables)
    assert found and all(event.move.rose and event.run.number == 31 for event in found)


def test_an_entry_without_the_figures_of_misses(report, result, tmp_path):
    """Its hits fell, since the largest became misses. The report can supply what it lacks."""
    worse = np.full(QUICK, 0.1)
    worse[:8] = 9
    reports = [report(result(np.full(QUICK, 0.5))), report(result(worse), minute=1)]
    for each in reports:
        path = record(each, tmp_path)
        entry = json.loads(path.read_bytes())
        del entry["columns"]["all_errors"], entry["columns"]["misses"]
        path.rename(path.with_stem(f"{path.stem}-old")).write_text(json.dumps(entry))

    def listing():
        runs = read_history(tmp_path)
        return render_history(runs, find_trends(runs))

    assert "fell" not in listing() and "█?" in listing()
    assert history_frame(tmp_path)["errors"].isna().tolist() == [False, True]
    record(reports[1], tmp_path)
    assert "rose ×9.10 from 0.5 to 4.55" in listing() and "2 runs" in listing()


def test_other_inputs_start_the_comparison_afresh(events):
    (event,) = events([np.full(QUICK, 0.2), np.full((8, 64), 0.4)])
    assert "afresh" in event.what


def test_writers_at_once_lose_nothing_and_repeat_nothing(report, result, tmp_path):
    reports = [report(result(), seed=seed) for seed in range(20)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: record(each, tmp_path / "runs"), reports * 2))
    assert sorted(run.entry.seed for run in read_history(tmp_path / "runs")) == list(range(20))


def test_a_kill_in_mid_write_leaves_a_history_that_opens(report, result, tmp_path, monkeypatch):
    record(report(result()), tmp_path)
    # What the folder holds just before a write completes is what a kill would leave.
    seen = []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append(len(read_history(tmp_path))))
    record(report(result(), minute=1), tmp_path)
    assert seen == [1] and len(read_history(tmp_path)) == 2


@pytest.mark.parametrize("content", ['{"format": 1, "cre', '{"format": 2}', "{}"])
def test_a_bad_entry_is_named_and_left_alone(content, report, result, tmp_path):
    path = record(report(result()), tmp_path)
    path.write_text(content)
    for attempt in (lambda: read_history(tmp_path), lambda: record(report(result()), tmp_path)):
        with pytest.raises(UsageError, match=path.name):
            attempt()
    assert path.read_text() == content


def test_frames(report, result, tmp_path):
    assert history_frame(tmp_path).empty
    for minute in (1, 0):
        results = result([[0.1, 0.3, 7]], [[10]]), result(workload="mnist", verdict="fail")
        record(report(*results, minute=minute, commit=f"commit {minute}"), tmp_path)
    frame = history_frame(tmp_path)
    assert frame["commit"].tolist() == ["commit 0"] * 2 + ["commit 1"] * 2
    assert (
        frame.groupby("run")[["errors", "queries"]].max().to_numpy().tolist() == [[2.467, 10]] * 2
    )
    assert frame[["hits", "misses"]].max().tolist() == [0.2, 0.3333]
    assert report_frame(report(*results))["mean"][0] == pytest.approx(2.467, abs=1e-3)
    assert report_frame(report(*results))["verdict"].tolist() == ["pass", "fail"]


def test_the_command(qmlspec, report, result, tmp_path):
    assert qmlspec("history", "runs")[0] == qmlspec("history", ".")[0] == 2
    write_report(report(result([[0.2]], [[10]])), "a.json")
    worse = result([[0.3]], [[20]], verdict="fail")
    write_report(report(worse, minute=1, commit="abc123"), "b.json")
    status, output, _ = qmlspec("history", "runs", "--add", "b.json", "--add", "a.json")
    assert status == 0 and "At run 2 (2026-01-01 00:01, commit abc123)" in output
    for change in ("pass → fail", "error ÷ bound rose ×1.50", "queries rose ×2.00"):
        assert change in output
    assert qmlspec("history", "runs", "-k", "nothing")[0] == 2
    assert qmlspec("report", "b.json", "--html", "page.html", "--history", "runs")[0] == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Margin over time" in page and "rose ×1.50" in page
