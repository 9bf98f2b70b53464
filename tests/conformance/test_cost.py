import re

import numpy as np
import pytest

from qmlspec.conformance.cli.cost import cost
from qmlspec.conformance.cost.parameters import Clustering, Conditioning
from qmlspec.conformance.cost.preparation import prepared
from qmlspec.conformance.data.tables import Table
from qmlspec.conformance.errors import UsageError

PAIRS = np.array([[-1.2], [-1.0], [1.0], [1.2]])


@pytest.fixture
def saved(tmp_path):
    def save(values):
        np.save(tmp_path / "table.npy", values)
        return tmp_path / "table.npy"

    return save


def test_conditioning_ignores_scale_and_null_directions():
    found = Conditioning.of(np.diag([8.0, 2.0, 0.0]))
    assert (found.kappa, found.mu, found.rank) == pytest.approx((4, 1, 2))


def test_the_margin_of_two_pairs():
    found = Clustering.of(PAIRS, 2, seed=0)
    assert (found.separation, found.radius) == pytest.approx((2.2, 0.1))
    assert (found.guaranteed_margin, found.margins.min()) == pytest.approx((4.4, 4.4))


def test_published_times_follow_their_formulas():
    data, notes = prepared(Table(1000 * PAIRS, ["a"], []), 2, seed=0)
    assert notes == ["Divided every value by 1000, so that the least non-zero row has norm 1."]
    general, clusterable = data.qmeans(0.5)
    eta = 1.44
    assert general.published == pytest.approx(8 * eta * (1 + 4 * eta) + 16 * eta**1.5)
    assert clusterable.published == pytest.approx(8 * (4 * eta**2.5 + 2**2.5 * eta**2))
    assert data.qem(0.1, 0.5).published == pytest.approx(8 * 2**4.5 * eta**3)
    assert data.qsfa(1, 0.1).published == pytest.approx(4)
    assert len(data.qmeans(5)) == 1
    assert data.qmeans(0.05)[0].metered > 100 * general.metered > 0


def test_the_report_on_awkward_data(saved, capsys):
    values = np.random.default_rng(0).integers(3, size=(60, 2))
    cost(saved(np.column_stack([values, values[:, 0], np.zeros(60)])), clusters=4)
    report = capsys.readouterr().out
    assert "n = 60, d = 4, rank 2" in report
    line = re.search(r"q-means step((?: +\d\.\de[-+]\d+){5})", report)
    classical, published, first, metered, second = map(float, line[1].split())
    assert classical == 60 * 4 * 4
    assert (first, second) == pytest.approx((published / 16, metered / 16), rel=0.11)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.zeros((9, 2)), {}, "more than 3 distinct rows"),
        (PAIRS, {"features": 2}, "rank 1"),
        (PAIRS, {"delta": float("nan")}, "--delta must"),
        (np.ones((2, 1001)), {}, "past the limits"),
    ],
)
def test_refusals(saved, values, options, message):
    with pytest.raises(UsageError, match=message):
        cost(saved(values), **options)


def test_the_table_options_reach_the_reader(tmp_path, capsys):
    rows = "".join(f"{i % 7},5:{i % 5}:0\n" for i in range(30))
    (path := tmp_path / "table").write_text(f"2019:2020:2021\n{rows}*:1:0\n")
    cost(path, header=1, separator=":", decimal=",", missing=["*"], drop=["2021"])
    assert "n = 30, d = 2" in capsys.readouterr().out
