"""`shrink`: a fitted tree model in, a smaller one of the same class out."""

import numpy as np

from workflow_lib.core.seeds import as_rng
from workflow_lib.scorers import GivenMetric
from workflow_lib.shrinking.request import Request
from workflow_lib.trees.form import Model, Table


def shrink(
    model: Model = None,
    X: Table = None,
    y: Table | None = None,
    size: int | None = None,
    *,
    max_bytes: float | None = None,
    tolerance: float | None = None,
    metric: GivenMetric | None = None,
    validation: tuple[Table, Table | None] | Table | None = None,
    regrow: bool = True,
    refit: bool = True,
    n_jobs: int | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
    forest: Model = None,
) -> Model:
    """Grow a few small trees that do the work of a whole forest or boosted model.

    Give at most one of `size`, `max_bytes` and `tolerance`; with none, the result has a tenth of
    the trees. docs/shrinking.md describes the method.

    Parameters
    ----------
    model : a fitted forest or boosted model, for classes or numbers
        It may stand in a pipeline, a search, a calibration or a threshold. It is not changed.
        `forest` is another name for this argument.
    X, y : (rows, features), (rows,) or None
        The rows that it was fitted on, best in the same order. Other rows will do. Without labels,
        the result copies the model's answers.
    size : int
        The number of trees, or of boosting rounds.
    max_bytes : number
        The most that the result's pickle may take.
    tolerance : float
        The smallest model whose `metric` is at most this much worse; 0.01 is one point of error.
        Without labels, it is the share of answers that may change.
    metric : name or scikit-learn scorer
        By default the error, or for a regressor RMSE. One that judges probabilities also makes a
        forest's fit weigh them all alike, where it would favour rows near a tie.
    validation : (X, y), or X without labels
        Held-out rows for `tolerance`. Without them it is judged on parts of `X`.
    regrow, refit : bool
        `regrow=False` keeps a forest's own splits, and `refit=False` its own trees, untouched.
    n_jobs : int
        Threads, by default the model's `n_jobs`. They do not change the result.

    Returns
    -------
    A plain model of the same class, which loads without ensprune.
    """
    if (model is None) == (forest is None):
        raise TypeError("shrink takes one fitted model, as its first argument.")
    request = Request(size, max_bytes, tolerance, validation, metric, regrow, refit, n_jobs)
    return request.meet(forest if model is None else model, X, y, as_rng(random_state))
