import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from qmlspec.conformance.render.charts import BOTTOM, LEFT, RIGHT, TOP
from qmlspec.conformance.render.comparison import comparison_markdown, comparison_text
from qmlspec.conformance.render.evidence import summary
from qmlspec.conformance.render.figures import claim_charts
from qmlspec.conformance.render.history import render_history
from qmlspec.conformance.render.junit import render_junit
from qmlspec.conformance.render.markdown import render_markdown
from qmlspec.conformance.render.page import render_page
from qmlspec.conformance.render.replay_command import replay_command
from qmlspec.conformance.results.records import Growth, Input, Promise, Provenance, Witness
from qmlspec.conformance.tracking.compare import differences
from qmlspec.conformance.tracking.history import read_history, record
from qmlspec.conformance.tracking.trends import find_trends
from qmlspec.conformance.words import printable

HOSTILE = "\"'><img src=x>]]>\\|`[a](b) ```\n```\n# {{ 1 }} \x00\x1b[2J\r\x9b\u202e\udc80\uffff"
UNPRINTED = re.compile("[\x00\x1b\r\x9b\u202e\udc80\uffff]")


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.links, self.anchors, self.text = set(), set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)
        self.links |= {value for key, value in attributes if key in ("href", "src")}
        self.anchors |= {f"#{value}" for key, value in attributes if key == "id"}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def hostile(report, result):
    words = dict.fromkeys(["call", "returned", "exact", "observed", "traceback"], HOSTILE)
    named = ["implementation", "operation", "claim", "workload", "against", "message"]
    failure = result(
        [[0.5, 3]],
        verdict="fail",
        notes=[HOSTILE],
        limits={HOSTILE: HOSTILE},
        growth=[Growth(quantity=HOSTILE, values=(1, 9), queries=(0, 5), allowed=3)],
        smallest=Witness(input=Input(data={}, settings={}), **words),
        **dict.fromkeys(named, HOSTILE),
    )
    return report(
        failure,
        notices=[HOSTILE],
        versions={HOSTILE: HOSTILE},
        claims={HOSTILE: Promise(kind="rate", statement=HOSTILE, source=HOSTILE)},
        implementations={HOSTILE: Provenance(python=HOSTILE)},
        **dict.fromkeys(["profile", "pattern", "commit"], HOSTILE),
    )


@pytest.fixture
def mixed(report, result):
    return report(
        result(claim="a.kept", restricted=True),
        result(claim="a.broken", verdict="fail", message="9 of 9 missed"),
        result(claim="a.raised", verdict="error"),
        result(claim="a.excused", verdict="fail", known="upstream"),
        result(claim="a.open", verdict="inconclusive", more_calls=5000, finished=False),
        result(claim="b.absent", operation="b", verdict="not_implemented"),
    )


def test_the_summary_hides_nothing(mixed):
    assert summary(mixed) == (
        "1 passed (1 restricted), 2 failed, 1 error, 1 of those known, 1 inconclusive,"
        " 1 not implemented, 1 unfinished"
    )


def test_junit_shows_every_kind_of_result(mixed):
    suite = ElementTree.fromstring(render_junit(mixed)).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("6113")
    assert [(case[0].tag, case[0].get("message")) for case in suite.iter("testcase")] == [
        ("system-out", None),
        ("failure", "fail: 9 of 9 missed"),
        ("error", "error"),
        ("skipped", "fail (known): upstream"),
        ("skipped", "inconclusive (unfinished)"),
        ("skipped", "not implemented"),
    ]


@pytest.mark.parametrize(
    "render", [render_page, render_markdown, lambda r: render_junit(r).decode()]
)
def test_every_rendering_qualifies_its_verdicts(render, mixed):
    for words in ("pass (restricted)", "upstream", "5,000 more calls", "-k a.broken --seed 1"):
        assert words in render(mixed)


def test_hostile_words_stay_text_in_junit(hostile):
    case = ElementTree.fromstring(render_junit(hostile)).find("testsuite/testcase")
    assert case[0].get("message") == f"fail: {printable(HOSTILE)}"


def test_hostile_words_stay_text_in_the_page_and_the_history(hostile, tmp_path):
    record(hostile, tmp_path)
    passed = hostile.results[0].model_copy(update={"verdict": "pass"})
    record(hostile.model_copy(update={"results": [passed]}), tmp_path)
    runs = read_history(tmp_path)
    page = render_page(hostile, Path(HOSTILE), runs)
    tags = Tags(page)
    assert not tags.names & {"img", "script", "link"} and tags.links <= tags.anchors
    assert printable(HOSTILE) in tags.text
    assert not UNPRINTED.search(page + render_history(runs, find_trends(runs)))


def test_hostile_words_stay_text_in_markdown_and_the_terminal(hostile, report, result):
    comparison = differences(report(result()), hostile)
    assert not UNPRINTED.search(comparison_text(comparison))
    for markdown in (render_markdown(hostile), comparison_markdown(comparison)):
        tags = Tags(MarkdownIt().enable("table").render(markdown))
        assert not tags.names & {"img", "a", "h1"} and not UNPRINTED.search(markdown)
        assert printable(HOSTILE) in tags.text


def test_one_error_is_told_once(report, result):
    stopped = [result(claim=f"amplitude.{n}", verdict="error", message="Boom") for n in range(3)]
    markdown = render_markdown(report(*stopped))
    assert markdown.count("Boom") == 1 and "and 2 more like it" in markdown


def test_markdown_fits_in_a_comment(report, result):
    failures = [result(claim=f"{n}.a", operation=str(n), verdict="fail") for n in range(2000)]
    many = report(*failures)
    for markdown in (render_markdown(many), comparison_markdown(differences(report(), many))):
        assert len(markdown) < 65_536 and " more." in markdown


def test_a_replay_command_names_only_what_it_must(report, result):
    mine, other, mnist = result(), result(implementation="b c.py"), result(workload="mnist")
    command = "qmlspec replay r.json amplitude.error"
    assert replay_command(report(mine), mine, Path("r.json")) == command
    assert replay_command(report(mine, other, mnist), other, Path("r.json")) == (
        f"{command} --implementation 'b c.py' --workload synthetic"
    )
    paired = result(against="reference")
    deep = report(
        paired, profile="deep", implementations={"mine.py": Provenance(python="env/python")}
    )
    assert replay_command(deep, paired, None) == (
        "qmlspec check mine.py -k amplitude.error --seed 1 --profile deep --against reference"
        " --python env/python"
    )


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("name", ["it's $HOME `x`.py", "a\\'\n\x1b\u202e1.py"])
def test_a_shell_reads_a_replay_command_as_meant(name, report, result):
    odd = result(implementation=name)
    command = replay_command(report(odd), odd, None)
    script = f'qmlspec() {{ printf %s "$2"; }}; {command}'
    assert subprocess.check_output(["bash", "-c", script]).decode() == name
    assert printable(command) == command


def test_plots_put_each_figure_where_the_axes_say(result):
    charts = claim_charts([("", result([[0.1] * 9, [10] * 9], [[100], [1000]]))])
    distribution, _, queries = charts
    curve = distribution.path(distribution.traces[0])
    assert curve.startswith(f"M{LEFT} {BOTTOM} ") and curve.endswith(f"{RIGHT} {TOP}h0")
    assert distribution.across(1) == [(LEFT + RIGHT) // 2]
    x = LEFT + (RIGHT - LEFT) * np.log10([5, 2.5])
    assert queries.path(queries.traces[0]) == f"M{x[0]:.0f} {BOTTOM}h0M{x[1]:.0f} {TOP}h0"


@pytest.mark.parametrize("ratios", [[[0, 0]], [[0, 1e-300, 1e300]], [[1]], [[]]])
def test_extreme_figures_are_drawn(ratios, report, result):
    page = render_page(report(result(ratios, ratios)))
    assert not re.search(r"\b(nan|inf)\b", page)
    assert ("<svg" in page) == (max(ratios[0], default=0) > 0)
