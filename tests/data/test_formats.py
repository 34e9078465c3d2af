"""ARFF, KEEL, libsvm, Parquet and Excel."""

import gzip
import io
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from sklearn.datasets import dump_svmlight_file

from tests.support.tables import NAMES, ROWS, assert_clean, read, said
from workflow_lib.core.errors import UserError

ARFF = r"""% A comment, with 'one quote
@RELATION 'a test'
@ATTRIBUTE	'the age'	REAL
@attribute seen date "yyyy-MM-dd"
@attribute "doors" { 2, 4,
    10}
@attribute pain {'no, none', 'it\'s bad', mild}
@attribute num {'<50', '>50_1', '>50_2'}

@DATA
28.5,1970-01-02,10,'no, none','<50'
% another
?, "1970-01-04", 2, 'it\'s bad', '>50_1'
30,?,4,?,'<50'
"""

SPARSE = """@relation s
@attribute a numeric
@attribute b {low, 'very high'}
@attribute class {p, q}
@data
{0 1.5, 2 q}
{}
{0 ?, 1 'very high'}
"""

KEEL = """@relation k
@attribute Kind{positive, very negative}
@attribute Size real [0.0, 9.5]
@attribute Count integer[1,3]
@inputs Size, Count
@outputs Kind
@data
positive , 1.5, 1
very negative, <null>, 3
"""


def cells(table):
    return table.features.astype(object).where(table.features.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize("content", [ARFF, gzip.compress(ARFF.replace("\n", "\r\n").encode())])
def test_arff(tmp_path, content):
    table = read(tmp_path, content)
    assert [*table.features, table.label] == ["the age", "seen", "doors", "pain", "num"]
    assert cells(table) == [
        [28.5, 1, "10", "no, none"],
        [None, 3, "2", "it's bad"],
        [30, None, "4", None],
    ]
    assert table.features["doors"].cat.categories.tolist() == ["2", "4", "10"]
    assert table.labels.tolist() == ["<50", ">50_1", "<50"]


def test_sparse_arff_leaves_out_zeros_and_first_values(tmp_path):
    table = read(tmp_path, SPARSE)
    assert cells(table) == [[1.5, "low"], [0, "low"], [None, "very high"]]
    assert table.labels.tolist() == ["q", "p", "p"]


def test_keel_names_its_label(tmp_path):
    table = read(tmp_path, KEEL)
    assert (table.format, table.label) == ("KEEL", "Kind")
    assert table.labels.tolist() == ["positive", "very negative"]
    assert cells(table) == [[1.5, 1], [None, 3]]


def test_an_undeclared_value_is_reported(tmp_path):
    assert "undeclared values: 'neutral'" in said(read(tmp_path, KEEL + "neutral, 1, 1\n"))


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_as_scikit_learn_writes_it(tmp_path, zero_based):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 6)).round(5) * (rng.random((30, 6)) < 0.4), rng.choice([-1, 1], 30)
    X[0] = 0
    stream = io.BytesIO()
    dump_svmlight_file(X, y, stream, zero_based=zero_based, comment="a test")
    table = read(tmp_path, stream.getvalue().replace(b"\n1 ", b"\n+1 qid:3 "))
    np.testing.assert_allclose(table.features, X, rtol=1e-14)
    assert table.labels.tolist() == list(map(str, y))


def test_times_of_day_are_not_libsvm(tmp_path):
    table = read(tmp_path, "3 10:30 a\n4 11:45 b\n" * 5)
    assert table.format == "text separated by spaces"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ARFF[:100], "no @data line"),
        (ARFF + "31,?", "line 15 has 2 fields.*cut off"),
        (ARFF + "31,?,4,?,'<5", "line 15 has a quote that is not closed"),
        (ARFF.split("28.5")[0], "no rows"),
        (ARFF.replace("REAL", "relational"), "cannot read"),
        (SPARSE + "{0 1.5, 2", "line 9 is cut off"),
        (SPARSE + "{3 1}", "line 9.*indices from 0 to 2"),
        ("1 1:2 2:3\n-1 1:4 2:", "line 2 has '2:'"),
        ("1 1:2 2:3\n-1 1:inf\n", "line 2.*infinite"),
        ("1,2 1:2\n3 1:4\n", "line 1 must start with one label"),
        ("1 1:2\n-1 99999999999999999999:1\n", "columns, and the limit"),
    ],
)
def test_broken_files(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, content)


def test_parquet(tmp_path):
    frame = pd.DataFrame(ROWS, columns=NAMES)
    assert_clean(read(tmp_path, frame.to_parquet()))
    shuffled_index = frame.set_axis(np.random.default_rng(0).permutation(14))
    assert_clean(read(tmp_path, shuffled_index.astype({"city": "category"}).to_parquet()))
    with pytest.raises(UserError, match="cut off or damaged"):
        read(tmp_path, frame.to_parquet()[:-40])


def test_parquet_types(tmp_path):
    columns = {
        "count": pd.array([1, None, 3], dtype="Int64"),
        "flag": [True, False, None],
        "day": pd.to_datetime(["1970-01-02", None, "1970-01-05"]),
        "class": [1.0, 2.0, np.nan],
    }
    table = read(tmp_path, pd.DataFrame(columns).to_parquet())
    assert cells(table) == [[1, "True", 1], [None, "False", None]]
    assert table.labels.tolist() == ["1", "2"] and "(row 3)" in said(table)


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_excel_with_a_title_a_margin_and_a_sheet_of_notes(tmp_path):
    rows = [["Customers"], [], *([None, *row] for row in [NAMES, *ROWS])]
    table = read(tmp_path, workbook(About=[["Made by", "Ann"]], Data=rows))
    assert_clean(table)
    assert "sheet 'Data'" in said(table) and "above the table (row 1)" in said(table)


def test_excel_cells_keep_their_values(tmp_path):
    rows = [["a", "b", "c", "y"], [1.234, "0,5", datetime(1970, 1, 3), 1], [5, "#N/A", None, 2]]
    assert cells(read(tmp_path, workbook(Data=rows))) == [[1.234, 0.5, 2], [5, None, None]]


def test_excel_with_two_tables_needs_a_sheet(tmp_path):
    content = workbook(Old=[NAMES, *ROWS[:9]], New=[NAMES, *ROWS])
    with pytest.raises(UserError, match=r"'Old', 'New'\. Set `sheet`"):
        read(tmp_path, content)
    with pytest.raises(UserError, match="Did you mean 'New'"):
        read(tmp_path, content, sheet="new")
    assert_clean(read(tmp_path, content, sheet="New"))


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    content = workbook(Data=ROWS)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(UserError, match=r"pip install .*\[excel\]"):
        read(tmp_path, content)
