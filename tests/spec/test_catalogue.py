"""The declarations, `qmlspec specs`, and the page that is made from them."""

import math
import re
from pathlib import Path

import pytest

from qmlspec.conformance.cli.specs import specs
from qmlspec.conformance.errors import UsageError
from qmlspec.spec.catalogue import CLAIMS, OPERATIONS


def test_the_page_of_claims_is_current(capsys):
    specs(markdown=True)
    page = (Path(__file__).parents[2] / "docs" / "claims.md").read_text(encoding="utf-8")
    current = page == capsys.readouterr().out
    assert current, "renew it with: qmlspec specs --markdown > docs/claims.md"


def test_no_two_claims_share_a_name():
    assert len(CLAIMS) == sum(len(operation.claims) for operation in OPERATIONS.values())


def test_every_claim_is_listed_with_its_formula_kind_domain_and_source(capsys):
    specs()
    output = " ".join(capsys.readouterr().out.split())
    for claim in CLAIMS.values():
        assert claim.statement and claim.source
        assert f"{claim.name} ({claim.kind}) {claim.statement} Source: {claim.source}" in output
    for operation in OPERATIONS.values():
        assert all(operation.domain)
        assert " ".join(operation.domain) in output


def test_bars_in_a_formula_do_not_split_a_table_s_cells(capsys):
    specs("amplitude.additive", markdown=True)
    (row,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| `")]
    assert r"\|estimate − a\|" in row
    assert len(re.findall(r"(?<!\\)\|", row)) == 5


def test_a_pattern_keeps_only_its_claims(capsys):
    specs("phase.circ")
    output = capsys.readouterr().out
    assert "phase.circular_error" in output and "phase.finite" not in output
    with pytest.raises(UsageError, match="no claim's name contains 'nothing'"):
        specs("nothing")


@pytest.mark.parametrize(
    ("name", "allowed", "refused"),
    [
        ("amplitude.cost_precision", lambda x: 1 / x, lambda x: x**-2),
        ("tomography.cost_precision", lambda x: x**-2, lambda x: x**-3),
        ("amplitude.cost_failure", lambda x: 1 - math.log(x), lambda x: 1 / x),
        ("tomography.cost_dimension", lambda d: d * math.log(3 * d), lambda d: d**2 * math.log(d)),
        ("kmeans_step.cost_rows", lambda n: math.log(n) ** 2, math.sqrt),
    ],
)
def test_each_window_of_a_cost_claim_tells_the_theory_from_a_worse_law(name, allowed, refused):
    claim = CLAIMS[name]
    for cheap, dear in claim.windows:
        limit = claim.allowed(cheap, dear)
        assert allowed(dear) / allowed(cheap) < limit < refused(dear) / refused(cheap)
