import json

import pytest

from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.results import storage
from qmlspec.conformance.results.schema import PUBLISHED, report_schema
from qmlspec.conformance.results.storage import read_report, write_report


@pytest.fixture
def saved(report, result, tmp_path):
    odd = result([[0.1, 1 / 3]], implementation="é\udc80\n.py")
    original, path = report(odd, result(workload="mnist")), tmp_path / "report.json"
    write_report(original, path)
    return original, path


def test_a_report_is_read_back_exactly_with_one_result_a_line(saved):
    original, path = saved
    assert read_report(path) == original
    lines = path.read_text().splitlines()[1:-1]
    assert [json.loads(line.rstrip(","))["workload"] for line in lines] == ["synthetic", "mnist"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_saved_on_windows_reads_the_same(saved, encoding):
    original, path = saved
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert read_report(path) == original


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 100_000, "not a JSON report"),
        (lambda text: "[1]", "not a qmlspec report"),
        (lambda text: '{"results": []}', "not a qmlspec report"),
        (lambda text: text.replace('"pass"', '"fine"'), "results.0.verdict"),
        (lambda text: text.replace("0.1,", "NaN,"), "finite"),
        (lambda text: '{"format": 2}', "upgrade qmlspec"),
    ],
)
def test_a_bad_file_gets_one_line(saved, qmlspec, damage, message):
    _, path = saved
    path.write_text(damage(path.read_text()))
    for command in (["report", path], ["compare", path, path], ["history", "runs", "--add", path]):
        status, output, errors = qmlspec(*command)
        assert (status, output, errors.count("\n")) == (2, "", 1)
        assert message in errors and str(path) in errors


def test_a_missing_or_huge_file_is_refused(saved, monkeypatch, tmp_path):
    with pytest.raises(UsageError, match="cannot be read"):
        read_report(tmp_path / "absent.json")
    monkeypatch.setattr(storage, "LARGEST_FILE", 100)
    with pytest.raises(UsageError, match="too large"):
        read_report(saved[1])


def test_a_newer_report_is_not_overwritten(saved):
    original, path = saved
    path.write_text('{"format": 2}')
    with pytest.raises(UsageError, match="not overwritten"):
        write_report(original, path)
    assert path.read_text() == '{"format": 2}'


def test_an_output_never_replaces_an_input(saved, qmlspec):
    original, path = saved
    assert qmlspec("report", path, "--html", path.name)[0] == 2
    assert qmlspec("report", path, "--html", "out", "--junit", "out")[0] == 2
    assert qmlspec("compare", path, path, "--markdown", path)[0] == 2
    assert read_report(path) == original


def test_the_published_schema_is_current():
    renew = "renew it: python -m qmlspec.conformance.results.schema"
    assert PUBLISHED.read_text() == report_schema(), renew


def test_the_schema_accepts_a_report_and_rejects_a_wrong_one(saved):
    jsonschema = pytest.importorskip("jsonschema")
    schema, text = json.loads(PUBLISHED.read_text()), saved[1].read_text()
    jsonschema.validate(json.loads(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(text.replace('"pass"', '"fine"')), schema)
