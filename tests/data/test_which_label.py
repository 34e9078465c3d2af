"""The label is never guessed from its place in a table with a header."""

import pandas as pd
import pytest

from tests.support.tables import CLEAN, NAMES, ROWS, write
from workflow_lib.core.errors import UserError
from workflow_lib.data.folders import expand_datasets
from workflow_lib.data.loading import load_dataset
from workflow_lib.data.sources import locate_all
from workflow_lib.data.spec import DatasetSpec, Reading
from workflow_lib.data.table import read_table

LABEL_FIRST = pd.DataFrame(ROWS, columns=NAMES)[["left", "age", "income", "city"]]


def load_all(datasets, data_dir=None):
    specs = {name: DatasetSpec(**entry) for name, entry in expand_datasets(datasets).items()}
    return {name: load_dataset(own) for name, own in locate_all(specs, data_dir).items()}


@pytest.mark.parametrize("writer", ["to_csv", "to_parquet"])
def test_a_header_that_names_no_label_gets_the_likely_columns(tmp_path, writer):
    path = write(tmp_path, getattr(LABEL_FIRST, writer)(index=False))
    with pytest.raises(UserError, match=r"`label`.*are 'city', 'left'\. `label: -1`"):
        read_table(path)
    with pytest.raises(UserError, match=r"are 'age', 'income'\."):
        read_table(path, Reading(task="regression"))
    assert read_table(path, Reading(label="left")).labels.tolist() == [row[3] for row in ROWS]


def test_one_name_of_a_label_decides_and_two_do_not(tmp_path):
    named = LABEL_FIRST.rename(columns={"left": "Target"})
    assert read_table(write(tmp_path, named.to_csv(index=False))).label == "Target"
    twice = named.rename(columns={"city": "class"})
    with pytest.raises(UserError, match=r"are 'Target', 'class'\."):
        read_table(write(tmp_path, twice.to_csv(index=False)))


def test_without_a_header_or_by_convention_the_label_is_last(tmp_path):
    assert read_table(write(tmp_path, CLEAN.partition("\n")[2])).label == "3"
    arff = "@relation r\n@attribute a {p,q}\n@attribute b {u,v}\n@data\np,u\nq,v\n"
    assert read_table(write(tmp_path, arff)).label == "b"
    write(tmp_path, CLEAN, "musk.csv")
    write(tmp_path, CLEAN, "credit.csv")
    found = load_all({"musk": {}, "credit": {"openml": 31}}, str(tmp_path))
    assert [own.classes for own in found.values()] == [["Yes", "no"]] * 2


def test_minus_one_serves_a_whole_folder(tmp_path):
    write(tmp_path, CLEAN, "a.csv")
    write(tmp_path, LABEL_FIRST.to_csv(index=False), "b.csv")
    with pytest.raises(UserError, match=r"a\.csv: .*`label: -1`"):
        load_all({"mine": {"path": str(tmp_path)}})
    found = load_all({"mine": {"path": str(tmp_path), "label": -1}})
    assert [len(own.classes) for own in found.values()] == [2, 3]
