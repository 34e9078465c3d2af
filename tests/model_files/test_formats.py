"""The table of formats, and what every format promises."""

import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.linear_model import LogisticRegression

from tests.support.boosted import made, table
from tests.support.guides import DOCS
from tests.support.toy_format import LeafList
from workflow_lib import export, shrink
from workflow_lib.core.errors import UserError
from workflow_lib.model_files import formats
from workflow_lib.model_files.export import check_destination
from workflow_lib.model_files.formats import FORMATS, format_named, format_of

X, Y = table(0, 2, plain=True)


@pytest.mark.parametrize("one", FORMATS, ids=lambda one: one.name)
def test_a_format_is_found_by_its_name_and_endings_and_is_named_in_messages(one):
    assert format_named(one.name) == one
    for ending in one.endings:
        assert format_named(ending[1:]) == format_of(Path(f"v1.2{ending.upper()}")) == one
    with pytest.raises(UserError, match=rf"End it in .*\{one.endings[0]}\b"):
        format_of(Path("model.docx"))
    with pytest.raises(UserError, match=rf"Choose from: .*\b{one.name}\b"):
        format_named("spreadsheet")


@pytest.mark.parametrize("name", ["skops", "pkl", "joblib", "joblib.gz", "txt", "ubj", "onnx"])
def test_a_file_takes_the_bytes_that_were_weighed(tmp_path, name):
    model = made("xgboost" if name == "ubj" else "lightgbm", 2).fit(X, Y)
    weighed = format_named(name).size(model, X)
    first, second = (export(model, tmp_path / f"{stem}.{name}", X) for stem in "ab")
    assert first.read_bytes() == second.read_bytes()
    assert weighed - 50 * (name == "pkl") <= first.stat().st_size <= weighed


def test_a_pkl_file_is_a_plain_pickle_of_anything_that_predicts(tmp_path):
    model = LogisticRegression().fit(X.iloc[:, :3], Y)
    again = pickle.loads(export(model, tmp_path / "m.pkl", X.iloc[:, :3]).read_bytes())
    assert again.coef_.tolist() == model.coef_.tolist()


def test_a_destination_is_refused_by_its_own_path(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "locked").mkdir(mode=0o500)
    refused = ["locked", "file/m.skops", "m" * 300 + ".skops"]
    for name in refused + ["locked/new/m.skops"] * (os.geteuid() != 0):
        with pytest.raises(UserError) as caught:
            check_destination(tmp_path / name)
        assert str(caught.value).startswith(str(tmp_path / name))
    check_destination(tmp_path / "new" / "m.skops")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "locked"]


def test_the_table_loads_no_heavy_library():
    code = "import sys, workflow_lib.model_files.formats; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "workflow_lib" in loaded.split()
    assert not {"sklearn", "numba", "pandas", "onnx"} & set(loaded.split())


def test_the_manual_s_table_lists_the_formats_and_their_usual_endings():
    section = (DOCS / "files.md").read_text(encoding="utf-8").split("\n## Formats\n")[1]
    rows = [line.split("|") for line in section.split("\n\n")[0].strip().splitlines()[2:]]
    names, endings = ([re.findall(r"`(.+?)`", row[cell]) for row in rows] for cell in (1, 2))
    assert [name for own in names for name in own] == [one.name for one in FORMATS]
    for own_names, own_endings in zip(names, endings, strict=True):
        assert {format_of(Path(f"m{ending}")).name for ending in own_endings} == set(own_names)


def test_a_new_format_is_one_class_and_one_line_in_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "FORMATS", [*FORMATS, LeafList()])
    model = made("lightgbm", 2).fit(X, Y)
    small = shrink(model, X, max_bytes=400, format="leaves", random_state=0)
    assert 340 < export(small, tmp_path / "m.leaves", X).stat().st_size <= 400
    assert formats.usual_endings().endswith(" or .leaves")
