"""From a located source to a `Dataset`."""

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.votes import CLASS_CODE
from workflow_lib.data.dataset import Dataset
from workflow_lib.data.sources import Source


def load_dataset(source: Source) -> Dataset:
    """Read the source, refusing what no pool could be trained on."""
    recipe = source.recipe
    table = pd.read_csv(source.path, dtype=str, keep_default_na=False, na_values=[""])
    label = recipe.get("label", table.columns[-1])
    for name in [label, *recipe.get("drop", [])]:
        if name not in table:
            raise UserError(f"{source.path}: {unknown_name('column', name, table.columns)}")
    labels = table.pop(label)
    if "classes" in recipe:
        merged = {old: new for new, olds in recipe["classes"].items() for old in olds}
        labels = labels.map(merged).dropna()
    table = table.loc[labels.index].drop(columns=recipe.get("drop", []))
    X, categorical = np.empty(table.shape), np.zeros(table.shape[1], dtype=bool)
    for position, (name, cells) in enumerate(table.items()):
        numbers = pd.to_numeric(cells, errors="coerce")
        numeric = numbers.count() == cells.count()
        categorical[position] = not numeric or name in recipe.get("categorical", [])
        codes = pd.factorize(numbers if numeric else cells, sort=True)[0]
        X[:, position] = np.where(codes < 0, np.nan, codes) if categorical[position] else numbers
    y, classes = pd.factorize(labels, sort=True)
    credit = recipe.get("credit", "")
    return Dataset(X, y.astype(CLASS_CODE), list(classes), list(table), categorical, None, credit)
