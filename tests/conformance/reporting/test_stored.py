"""Files that earlier versions wrote. Never renew them: add a folder for each new format.

Each folder has four real runs of one adapter, whose amplitude errors grew by a quarter at the
third and whose distance ignores signs. The report is the fourth run's.
"""

import json
import shutil
from pathlib import Path

import pytest

from qmlspec.conformance.results.records import FORMAT
from qmlspec.conformance.results.schema import PUBLISHED
from qmlspec.conformance.results.storage import read_report
from qmlspec.conformance.tracking.frames import history_frame, report_frame
from qmlspec.conformance.tracking.history import record

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_stored_files_still_open(version, qmlspec, tmp_path):
    report, history = (FIXTURES / f"format-{version}" / name for name in ("report.json", "history"))
    assert "2 passed (2 restricted), 2 failed" in qmlspec("report", report)[1]
    assert qmlspec("compare", report, report)[0] == 0
    listing = qmlspec("history", history)[1]
    assert listing.count("At run") == 1 and "At run 3" in listing and "rose ×1.25" in listing
    assert qmlspec("report", report, "--html", "a", "--junit", "b", "--history", history)[0] == 0
    page = (tmp_path / "a").read_text(encoding="utf-8")
    assert "At run 3" in page and "Queries against precision" in page and "qmlspec replay" in page
    assert len(history_frame(history)) == 4 * len(report_frame(report)) == 40


def test_a_stored_history_goes_on_without_a_step(qmlspec, tmp_path):
    history = shutil.copytree(FIXTURES / "format-1" / "history", tmp_path / "history")
    again = read_report(FIXTURES / "format-1" / "report.json")
    record(again.model_copy(update={"created": "2030-01-01T00:00:00Z"}), history)
    listing = qmlspec("history", history)[1]
    assert "5 runs" in listing and listing.count("At run") == 1 and "fell" not in listing
    failed = history_frame(history).query("verdict == 'fail' and workload == 'synthetic'")
    assert failed["hits"].tolist() == [0.1588] * 5
    assert failed["errors"].fillna(-1).tolist() == [-1] * 4 + [26.7]


def test_a_stored_run_that_is_added_again_is_one_run(qmlspec, tmp_path):
    history = shutil.copytree(FIXTURES / "format-1" / "history", tmp_path / "history")
    listing = qmlspec("history", history, "--add", FIXTURES / "format-1" / "report.json")[1]
    assert "4 runs" in listing and "26.7" in listing


def test_a_real_report_fits_the_published_schema():
    jsonschema = pytest.importorskip("jsonschema")
    report = FIXTURES / f"format-{FORMAT}" / "report.json"
    jsonschema.validate(json.loads(report.read_bytes()), json.loads(PUBLISHED.read_bytes()))
