"""A small table that the tests of the readers write in many ways."""

import numpy as np
import pandas as pd

from workflow_lib.data.spec import Reading
from workflow_lib.data.table import read_table

NAMES = ["age", "income", "city", "left"]
CITIES = ["Zürich", "Köln", "New York"]
ROWS = [
    [20 + 7 * row % 31, 1234.5 * (row - 2) + 0.25, CITIES[row % 3], ["no", "Yes"][row % 2]]
    for row in range(14)
]
LINES = [",".join(map(str, row)) for row in [NAMES, *ROWS]]
CLEAN = "\n".join(LINES) + "\n"


def write(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, content, **settings):
    return read_table(write(folder, content), Reading(**settings), label_is_last=True)


def with_column(name, values, first=False):
    """The clean file with one more column, before the label."""
    frame = pd.DataFrame(ROWS, columns=NAMES)
    frame.insert(0 if first else 3, name, list(values), allow_duplicates=True)
    return frame.to_csv(index=False, lineterminator="\n")


def assert_clean(table, names=NAMES):
    assert [*table.features, table.label] == names
    assert table.features.dtypes.tolist()[:2] == [np.float64] * 2
    assert table.features.to_numpy().tolist() == [row[:3] for row in ROWS]
    assert table.labels.tolist() == [row[3] for row in ROWS]


def said(table):
    return " ".join(table.notes)
