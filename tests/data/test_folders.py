"""A folder or a glob as data sets."""

import pytest

from workflow_lib.core.errors import UserError
from workflow_lib.data.folders import expand_datasets


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = "a.csv b.v2.csv.gz c.arff README.txt notes.md ~$d.xlsx .e.csv x/train.csv y/train.csv"
    for name in [*names.split(), "z/f[1].csv", "z/f[1].arff"]:
        (tmp_path / "data" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "data" / name).touch()


@pytest.mark.parametrize(
    ("given", "paths"),
    [
        ("data/", {"a": "data/a.csv", "b.v2": "data/b.v2.csv.gz", "c": "data/c.arff"}),
        (["data/*.csv", "sonar"], {"a": "data/a.csv", "sonar": None}),
        (["data/c.arff"], {"c": "data/c.arff"}),
        ("data/*/train.csv", {"x-train": "data/x/train.csv", "y-train": "data/y/train.csv"}),
        ("data/z", {"f[1].arff": "data/z/f[1].arff", "f[1].csv": "data/z/f[1].csv"}),
        ({"mine": {"path": "data/z/f[1].csv"}}, {"mine": "data/z/f[1].csv"}),
        ({"mine": {"path": "absent.csv"}}, {"mine": "absent.csv"}),
        ({"mine": {"path": "data/*.csv"}, "a": {}}, {"mine-a": "data/a.csv", "a": None}),
    ],
)
def test_each_file_is_a_data_set(given, paths):
    assert {name: own.get("path") for name, own in expand_datasets(given).items()} == paths


def test_the_keys_apply_to_every_file():
    entries = expand_datasets({"mine": {"path": "data", "label": "y"}})
    assert [entry["label"] for entry in entries.values()] == ["y"] * 3


def test_a_pattern_without_files_is_refused():
    with pytest.raises(UserError, match=r"data/\*\.tsv holds no data file"):
        expand_datasets("data/*.tsv")
