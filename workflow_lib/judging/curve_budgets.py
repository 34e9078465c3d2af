"""The budgets of a curve."""

from collections.abc import Iterable
from numbers import Real

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.judging.sizes import bytes_or_nan, weigher
from workflow_lib.model_files.formats import format_named
from workflow_lib.trees.form import Model, Table

USUAL_COUNT = 6
LARGEST_SHARE = 0.25
"""Of the model's own bytes. More would save too little to be worth a row."""

WIDEST_SPAN = 100
NARROWEST_SPAN = 4
FLASH_BYTES = (1_000, 64_000)
FILE_BYTES = (4_000, 1_000_000)


def usual_budgets(model: Model, X: Table, format_name: str | None) -> list[float]:
    """Round numbers of bytes, evenly spread on a logarithmic scale below the model's own size."""
    least, most = FLASH_BYTES if format_named(format_name).name == "c" else FILE_BYTES
    share = LARGEST_SHARE * bytes_or_nan(model, weigher(format_name, X))
    largest = most if np.isnan(share) else np.clip(share, NARROWEST_SPAN * least, most)
    spread = np.geomspace(max(largest / WIDEST_SPAN, least), largest, USUAL_COUNT)
    return [int(float(f"{budget:.2g}")) for budget in spread]


def checked_budgets(budgets: Iterable[float]) -> list[float]:
    """In the order given, and each once."""
    given = list(budgets) if isinstance(budgets, Iterable) and not isinstance(budgets, str) else []
    are_numbers = all(isinstance(one, Real) and not isinstance(one, bool) for one in given)
    if not (given and are_numbers and all(1 <= one < np.inf for one in given)):
        raise UserError(f"budgets is {budgets!r}: give a list of bytes, such as [4096, 16384].")
    return list(dict.fromkeys(int(one) for one in given))
