"""The built-in methods of the shrink study. It calls them as it calls a user's function."""

from functools import partial
from typing import Any

import numpy as np

from workflow_lib.shrinking import api
from workflow_lib.trees.form import Model, Table


def shrink(
    model: Model,
    X: Table,
    y: np.ndarray | None,
    max_bytes: int | None,
    rng: np.random.Generator,
    *,
    size: int | None,
    format: str | None,
    into: str | None,
    refit: bool,
    **options: Any,
) -> Model:
    """What users get from `ensprune.shrink`."""
    return api.shrink(
        model,
        X,
        y,
        size,
        max_bytes=max_bytes,
        format=format,
        into=into,
        refit=refit,
        random_state=rng,
        **options,
    )


def unlabelled(
    model: Model,
    X: Table,
    y: np.ndarray,
    max_bytes: int | None,
    rng: np.random.Generator,
    *,
    size: int | None,
    format: str | None,
    into: str | None,
    refit: bool,
    **options: Any,
) -> Model:
    """The same without labels."""
    keywords = {"size": size, "format": format, "into": into, "refit": refit, **options}
    return shrink(model, X, None, max_bytes, rng, **keywords)


own_splits = partial(shrink, regrow=False)
"""The same with a forest's own splits."""
