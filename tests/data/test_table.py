"""Types, ids, labels and limits."""

import gzip

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import CLEAN, assert_clean, read, said, with_column, write
from workflow_lib.core.errors import UserError
from workflow_lib.data import limits
from workflow_lib.data.labels import check_task
from workflow_lib.data.table import read_table

NAN = np.nan


def column(folder, cells, separator="\t", **settings):
    """Read these cells, twice over, as the column x."""
    rows = [f"{cell}{separator}{'ab'[at % 2]}\n" for at, cell in enumerate(cells * 2)]
    table = read(folder, f"x{separator}class\n" + "".join(rows), **settings)
    return table.features["x"].tolist()[: len(cells)], said(table)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e3", "-.5", "+2", "7."], [1000, -0.5, 2, 7]),
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1\u00a0234,5", "0,125"], [1234.5, 0.125]),
        (["1'234.5", "2"], [1234.5, 2]),
        (["(3.5)", "4.5-", "−2", "\uff11\uff12"], [-3.5, -4.5, -2, 12]),
        (["$5.50", "-$1,200.00"], [5.5, -1200]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1", "?", "NA", "nan", "", "-", "None", "#DIV/0!"], [1, *[NAN] * 7]),
        (["1970-01-02", "1970-01-03 12:00", "?"], [1, 2.5, NAN]),
        (["31/01/1970", "02/01/1970"], [30, 1]),
        (["01/31/1970", "02/01/1970"], [30, 31]),
        (["02/01/1970", "01/31/1970"], [31, 30]),
        (["02.01.1970", "31.01.1970"], [1, 30]),
        (["2 Jan 1970", "1 Feb 1970"], [1, 31]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, cells, values):
    np.testing.assert_array_equal(column(tmp_path, cells)[0], values)


@pytest.mark.parametrize(
    "cells",
    [["1_2", "3_4"], ["true", "false"], ["None", "none", "-"], ["10-19", "0-9"], ["10²", "5²"]],
)
def test_words_stay_words(tmp_path, cells):
    assert column(tmp_path, cells)[0] == cells


@pytest.mark.parametrize(
    ("cells", "cause", "settings", "first"),
    [
        (["1,234", "15"], "line 2.*1.234 or 1234.*`decimal`", {"decimal": "."}, 1234),
        (["1.234", "15"], "line 2.*1.234 or 1234.*`decimal`", {"decimal": ","}, 1234),
        (["1,5", "2.5"], "line 3.*'2.5'.*`categorical`", None, None),
        ([*"12345", "tbd"], "line 7.*'tbd' among numbers.*`missing`", {"missing": ["tbd"]}, 1),
        ([*"12345", "tbd"], "`categorical`", {"categorical": ["x"]}, "1"),
        (["1", "inf"], "line 3, column 'x' has 'inf', which is infinite", {"missing": "inf"}, 1),
        (["1", "-Infinity", "?"], "line 3.*infinite", None, None),
        (["1", "1e300"], "line 3.*beyond", None, None),
        (["01/02/2024", "03/04/2024"], "day or the month", {"categorical": "x"}, "01/02/2024"),
    ],
)
def test_a_doubtful_cell_is_named_with_its_remedy(tmp_path, cells, cause, settings, first):
    with pytest.raises(UserError, match=cause):
        column(tmp_path, cells)
    if settings:
        assert column(tmp_path, cells, **settings)[0][0] == first


def test_other_columns_settle_the_decimal_mark(tmp_path):
    table = read(tmp_path, "a;b;c;y\n" + "0,5;1.234;1,234;p\n1,5;15;2;q\n" * 3)
    assert table.features.iloc[0].tolist() == [0.5, 1234, 1.234]


def test_retyping_is_reported(tmp_path):
    assert "mix numbers and words: 'x'" in column(tmp_path, ["2", "4", "more"])[1]
    assert "decimal comma: 'x'" in column(tmp_path, ["1,234", "2,345"], separator=";")[1]
    assert "Read 'NA' as missing" in column(tmp_path, ["EU", "NA"])[1]
    assert column(tmp_path, ["EU", "NA"], missing=[])[0] == ["EU", "NA"]
    values, notes = column(tmp_path, ["1", "-999.0"], missing=[-999])
    assert np.isnan(values[1]) and "'-999'" in notes


@pytest.mark.parametrize(
    ("name", "values", "first", "reason"),
    [
        ("CustomerId", range(900, 200, -50), False, "ids"),
        ("patient_id", [*range(13), "x7"], False, "ids"),
        ("customer", range(1, 15), True, "ids"),
        ("code", [f"K{row}" for row in range(14)], False, "ids"),
        (
            "remark",
            [f"called us {row // 2} times last week" for row in range(14)],
            False,
            "free text",
        ),
    ],
)
def test_ids_and_free_text_are_dropped_aloud(tmp_path, name, values, first, reason):
    content = with_column(name, values, first)
    table = read(tmp_path, content)
    assert_clean(table)
    assert table.dropped == [name] and f"Dropped as {reason}: '{name}'" in said(table)
    assert name in read(tmp_path, content, categorical=[name]).features
    if name != "patient_id":
        assert name in read(tmp_path, content, keep=[name]).features


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("salary", range(900_000, 200_000, -50_000)),
        ("acid", range(0, 28, 2)),
        ("index", np.arange(14) / 4),
        ("shop_id", [1, 2] * 7),
        ("constant", [0] * 14),
    ],
)
def test_measurements_are_no_ids(tmp_path, name, values):
    assert read(tmp_path, with_column(name, values, first=True)).dropped == []


def test_long_serial_numbers_without_a_header_are_ids(tmp_path):
    rows = [f"{1_000_025 + 917 * (row % 19)},{row % 7},?,{2 + row % 2 * 2}\n" for row in range(20)]
    table = read(tmp_path, "".join(rows))
    assert (table.dropped, list(table.features), table.label) == (["0"], ["1", "2"], "3")


def test_the_label_by_name_index_or_default(tmp_path):
    for label in ("city", "CITY", 2, "2", -2):
        assert read(tmp_path, CLEAN, label=label).label == "city"
    assert read(tmp_path, CLEAN.replace("city", "Class")).label == "Class"
    assert read(tmp_path, CLEAN, drop=["left"]).label == "city"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"label": "lft"}, "label: unknown column 'lft'. Did you mean 'left'"),
        ({"label": 4}, "no column 4. They are 0 to 3"),
        ({"drop": ["cty"]}, "drop: unknown column 'cty'"),
        ({"label": "left", "drop": ["left"]}, "'left' is the label"),
        ({"drop": [0, 1, 2]}, "no column is left to learn from"),
        ({"classes": {"a": ["yes"]}}, "unknown label 'yes'. Did you mean 'Yes'"),
    ],
)
def test_a_column_or_class_that_is_not_there(tmp_path, settings, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, CLEAN, **settings)


def test_one_whole_number_is_one_class(tmp_path):
    labels = ["1", "+1", "1.0", "1.000000000000000000e+00", "-1", "-1.0", "01", "10"]
    table = read(tmp_path, "x,y\n" + "".join(f"0.5,{label}\n" for label in labels))
    assert table.labels.tolist() == ["1", "1", "1", "1", "-1", "-1", "01", "10"]


def test_accents_typed_apart_find_their_class(tmp_path):
    table = read(tmp_path, CLEAN, label="city", classes={"DE": ["Ko\u0308ln"], "US": ["New York"]})
    assert table.labels.tolist().count("DE") == 5


def test_groups(tmp_path):
    table = read(tmp_path, with_column("person", "aabbccddeeffgg"), group="person")
    assert_clean(table)
    assert table.groups.tolist() == np.repeat(range(7), 2).tolist()
    with pytest.raises(UserError, match="line 4 has no group"):
        read(tmp_path, with_column("person", "aa?bccddeeffgg"), group="person")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["a"] * 20, "only one class, 'a'"),
        (["a", "b"] * 2, "too few rows"),
        (np.arange(20) / 7, "looks continuous"),
        (np.tile(np.arange(20) / 4, 10), "looks continuous"),
        (np.arange(300) // 2 * 1000, "looks continuous"),
        ([f"n{row}" for row in range(20)], "20 classes in 20 rows"),
        ([f"n{row}" for row in range(1001)] * 3, "limit is 1,000"),
    ],
)
def test_what_is_no_classification_task(labels, cause):
    with pytest.raises(UserError, match=cause):
        check_task(np.array(labels).astype(str), "y")


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_ROWS", 13, "more rows than the limit of 13"),
        ("MAX_COLUMNS", 3, "4 columns, and the limit is 3"),
        ("MAX_CELLS", 55, "more cells than the limit of 55"),
        ("MAX_BYTES", len(CLEAN.encode()) - 1, "unpacked, it is larger than the limit"),
    ],
)
def test_limits_are_exact(tmp_path, monkeypatch, limit, value, cause):
    packed = gzip.compress(CLEAN.encode())
    monkeypatch.setattr(limits, limit, value + 1)
    assert_clean(read(tmp_path, packed))
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=cause):
        read(tmp_path, packed)


def test_what_is_no_file(tmp_path):
    with pytest.raises(UserError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(UserError, match="it is a folder"):
        read_table(tmp_path)


def test_floats_keep_every_digit(tmp_path):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=200), "y": [0, 1] * 100})
    table = read_table(write(tmp_path, frame.to_csv(index=False)), label_is_last=True)
    assert table.features["x"].tolist() == frame["x"].tolist()
