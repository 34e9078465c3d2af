import csv
import html
import json
import shutil
import subprocess

import pandas as pd
import pytest

from tests.support.scores import made_up_scores
from workflow_lib.core.errors import UserError
from workflow_lib.report.folder import replace_report
from workflow_lib.report.latex_text import escape
from workflow_lib.report.manifest import MANIFEST
from workflow_lib.report.page import publish
from workflow_lib.report.section import Section

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r=1"]
AWKWARD = [
    "<b>x</b> & 50%_#$",
    r"\input{x} ^~",
    "[a]*",
    'a,"b"\nc',
    "é ñ ß ρ 中 🙂 ą",
    "!`--",
    "x" * 99,
]
EVERY_SIGN = [
    "".join(map(chr, range(start, start + 4)))
    for start in [*range(1, 0x460, 4), *range(0x2010, 0x2030, 4), *range(0x2210, 0x2268, 4)]
]


def published(folder, *sections, datasets=(), **config):
    publish(folder, {"name": "study", **config}, [one.record() for one in sections], list(datasets))
    return (folder / "index.html").read_text(encoding="utf-8")


def with_names(names):
    section = Section(names[0])
    table = pd.DataFrame({"name": names, names[0]: -0.25})
    section.table("names", table, " ".join(names[:20]), bold=[True, False], footer=1)
    for add in (section.answer, section.warning, section.heading, section.text):
        add(names[0])
    return section


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_names_stay_text_on_the_page_and_in_csv(tmp_path):
    page = published(tmp_path, with_names(AWKWARD + FORMULAS), datasets=[{"notes": AWKWARD[0]}])
    assert "<b>x</b>" not in page and f"<b>{html.escape(AWKWARD[0])}</b>" in page
    rows = read_csv(tmp_path / "tables/names.csv")[1:]
    assert [row[0] for row in rows] == AWKWARD + [f"'{name}" for name in FORMULAS]
    assert {row[1] for row in rows} == {"-0.25"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("document", ["names", "paper"])
def test_latex_compiles_alone_and_inside_a_paper(tmp_path, document):
    published(tmp_path, with_names([*AWKWARD, *FORMULAS, *EVERY_SIGN]))
    folder = tmp_path / "tables"
    (folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        r"\input{names}\input{names}\typeout{AFTER THE TABLES}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", document]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    log = (folder / f"{document}.log").read_text(errors="replace")
    assert "Missing character" not in log and "tcrm" not in log  # No font beyond Computer Modern.
    assert ("AFTER THE TABLES" in done.stdout) == (document == "paper")


def test_latex_escapes():
    assert escape("a_b--é 中 ßa •") == r"a\_b-{}-\'e {[}U+4E2D{]} {\ss}a $\bullet$"


def test_scores_do_not_depend_on_order_or_timings(tmp_path):
    scores = made_up_scores({"b": 0.1, "=a": 0.2}, datasets=2, splits=11)
    scores["evaluations"] = scores["method"].map({"b": 50_000})
    for name, table in (("one", scores), ("two", scores.iloc[::-1, ::-1].assign(seconds=9.5))):
        section = Section("Scores")
        section.add_scores(table)
        published(tmp_path / name, section)
    assert (tmp_path / "one/scores.csv").read_bytes() == (tmp_path / "two/scores.csv").read_bytes()
    header, *rows = read_csv(tmp_path / "two/scores.csv")
    assert header[:6] == ["dataset", "split", "method", "test_error", "validation_error", "size"]
    assert [row[1] for row in rows[:22:2]] == list(map(str, range(11)))
    assert [(row[2], row[6]) for row in rows[:2]] == [("'=a", ""), ("b", "50000")]
    assert read_csv(tmp_path / "two/timings.csv")[2] == ["set-0", "0", "b", "9.5"]


def test_a_section_that_repeats_keys_gets_its_own_scores(tmp_path):
    sections = Section("First"), Section("Second", "second")
    for section, error in zip(sections, (0.1, 0.2), strict=True):
        section.add_scores(made_up_scores({"a": error}, datasets=1, splits=1, noise=0))
    assert "scores-second.csv" in published(tmp_path, *sections)
    assert [row[3] for row in read_csv(tmp_path / "scores.csv")[1:]] == ["0.1"]
    assert [row[3] for row in read_csv(tmp_path / "scores-second.csv")[1:]] == ["0.2"]


def test_the_config_shows_no_folder_of_the_machine_and_no_password(tmp_path):
    given = {
        "/home/private/a.csv": "a.csv",
        "~/private/data/": "data",
        r"C:\private\b.csv": "b.csv",
        "../../private/mine.py:Mine": "mine.py:Mine",
        "https://me:private@example.org/c.csv?token=private": "https://example.org/c.csv",
        "inside/d.csv": "inside/d.csv",
    }
    page = published(tmp_path, datasets=[], nested={"paths": list(given)})
    assert "private" not in page
    assert all(shown in page for shown in given.values())
    assert f"pandas {pd.__version__}" in page


def test_any_name_gives_a_file_of_its_own_inside_the_folder(tmp_path):
    sections = [Section("Pool", name) for name in ("../../up", "A", "a", "中", "文")]
    for section in sections:
        section.download("../t", pd.DataFrame({"a": [1]}), "")
    published(tmp_path / "report", *sections)
    assert len({str(path).lower() for path in tmp_path.glob("report/tables/*/*.csv")}) == 5


def test_only_the_last_reports_unchanged_files_are_removed(tmp_path):
    folder = tmp_path / "report"
    replace_report(folder, dict.fromkeys(["a/b/old", "t/old", "t/edited", "t/gone", "both"], b"1"))
    (folder / "t/edited").write_text("mine")
    (folder / "t/notes").write_text("1")
    (folder / "t/gone").unlink()
    (tmp_path / "outside").write_text("1")
    listed = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps({**listed, "../outside": listed["both"]}))
    replace_report(folder, {"both": b"2"})
    left = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}
    assert left == {MANIFEST, "both", "t", "t/edited", "t/notes"}
    assert (tmp_path / "outside").exists() and (folder / "both").read_text() == "2"


@pytest.mark.parametrize("damage", [b"", b"[1]", b"\xff\x00{"])
def test_a_damaged_manifest_removes_nothing(tmp_path, damage):
    replace_report(tmp_path, {"old": b""})
    (tmp_path / MANIFEST).write_bytes(damage)
    replace_report(tmp_path, {"new": b""})
    assert (tmp_path / "old").exists() and (tmp_path / "new").exists()


def test_a_users_file_in_the_way_stops_the_report_and_an_edited_one_is_set_aside(tmp_path):
    replace_report(tmp_path, {"a.tex": b"1", "same.tex": b"1"})
    (tmp_path / "b.tex").write_text("mine")
    with pytest.raises(UserError, match=r"b\.tex is not listed"):
        replace_report(tmp_path, {"a.tex": b"2", "b.tex": b"2"})
    assert [(tmp_path / name).read_text() for name in ("a.tex", "b.tex")] == ["1", "mine"]
    for edit in ("first", "second"):
        (tmp_path / "a.tex").write_text(edit)
        replace_report(tmp_path, {"a.tex": b"2", "same.tex": b"2"})
    found = {path.name: path.read_text() for path in tmp_path.glob("*.tex")}
    edited = {"a.edited-1.tex": "first", "a.edited-2.tex": "second"}
    assert found == {"a.tex": "2", "same.tex": "2", "b.tex": "mine", **edited}
