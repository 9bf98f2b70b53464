import io

import numpy as np
import pandas as pd
import pytest

from qmlspec.conformance.data import limits
from qmlspec.conformance.data.tables import Table, read_table
from qmlspec.conformance.errors import UsageError

VALUES = [[5.1, -3500], [4.9, 3], [0.25, 12]]
PLAIN = "a,b,kind\n5.1,-3500,x\n4.9,3,y\n0.25,12,x\n"


@pytest.fixture
def read(tmp_path):
    def reading(content, **options):
        path = tmp_path / "table"
        if isinstance(content, np.ndarray):
            np.save(buffer := io.BytesIO(), content)
            content = buffer.getvalue()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return reading


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace("kind", "espèce").encode("cp1252"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", ",,\r\n\r\n"),
        PLAIN.replace(",", " | "),
        PLAIN.replace(",", "   "),
        PLAIN.replace("5.1", "５.１").replace("-", "−"),
        PLAIN.replace("-3500", '"($3,500.00)"').replace("0.25", "25%"),
        PLAIN.replace("y", '"two\nlines, quoted"'),
        PLAIN.replace("kind\n", "kind\ncm,g,\n"),
        PLAIN.replace("4.9", "a,b,kind\n# a comment, 2, 3, 4\n4.9"),
        PLAIN.replace("x", "average"),
        "sep=;\na;b\n5,1;-3.500\n4,9;3\n0,25;12\n",
        "a;b\n5,1;-3\u00a0500\n4,9;3\n0,25;12\n",
        "Survey,,\nYear,2024,\n,,\n" + PLAIN + "Source: a book,,\n",
        "kind,a,b\nx,5.1,-3500\ny,4.9,3\nx,0.25,12\nTotal,10.25,-3485\nMean,3.4,-1162\n",
        "5.1,-3500\n4.9,3\n0.25,12",
        "# a b\n5.1e0 -3.5e+03\n4.9 3\n.25 12\n",
        '"a" "b"\n"1" 5.1 -3500\n"2" 4.9 3\n"3" 0.25 12\n',
        pd.DataFrame(VALUES).to_csv(),
        pd.DataFrame(VALUES).to_csv(index=False),
        np.array(VALUES, ">f8", order="F"),
        np.rec.fromrecords([(*row, "x") for row in VALUES], names="a,b,kind"),
    ],
    ids=lambda content: repr(content)[:40],
)
def test_one_table_as_people_save_it(read, content):
    table = read(content)
    assert table.values.tolist() == VALUES
    assert table.values.dtype == np.float64


def test_notes_say_what_was_left_out(read):
    rows = "".join(f"{i},{a},1,x,,7\n" for i, a in enumerate(["NA", 2, "", 4, "inf", 6, 7, 8]))
    table = read("Title\nid,a,b,\x1b[31mkind,sparse,target\n" + rows, drop=["target"])
    assert table.values[:, 0].tolist() == [2, 4, 6, 7, 8]
    assert table.notes == [
        "Read 5 rows of 2 columns: 'a', 'b'.",
        "Left out lines that are not data: '1: Title'.",
        "Left out as asked: 'target'.",
        "Left out as text: '\\x1b[31mkind'.",
        "Left out as row numbers: 'id'.",
        "Left out as more than half missing: 'sparse'.",
        "Left out 3 of 8 rows for a missing or infinite value.",
    ]


def test_columns_with_one_name_are_both_kept(read):
    assert read("a,a\n1,2\n3,4\n").values.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no numbers"),
        ("a,b\nx,y\n", "no numbers"),
        (PLAIN.replace("5.1", "about 5"), "line 2, column 'a': 'about 5' is not a number"),
        (PLAIN.replace("4.9", '"4,9"'), "line 3, column 'a'"),
        (PLAIN.replace("4.9,3", "4.9"), "line 3 has 2 cells"),
        (PLAIN.replace("4.9", "4,9"), "line 3 has 4 cells"),
        (PLAIN.replace("y", '"y'), "line 3 opens a quotation"),
        ("a;b\n1.500;2\n2.250;3\n", "may be 1.5 or 1500"),
        ('a,b\n"1,500",2\n"2,250",3\n', "may be 1500 or 1.5"),
        ("a\n1,5\n2,5\n1,25\n", "names one column"),
        ("a,b\n1,NA\nNA,2\n", "every row has a missing"),
        (b"PK\x03\x04....", "zip archive"),
        (b"\x93NUMPY\x01", "damaged"),
        (np.array([{}, 1]), "never unpickled"),
        (np.ones((3, 2), complex), "complex"),
        (np.ones((0, 2)), "not a table"),
    ],
    ids=lambda content: repr(content)[:40],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_limits_missing_files_and_unknown_columns(read, monkeypatch, tmp_path):
    with pytest.raises(UsageError, match="no column 'c'; there are 'a', 'b', 'kind'"):
        read(PLAIN, drop=["c"])
    with pytest.raises(UsageError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    monkeypatch.setattr(limits, "MOST_BYTES", 9)
    monkeypatch.setattr(limits, "MOST_VALUES", 5)
    for content in (PLAIN, np.array(VALUES)):
        with pytest.raises(UsageError, match=r"up to|past the limit"):
            read(content)


def test_vectors_and_images(read):
    assert read(np.arange(3)).values.tolist() == [[0], [1], [2]]
    assert read(np.full((5, 2, 3), 255, np.uint8)).values.shape == (5, 6)


@pytest.mark.parametrize("unit", [1e-300, 1e-4, 1e-3, 1, 1e300])
def test_scaling_keeps_proportions_and_bounds_eta(unit):
    scaled = Table(np.array(VALUES) * unit, ["a", "b"], []).scaled()
    assert 1 <= np.sum(scaled.values**2, axis=1).max() <= 100
    np.testing.assert_allclose(scaled.values / scaled.values[1, 1] * 3, VALUES)
    assert scaled.notes[0].startswith("Not scaled" if unit == 1e-3 else "Divided")


def test_standardising_leaves_a_constant_column_at_zero():
    values = Table(np.array([[0.1, 1e9], [0.1, 1e9 + 2]]), ["a", "b"], []).standardised().values
    assert values.tolist() == [[0, -1], [0, 1]]
