"""The pandas categories that XGBoost stores: whole numbers, or texts as their joined bytes."""

import json
from functools import cache
from itertools import pairwise

import pandas as pd
import xgboost

from workflow_lib.core.errors import UserError
from workflow_lib.trees.libraries.xgboost_json import Json, forest_in


def stored_texts(entry: Json) -> list[object]:
    joined = bytes(byte % 256 for byte in entry["values"])
    try:
        if joined.isascii() or _stores_accents():
            return [joined[start:end].decode() for start, end in pairwise(entry["offsets"])]
    except UnicodeDecodeError:  # An older version saved it.
        pass
    raise UserError(
        "XGBoost 3.2 and older do not store categories with letters beyond ASCII whole, so they "
        "cannot be matched to a file. Shrink this model in Python, or fit it with XGBoost 3.4."
    )


def can_store(values: pd.Index) -> bool:
    if values.inferred_type == "string":
        return "".join(values).isascii() or _stores_accents()
    return values.dtype.kind == "i"


@cache
def _stores_accents() -> bool:
    """Older versions cut a text's bytes by its number of characters."""
    frame = pd.DataFrame({"letter": pd.Categorical(["é"])})
    booster = xgboost.train({}, xgboost.DMatrix(frame, [0], enable_categorical=True), 1)
    return len(forest_in(json.loads(booster.save_raw("json")))["cats"]["enc"][0]["values"]) == 2
