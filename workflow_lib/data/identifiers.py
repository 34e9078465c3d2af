"""Columns that name a row instead of describing it. A pool could only learn them by heart."""

import re

import numpy as np
import pandas as pd

from workflow_lib.data.grid import Grid
from workflow_lib.data.notation import readings

NEARLY_ALL = 0.9
FEWEST_ROWS = 10  # Below this, categories are all distinct by chance.

ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|idx|key|row|row ?names|nr|no\.?|#"
    r"|unnamed:? ?\d+|__index_level_\d+__)|.*[a-z](Id|ID)"
)


def is_named_id(grid: Grid, column: int) -> bool:
    """The column is called an id, nearly every cell differs, and none is a fraction."""
    if not ID_NAME.fullmatch(grid.names[column]):
        return False
    codes, texts = grid.distinct(column)
    values = [min(own.values()) for own in map(readings, texts[:1000]) if own]
    if len(texts) < NEARLY_ALL * len(codes) or any(value % 1 for value in values):
        return False
    if grid.names[column].lower() == "no" and values:  # It is a gas too: ask for a numbering.
        return values == sorted(values) or max(values) - min(values) < 1.5 * len(texts)
    return True


def reason_to_drop(grid: Grid, column: int, values: pd.Series) -> str | None:
    """ "ids" or "free text" if the typed values look like that, whatever the column's name."""
    filled = values.count()
    if filled < FEWEST_ROWS:
        return None
    if isinstance(values.dtype, pd.CategoricalDtype):
        texts = values.cat.categories
        words = np.mean([len(text.split()) for text in texts[:1000]])
        if len(texts) >= (0.5 if words >= 5 else NEARLY_ALL) * filled:
            return "free text" if words >= 2 else "ids"
    elif column == 0 and (values % 1 == 0).all():
        first = values[0]  # Ages and years rise by one too.
        is_start = first in (0, 1) or (first >= 100 and not 1500 <= first <= 2100)
        serial = values.median() >= 100_000 and values.nunique() >= NEARLY_ALL * filled
        if (is_start and (np.diff(values) == 1).all()) or (serial and not grid.has_header):
            return "ids"
    return None
