"""Text files as people, Windows and spreadsheets save them."""

import bz2
import csv
import gc
import gzip
import io
import lzma
import re
import unicodedata
import zipfile
from datetime import date, timedelta

import numpy as np
import pytest

from tests.support.tables import CLEAN, LINES, NAMES, ROWS, assert_clean, read, said
from workflow_lib.core.errors import UserError
from workflow_lib.data.formats import delimited

HEADER, BODY = LINES[0] + "\n", "\n".join(LINES[1:]) + "\n"
SEMICOLONS = CLEAN.replace(",", ";")


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def quoted(quote):
    return re.sub(r"[^,\n]+", lambda cell: quote + cell[0] + quote, CLEAN)


SAME = {
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "runs of spaces": CLEAN.replace("New York", '"New York"').replace(",", "   "),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "double quotes": quoted('"'),
    "single quotes": quoted("'"),
    "spaces around quotes": quoted('"').replace(",", " , "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n  \n,,,\n"),
    "separator at each end": CLEAN.replace("\n", ",\n"),
    "separator at the end of data": HEADER + BODY.replace("\n", ",\n"),
    "separator at the end of the header": HEADER.replace("\n", ",\n") + BODY,
    "sep=": "sep=;\n" + SEMICOLONS,
    "NumPy's header": "# " + CLEAN,
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(table=CLEAN),
    **{
        name: CLEAN.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
    },
}

NOTED = {
    "Windows-1252": (CLEAN.encode("cp1252"), "read as cp1252"),
    "title": ("Customers, by city\n\n" + CLEAN, "above the table (line 1)"),
    "padded title": ("Customers,,,\n,,,\n" + CLEAN, "above the table (line 1)"),
    "export details": ("Rows,14,,\nBy,Ann,,\n" + CLEAN, "above the table (line 1, 2)"),
    "title of three parts": ("Sales, Europe, May\n" + CLEAN, "above the table (line 1)"),
    "title as wide as the table": ("A, b, c, d\n\n" + CLEAN, "above the table (line 1)"),
    "title over semicolons": ("A, b, c, d\n" + SAME["decimal commas"], "above the table"),
    "group names": ("Person,Person,Place,Place\n" + CLEAN, "above the table (line 1)"),
    "comments": ("# made by a script\n# on Monday\n" + CLEAN, "above the table (line 1, 2)"),
    "units": (HEADER + "years,EUR,,\n" + BODY, "units below the header (line 2)"),
    "dashes": (HEADER + "-,-,-,-\n" + BODY, "units below the header (line 2)"),
    "totals": (CLEAN + f"Total,{sum(row[1] for row in ROWS)},,\n", "below the table (line 16)"),
    "footnote": (CLEAN + "\nSource: a survey, 2020\n", "below the table (line 17)"),
    "code fence": (f"```csv\n{CLEAN}```\n", "line 1"),
    "joined files": ("\n".join([*LINES[:5], LINES[0], *LINES[5:]]), "repeats the header (line 6)"),
    "rows without a label": (CLEAN + "1,2,Köln,\n1,x,Bonn,?\n", "2 rows without a label (line 16"),
    "pandas' index": (
        "," + HEADER + "".join(f"{at},{line}\n" for at, line in enumerate(LINES[1:])),
        "Dropped as ids",
    ),
    "R's row names": (
        HEADER + "".join(f'"r{at}",{line}\n' for at, line in enumerate(LINES[1:])),
        "Dropped as ids",
    ),
}

REFUSED = {
    "empty": ("", "the file is empty"),
    "blank": ("\n \n,,\n", "the file is empty"),
    "header only": (HEADER, "no rows"),
    "one column": ("a\n1\n2\n", "only one column.*`separator`"),
    "cut in a row": (CLEAN + "31,12", "line 16 has 2 fields.*cut off"),
    "cut in the first field": (CLEAN + "3", "line 16 has 1 field.*cut off"),
    "cut in the label": (CLEAN + "31,12,Köln,Ye", "cut off: line 16"),
    "cut in a quote": (CLEAN + '31,12,Köln,"Yes\n', "line 16 has a quote that is not closed"),
    "cut gzip": (SAME["gzip"][:-20], "cut off or damaged"),
    "cut zip": (SAME["zip"][:-30], "cut off or damaged"),
    "cut UTF-16": (SAME["utf-16"][:-1], "cut off, or is not .* text"),
    "long row": (CLEAN.replace("Köln", "Köln,DE", 1), "line 3 has 5 fields.*`skip_lines`"),
    "short first row": ("1,2\n" + BODY, "line 1 has 2 fields"),
    "two files": (zipped(a=CLEAN, b=CLEAN), "holds 'a', 'b'"),
    "binary": (bytes(range(256)) * 4, "Save it as CSV"),
    "control characters": (bytes(range(128)) * 4, "not a table in a known format"),
    "web page": ("<!DOCTYPE html>\n<p>Sign in, please</p>", "web page"),
    "JSON": ('[{"a": 1, "b": 2}]', "JSON"),
    "xls": (b"\xd0\xcf\x11\xe0" + bytes(100), r"old \(\.xls\)"),
    "header or data": ("x,9,2\n" + "3,4,1\n5,6,2\n" * 5, "line 1 may be a header.*`header`"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_dialect_reads_like_the_clean_file(tmp_path, name):
    assert_clean(read(tmp_path, SAME[name]))


@pytest.mark.parametrize("name", NOTED)
def test_what_is_left_out_or_guessed_is_reported(tmp_path, name):
    content, note = NOTED[name]
    table = read(tmp_path, content)
    assert_clean(table)
    assert note in said(table)


@pytest.mark.parametrize("name", REFUSED)
def test_a_broken_file_is_refused_by_name_and_cause(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(UserError, match=f"table.csv: .*{cause}"):
        read(tmp_path, content)


def test_a_file_without_a_header_keeps_its_first_row(tmp_path):
    for content in (BODY, "A title\n" + BODY):
        assert_clean(read(tmp_path, content), names=["0", "1", "2", "3"])
    assert len(read(tmp_path, "7,,,no\n" + BODY).labels) == 15
    assert len(read(tmp_path, "7,8,Bonn,rare\n" + BODY).labels) == 15


@pytest.mark.parametrize("header", ["0,1,2,3", "0,1,2,y", "400,450,500,kind", "a,b,2020,y"])
def test_numbers_can_be_names(tmp_path, header):
    body = "".join(f"{row}.5,{row % 3},7,{'ab'[row % 2]}\n" for row in range(12))
    table = read(tmp_path, f"{header}\n{body}")
    assert [*table.features, table.label] == header.split(",")


def test_a_header_is_found_above_words_alone(tmp_path):
    body = "red,small,y\nblue,big,n\nred,big,y\nblue,small,n\n" * 3
    assert list(read(tmp_path, "colour,size,ok\n" + body).features) == ["colour", "size"]
    assert len(read(tmp_path, body).labels) == 12
    assert len(read(tmp_path, "big,red,y\n" + body, label="y").labels) == 12
    assert len(read(tmp_path, "red,y\nblue,n\n" * 6).labels) == 12
    assert list(read(tmp_path, "red,big,class\n" + body).features) == ["red", "big"]


def test_a_header_may_leave_out_the_name_of_a_first_label(tmp_path):
    table = read(tmp_path, "a,b,c,d,e\n\n" + "sky,1,2,3,4,5.5\ngrass,2,3,4,5,6.5\n" * 5)
    assert list(table.features) == list("abcde") and set(table.labels) == {"sky", "grass"}


def test_a_category_named_like_a_total_is_data(tmp_path):
    table = read(tmp_path, "grade,x,y\n" + "good,1,0\naverage,2,1\n" * 6)
    assert len(table.labels) == 12


def test_settings_settle_what_is_refused(tmp_path):
    doubtful = REFUSED["header or data"][0]
    assert len(read(tmp_path, doubtful, header=True).labels) == 10
    assert len(read(tmp_path, doubtful, header=False, categorical=[0]).labels) == 11
    assert_clean(read(tmp_path, "1,2\n" + CLEAN + "31,12", skip_lines=[1, 17]))
    assert_clean(read(tmp_path, CLEAN.replace(",", "~"), separator="~"))
    assert_clean(read(tmp_path, CLEAN.encode("mac_roman"), encoding="mac_roman"))


@pytest.mark.parametrize("pairs", [5, 5000])
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "idade,renda,região,ação"),
        ("cp1252", "n°,temp °C,größe,y"),
        ("cp1252", "BMI,Größe,x,y"),
        ("utf-8", "年齢,収入,都市,結果"),
        ("utf-16-be", "возраст,доход,город,ушёл"),
    ],
)
def test_a_header_above_plain_rows(tmp_path, encoding, names, pairs):
    table = read(tmp_path, (names + "\n" + "1,2,3,a\n2,3,4,b\n" * pairs).encode(encoding))
    assert [*table.features, table.label] == names.split(",")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_all_of_the_content_decides_the_encoding(tmp_path, encoding):
    content = "x,y\n" + "1.5,a\n2.5,b\n" * 40_000 + "3.5,größer\n"
    assert read(tmp_path, content.encode(encoding)).labels[-1] == "größer"


def test_reading_leaves_no_file_open(tmp_path, recwarn):
    read(tmp_path, CLEAN)
    gc.collect()
    assert not [own for own in recwarn if str(tmp_path) in str(own.message)]


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [("cp1250", ["Łódź", "Kraków"]), ("cp1251", ["остался", "ушёл"]), ("cp932", ["継続", "解約"])],
)
def test_another_code_page_needs_the_key_that_the_reader_names(tmp_path, encoding, classes):
    content = ("x,z,y\n" + "1,2,{}\n2,3,{}\n".format(*classes) * 5).encode(encoding)
    try:
        message = read(tmp_path, content).notes[0]
    except UserError as error:  # Some bytes are no letter of cp1252.
        message = str(error)
    assert "`encoding`" in message
    assert list(read(tmp_path, content, encoding=encoding).labels[:2]) == classes


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("first", ["BMI", "MZ", "ID3", "OTTO", "<meta charset=gbk>"])
def test_a_name_or_a_last_byte_does_not_mislead_the_guess(tmp_path, first, encoding):
    table = read(tmp_path, (f"{first},Größe,y\n" + "1,2,a\n2,3,b\n" * 9 + "\x1a").encode(encoding))
    assert list(table.features) == [first, "Größe"]


@pytest.mark.parametrize(
    "odd", ["", '7,"two\nlines",p', '7, "padded",p', "# a comment", "x,word,y"]
)
def test_odd_lines_in_the_bulk_keep_later_lines_in_place(tmp_path, odd):
    lines = ["x,word,y", *(f"{at % 97},{'long ' * 800},{'pq'[at % 2]}" for at in range(3000))]
    content = "\n".join([*lines[:1500], odd, *lines[1500:], "1,2", "1,a,p\n"])
    broken = content.count("\n") - 1
    with pytest.raises(UserError, match=f"line {broken} has 2 fields"):
        read(tmp_path, content)
    table = read(tmp_path, content, skip_lines=[broken])
    assert len(table.labels) == 3001 + odd.startswith("7")


@pytest.mark.parametrize("seed", range(5))
def test_fields_of_many_lines_may_cross_the_blocks_that_threads_cut(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(delimited, "BLOCK", 0)
    rng, text = np.random.default_rng(seed), io.StringIO()
    # The lines inside the long field look like rows, and it outlasts several blocks.
    words = rng.choice(["a", "b", "1,a,p\n" * 3000 + "c"], 20_000, p=[0.5, 0.4997, 0.0003]).tolist()
    rows = ([at, word, "pq"[at % 2]] for at, word in enumerate(words))
    csv.writer(text).writerows([["x", "word", "y"], *rows])
    table = read(tmp_path, text.getvalue(), keep=["x"])
    assert table.features.to_dict("list") == {"x": list(range(20_000)), "word": words}
    with pytest.raises(UserError, match=f"line {text.getvalue().count(chr(10)) + 1} has 2 fields"):
        read(tmp_path, text.getvalue() + "1,2\n1,a,p\n")


def test_a_slow_column_keeps_its_place_in_the_notes(tmp_path):
    names = [f"day{at}" for at in range(6)]
    rows = [f"{date(2000, 1, 1) + timedelta(2 * at)}," + "2024-01-31," * 5 for at in range(20_000)]
    lines = [",".join([*names, "y"]), *(row + "pq"[at % 2] for at, row in enumerate(rows))]
    assert ", ".join(map(repr, names[:3])) in said(read(tmp_path, "\n".join(lines)))


def test_repeated_names_stay_apart(tmp_path):
    table = read(tmp_path, CLEAN.replace("income", "age"))
    assert_clean(table, names=["age (0)", "age (1)", *NAMES[2:]])


WORDS = ["red", "dark blue", "Größe", "a, b", "x;y", 'say "hi"', "it's", "none", "5 stars"]
LABELS = [["no", "yes"], ["hid", "hId", "had"], ["-1", "1"], ["3", "11", "7"], ["très bon", "bon"]]


def random_columns(rng):
    """Columns of floats, ints or words with None for missing cells, and the labels."""
    rows, columns = int(rng.integers(20, 60)), []
    for _ in range(rng.integers(1, 8)):
        values = [
            rng.normal(0, 10.0 ** rng.integers(-1, 5), rows).round(rng.integers(1, 6)),
            rng.integers(-5, 3000, rows),
            rng.choice(rng.choice(WORDS, 3, replace=False), rows),
        ][rng.integers(3)].tolist()
        gaps = rng.random(rows) < rng.choice([0, 0.15])
        columns.append([None if gap else value for value, gap in zip(values, gaps, strict=True)])
    return columns, rng.choice(LABELS[rng.integers(len(LABELS))], rows).tolist()


def in_random_dialect(rng, names, rows):
    def pick(*options):
        return options[rng.integers(len(options))]

    separator, decimal = pick(",", ";", "\t", "|", " "), pick(".", ".", ",")
    gap = pick("?", "NA", "nan", "?" if separator == " " else "")
    pad, end = pick("", "", " ") * (separator != " "), pick("\n", "\r\n", "\r")

    def text(value):
        plain = gap if value is None else str(value)
        return (plain.replace(".", decimal) if isinstance(value, float) else plain) + pad

    stream = io.StringIO()
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    writer = csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator=end)
    stream.write(
        pick(
            "",
            "",
            f"Export{end}{end}",
            f"# written by a script that also made all of the other files{end}",
        )
    )
    for row in [names, *rows] if names else rows:
        writer.writerow(map(text, row))
        stream.write(end * (rng.random() < 0.03))
    content = stream.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return pick(content, gzip.compress(content))


@pytest.mark.parametrize("seed", range(10))
def test_random_tables_survive_random_dialects(tmp_path, seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        columns, labels = random_columns(rng)
        names = [f"col {at}" for at in range(len(columns))] + ["outcome"]
        names = names if rng.random() < 0.7 else None
        content = in_random_dialect(rng, names, list(zip(*columns, labels, strict=True)))
        table = read(tmp_path, content)
        found = table.features.astype(object).where(table.features.notna(), None)
        assert found.to_numpy().T.tolist() == columns, content
        assert table.labels.tolist() == labels
        assert names in (None, [*table.features, table.label])
