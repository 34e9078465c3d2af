"""`shrink`: a fitted forest in, a smaller one of the same class out."""

from typing import Any

import numpy as np

from workflow_lib.core.seeds import as_rng
from workflow_lib.shrinking.models import forest_of
from workflow_lib.shrinking.request import Request
from workflow_lib.shrinking.shrinker import Shrinker


def shrink(
    forest: Any,
    X: Any,
    y: Any,
    size: int | None = None,
    *,
    max_bytes: float | None = None,
    tolerance: float | None = None,
    validation: tuple[Any, Any] | None = None,
    refit: bool = True,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
) -> Any:
    """Keep a few of a forest's trees, and refit their leaves to do the work of all.

    It needs no held-out rows. Give at most one of `size`, `max_bytes` and `tolerance`; with none,
    a tenth of the trees are kept. docs/shrinking.md describes the method.

    Parameters
    ----------
    forest : fitted RandomForestClassifier, ExtraTreesClassifier or BaggingClassifier of trees
        Or a Pipeline that ends in one. It is not changed.
    X, y : (rows, features), (rows,)
        The rows that it was fitted on, best in the same order. Other labelled rows will do.
    size : int
        The number of trees.
    max_bytes : number
        Keep as many trees as fit in a pickle of this size.
    tolerance : float
        Keep the fewest trees whose error is at most this much above the forest's; 0.01 is one
        point. It is judged on `validation`, or else out of bag.
    validation : (X, y)
        Held-out rows for `tolerance`.
    refit : bool
        False only chooses trees, and leaves them untouched. So does a monotonic constraint.

    Returns
    -------
    A plain scikit-learn model of the same class, which loads without ensprune.
    """
    request = Request(size, max_bytes, tolerance, validation)
    request.check(len(forest_of(forest).estimators_))
    return request.meet(Shrinker(forest, X, y, refit, as_rng(random_state)))
