"""LightGBM and pandas categories.

A model lists the values of every category column in `pandas_categorical`, but not which columns
those were. An ordered one is split as a number, and a declared one need not have been a category.
"""

import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.trees.library import Categories


def placed_lists(lists: list[list[object]] | None, frame: pd.DataFrame) -> Categories:
    """The model's `pandas_categorical` by column. Without it, the frame's own categories count."""
    own = {
        position: list(kind.categories)
        for position, kind in enumerate(frame.dtypes)
        if isinstance(kind, pd.CategoricalDtype)
    }
    if lists is not None and len(lists) != len(own):
        raise UserError(
            f"the model was fitted on {len(lists)} columns of the pandas dtype category, but X has "
            f"{len(own)}. Give those columns that dtype."
        )
    return own if lists is None else dict(zip(own, lists, strict=True))


def with_codes(frame: pd.DataFrame, lists: list[list[object]] | None) -> pd.DataFrame:
    """Each category as its position among those of training, and an unknown one as missing."""
    frame = frame.copy(deep=False)
    for position, known in placed_lists(lists, frame).items():
        codes = frame.iloc[:, position].cat.set_categories(known).cat.codes
        frame.isetitem(position, codes.where(codes >= 0))
    return frame
