"""What a file declares decides what its cells are, and no guess drops a row or merges texts."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import CLEAN, assert_clean, read, said, with_column
from workflow_lib.core.errors import UserError


def table(*cells, name="x"):
    """The cells as a first column, beside numbers and a label."""
    rows = (f'"{cell}",{at % 5}.5,{"pq"[at % 2]}\n' for at, cell in enumerate(cells))
    return f"{name},size,class\n" + "".join(rows)


def arff(attribute, *rows, classes="{p, q}"):
    header = f"@relation r\n@attribute x {attribute}\n@attribute class {classes}\n@data\n"
    return header + "".join(f"{row}\n" for row in rows)


def test_a_row_is_a_total_only_if_it_sums_up(tmp_path):
    rows = table(*["Good", "Poor"] * 5).replace(",p", ",0").replace(",q", ",1")
    assert len(read(tmp_path, rows + "Average,4.5,1\n").labels) == 11
    for footer in ("Average,2.5,", "Total,25,5"):
        assert "below the table (line 12)" in said(read(tmp_path, rows + footer))


@pytest.mark.parametrize("row", [0, 7])
def test_a_measurement_below_a_limit_is_no_row_of_units(tmp_path, row):
    lines = [
        f"{'<0.1' if at == row else at + 0.5},{'pq'[at % 2] * (1 + (at == row))}"
        for at in range(14)
    ]
    with pytest.raises(UserError, match=f"line {row + 2}, column 'x' has '<0.1' among numbers"):
        read(tmp_path, "\n".join(["x,class", *lines, ""]))


@pytest.mark.parametrize(
    "codes", [["250.1", "250.10", "25", "025"], [str(10**17 + step) for step in range(4)]]
)
def test_codes_stay_apart(tmp_path, codes):
    assert read(tmp_path, table(*codes * 3), categorical="x").features["x"].tolist() == codes * 3


@pytest.mark.parametrize(
    ("form", "step"),
    [
        ("00:{:02}", 60),
        ("1:00:{:02}", 1),
        ("1:{:02} PM", 60),
        ("0 days 00:00:{:02}", 1),
        ("1h {}m", 60),
        ("01/{}/23", 1),
        ("Jan {}, 2023", 1),
    ],
)
def test_times_dates_and_durations_are_numbers(tmp_path, form, step):
    values = read(tmp_path, table(*map(form.format, range(10, 24)), "NaT")).features["x"]
    assert (np.diff(values[:-1]) == step).all() and np.isnan(values.iloc[-1])


def test_a_short_date_may_be_ambiguous(tmp_path):
    with pytest.raises(UserError, match="the day or the month"):
        read(tmp_path, table(*(f"{month:02}/03/23" for month in range(1, 13))))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("index", [f"{at}e-03" for at in range(1, 15)]),
        ("NO", [7 * at * at % 211 for at in range(14)]),
        ("year", range(1990, 2004)),
    ],
)
def test_measurements_that_look_like_ids(tmp_path, name, values):
    assert read(tmp_path, table(*values, name=name)).dropped == []


def test_a_numbering_named_no_is_an_id(tmp_path):
    assert_clean(read(tmp_path, with_column("No", range(1, 15))))


def test_grades_are_no_negative_numbers(tmp_path):
    assert read(tmp_path, table(*["1", "2", "1-"] * 4)).features["x"].tolist()[2] == "1-"


def test_a_class_taken_for_missing_names_the_key(tmp_path):
    regions = CLEAN.replace(",no", ",EU").replace(",Yes", ",NA")
    with pytest.raises(UserError, match="`missing` decides whether 'NA' is a class"):
        read(tmp_path, regions)
    assert set(read(tmp_path, regions, missing=[]).labels) == {"EU", "NA"}


@pytest.mark.parametrize(
    "content",
    [
        arff("numeric", "1,p % checked", "2,q%too"),
        arff("numeric % a comment", "1,p", "{0 2, 1 q}"),
        arff("numeric", "{0 1}", "2\tq", classes="{p q}"),
    ],
)
def test_arff_rows_as_weka_reads_them(tmp_path, content):
    found = read(tmp_path, content)
    assert (found.features["x"].tolist(), found.labels.tolist()) == ([1, 2], ["p", "q"])


@pytest.mark.parametrize("row", ["1,p {2}", "1,p,{2}", "{0 1} {0.5}"])
def test_arff_weights_are_refused(tmp_path, row):
    with pytest.raises(UserError, match="line 5 has an instance weight"):
        read(tmp_path, arff("numeric", row))


@pytest.mark.parametrize(
    ("attribute", "cells", "values"),
    [
        ("{'?', NA}", ["'?'", "NA"], ["?", "NA"]),
        ("{1, 1.0, 01}", ["1", "1.0", "01"], ["1", "1.0", "01"]),
        (r"{'a\tb', atb, 'a\\tb'}", [r"'a\tb'", "atb", r"'a\\tb'"], ["a\tb", "atb", r"a\tb"]),
        ("string", [*"123456", "C"], [*"123456", "C"]),
        ('date "dd/MM/yyyy"', ["02/01/1970", "01/02/1970"], [1, 31]),
    ],
)
def test_arff_cells_are_what_the_header_declares(tmp_path, attribute, cells, values):
    found = read(tmp_path, arff(attribute, *(f"{cell},p" for cell in [*cells, "?"]))).features["x"]
    assert found.tolist()[:-1] == values and pd.isna(found.iloc[-1])


def test_a_declared_class_is_never_missing(tmp_path):
    content = arff("numeric", "1,EU", "2,NA", "3,?", classes="{EU, NA}")
    assert read(tmp_path, content).labels.tolist() == ["EU", "NA"]


def test_keel_takes_only_its_inputs(tmp_path):
    header = "@attribute leak real\n@attribute x real\n@attribute y {p, q}\n@inputs x\n@outputs y"
    assert read(tmp_path, f"{header}\n@data\n0,1,p\n1,2,q\n").dropped == ["leak"]


def test_parquet_text_stays_text(tmp_path):
    frame = pd.DataFrame({"code": ["250.1", "250.10", "NA"], "class": ["EU", "NA", "EU"]})
    found = read(tmp_path, frame.to_parquet())
    assert found.features["code"].tolist() == frame["code"].tolist() and len(found.labels) == 3


@pytest.mark.parametrize("word", ["Temp (°C)", "µg", "Größe", "año", "5 €"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_one_sign_far_down_a_long_file(tmp_path, word, encoding):
    content = "x,class\n" + "red,p\nblue,q\n" * 6000 + f"{word},p\n" + "red,q\n" * 12000
    assert read(tmp_path, content.encode(encoding)).features["x"][12000] == word
