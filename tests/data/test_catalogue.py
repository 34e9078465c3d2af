"""The shipped data, the tasks derived from it, and the generators."""

import csv
import gzip
import hashlib
from functools import cache

import numpy as np
import pandas as pd
import pytest

from workflow_lib.core.errors import UserError
from workflow_lib.core.sources import PACKAGE
from workflow_lib.data.catalogue import FOLDER, catalogue
from workflow_lib.data.generators import GENERATORS
from workflow_lib.data.loading import load_dataset
from workflow_lib.data.sources import locate
from workflow_lib.data.spec import DatasetSpec

with (FOLDER / "bundled" / "datasets.tsv").open(encoding="utf-8") as listing:
    BUNDLED = {row["name"]: row for row in csv.DictReader(listing, delimiter="\t")}


@cache
def load(name):
    return load_dataset(locate(name, {name: DatasetSpec()}, None))


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_set_is_as_listed(name):
    listed, dataset = BUNDLED[name], load(name)
    summary, path = dataset.summary(), FOLDER / "bundled" / f"{name}.csv.gz"
    for fact in ("rows", "features", "classes", "missing cells"):
        assert summary[fact] == int(listed[fact.replace(" ", "_")])
    categorical = np.array(dataset.columns)[dataset.categorical]
    assert ",".join(categorical) == listed["categorical_columns"]
    assert summary["credit"] == listed["credit"] and listed["licence"]
    packed = path.read_bytes()
    digests = [hashlib.sha256(form).hexdigest() for form in (packed, gzip.decompress(packed))]
    assert listed["sha256"] in digests
    plain = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    assert np.array(dataset.classes)[dataset.y].tolist() == plain.pop("class").tolist()
    numbers = plain.drop(columns=categorical).to_numpy(dtype=float)
    np.testing.assert_array_equal(dataset.X[:, ~dataset.categorical], numbers)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("letter-ah", {"A": 789, "H": 734}),
        ("letter-br", {"B": 766, "R": 758}),
        ("letter-oq", {"O": 753, "Q": 783}),
        ("optdigits-b", {"0-4": 2822, "5-9": 2798}),
        ("satimage-12v57", {"1 or 2": 2236, "5 or 7": 2215}),
        ("satimage-25", {"2": 703, "5": 707}),
        ("vehicle-bo-vs", {"bus or opel": 430, "van or saab": 416}),
        ("vehicle-b-v", {"bus": 218, "van": 199}),
        ("abalone-b", {"over 11 rings": 960, "up to 11 rings": 3217}),
        ("whitewine-b", {"over 5": 3258, "up to 5": 1640}),
    ],
)
def test_derived_tasks(name, sizes):
    dataset = load(name)
    assert list(zip(dataset.classes, np.bincount(dataset.y), strict=True)) == list(sizes.items())
    assert dataset.credit == BUNDLED[catalogue()[name].parent]["credit"]


def test_every_published_task_is_in_the_catalogue_with_a_credit():
    published = pd.read_csv(PACKAGE / "published" / "dep-tables.csv")
    assert set(published["dataset"]) <= set(catalogue())
    assert all(entry.credit or entry.parent for entry in catalogue().values())


def test_the_traps_in_the_bundled_data():
    assert len(load("vowel").classes) == 11 and {"hid", "hId"} <= set(load("vowel").classes)
    zoo = load("zoo")
    assert zoo.categorical.sum() == 15 and set(zoo.X[:, 0]) == {0, 1}
    assert np.bincount(zoo.y).min() == 4
    for name in ("ionosphere", "segment"):
        assert (np.ptp(load(name).X, axis=0) == 0).sum() == 1


def generated(seed, **keys):
    return locate("mine", {"mine": DatasetSpec(**keys)}, None, seed)


@pytest.mark.parametrize("name", GENERATORS)
def test_a_generator_follows_the_seed(name):
    first, again, other = (
        load_dataset(generated(seed, generator=name, rows=90)) for seed in (0, 0, 1)
    )
    assert len(first.y) == 90 and np.array_equal(first.X, again.X)
    assert not np.array_equal(first.X, other.X)
    assert len(load(name).y) == 1300


def test_generator_mistakes():
    with pytest.raises(UserError, match="Did you mean 'twonorm'"):
        generated(0, generator="twonrom")
    with pytest.raises(UserError, match="drop: this key is for files"):
        generated(0, generator="twonorm", drop=[0])
