"""Columns that name a row instead of describing it. A pool could only learn them by heart."""

import re

import numpy as np
import pandas as pd

from workflow_lib.data.grid import Grid

NEARLY_ALL = 0.9
FEWEST_ROWS = 10  # Below this, categories are all distinct by chance.

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|idx|key|row|row ?names|nr|no\.?|#"
    r"|unnamed:? ?\d+|__index_level_\d+__)|.*[a-z](Id|ID)"
)


def has_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(name) is not None


def is_named_id(grid: Grid, column: int) -> bool:
    """The column is called an id, nearly every cell differs, and none is a fraction."""
    if not has_id_name(grid.names[column]):
        return False
    cells = grid.text(column).tolist()
    fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in cells[:1000])
    return not fractions and len(set(cells)) >= NEARLY_ALL * len(cells)


def reason_to_drop(grid: Grid, column: int, values: pd.Series) -> str | None:
    """ "ids" or "free text" if the typed values look like that, whatever the column's name."""
    filled = values.dropna()
    if len(filled) < FEWEST_ROWS:
        return None
    if isinstance(values.dtype, pd.CategoricalDtype):
        texts = values.cat.categories
        words = np.mean([len(str(text).split()) for text in texts[:1000]])
        if len(texts) >= (0.5 if words >= 5 else NEARLY_ALL) * len(filled):
            return "free text" if words >= 2 else "ids"
    elif column == 0 and len(filled) == len(values) and (filled % 1 == 0).all():
        counts_rows = not 1 < filled.min() < 100 and (np.diff(filled) == 1).all()
        serial = filled.median() >= 100_000 and filled.nunique() >= NEARLY_ALL * len(filled)
        if counts_rows or (serial and not grid.has_header):
            return "ids"
    return None
