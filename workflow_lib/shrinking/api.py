"""`shrink`: anything that predicts in, a small tree model out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workflow_lib.core.floats import usual_float_errors
from workflow_lib.scorers import GivenMetric
from workflow_lib.shrinking.account import Account
from workflow_lib.shrinking.call import ShrinkCall
from workflow_lib.shrinking.errors import NothingFits
from workflow_lib.shrinking.progress import announcing_compilation
from workflow_lib.shrinking.request import Request
from workflow_lib.trees.form import Model, Table


def shrink(
    model: Model,
    X: Table = None,
    y: Table | None = None,
    size: int | None = None,
    *,
    max_bytes: float | None = None,
    tolerance: float | None = None,
    metric: GivenMetric | None = None,
    validation: tuple[Table, Table | None] | Table | None = None,
    sample_weight: Table | None = None,
    into: str | None = None,
    format: str | None = None,
    regrow: bool = True,
    refit: bool = True,
    n_jobs: int | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
) -> Model:
    """Grow a few small trees that do the work of a whole ensemble.

    Give at most one of `size`, `max_bytes` and `tolerance`; with none, the result has a tenth of
    the trees. docs/shrinking.md describes the method.

    Parameters
    ----------
    model : a fitted model for classes or numbers, or a list of them, which is averaged
        A forest, a boosted model, or anything with `predict_proba` or `predict`. It may stand in a
        pipeline, a search, a calibration or a threshold. It is not changed.
    X, y : (rows, features), (rows,) or None
        The rows that it was fitted on, best in the same order. Other rows will do. Without labels,
        the result copies the model's answers.
    size : int
        The number of trees, or of boosting rounds.
    max_bytes : number
        The most that the result may take in `format`.
    tolerance : float
        The smallest model whose `metric` is at most this much worse; 0.01 is one point of error.
        Without labels, it is the share of answers that may change.
    metric : name or scikit-learn scorer
        By default the error, with each class's recall and the ranking protected too, or for a
        regressor RMSE. One that judges probabilities also makes a forest's fit weigh them all
        alike, where it would favour rows near a tie.
    validation : (X, y), or X without labels
        Held-out rows for `tolerance`. Without them it is judged on parts of `X`.
    sample_weight : (rows,)
        The weights that the model was fitted with.
    into : str
        The result's family, such as "lightgbm" or "random_forest". By default it is the model's
        own class, or the class that a list shares, and else "hist_gradient_boosting".
    format : str
        What `max_bytes` counts: "c", or an ending that `export` takes. By default, the pickle.
    regrow, refit : bool
        `regrow=False` keeps a forest's own splits, and `refit=False` its own trees, untouched.
    n_jobs : int
        Threads, by default the model's `n_jobs`. They do not change the result.

    Returns
    -------
    A plain model of its library, which loads without ensprune.
    """
    account = shrink_with_account(
        model,
        X,
        y,
        size,
        max_bytes=max_bytes,
        tolerance=tolerance,
        metric=metric,
        validation=validation,
        sample_weight=sample_weight,
        into=into,
        format=format,
        regrow=regrow,
        refit=refit,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    return account.model


@usual_float_errors
def shrink_with_account(
    model: Model, X: Table, y: Table | None = None, size: int | None = None, **asked: Any
) -> Account:
    """`shrink`, with the sentence that says how a tolerance was judged."""
    with announcing_compilation():
        account = ShrinkCall(model, X, y, Request(size=size, **asked)).carry_out()
    account.remember()
    return account


@usual_float_errors
def shrink_to_budgets(
    model: Model, X: Table, y: Table | None, budgets: Sequence[float], **asked: Any
) -> list[Model | None]:
    """What `shrink` gives for each `max_bytes`, or None where nothing fits.

    The teacher is asked once for all of them. If no budget holds a model, that is refused.
    """
    request = Request(**asked)
    for most in budgets:
        replace(request, max_bytes=most).check("", y is not None)
    students: dict[float, Model | None] = dict.fromkeys(budgets)
    with announcing_compilation():
        call = ShrinkCall(model, X, y, request)
        for most in sorted(students, reverse=True):
            try:
                students[most] = call.within_bytes(most)
            except NothingFits:
                if most == max(budgets):
                    raise
    return [students[most] for most in budgets]
