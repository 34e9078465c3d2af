"""How good a model's answers are, row by row, and how far two models differ."""

import pickle
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from workflow_lib.core.metric import Answers, positive_class

MEASURES = ("error", "balanced_error", "log_loss")
LEVEL = 0.95


def pickled_bytes(model: Any) -> int:
    return len(pickle.dumps(model, protocol=5))


def answers_from(model: Any, X: Any, y: np.ndarray, classes: np.ndarray | None) -> Answers:
    """What the model's own `predict` and `predict_proba` say about `X`.

    `y` holds positions in `classes`, of which the model may know only some. For a regressor it
    holds the targets, and `classes` is None.
    """
    if classes is None:
        return Answers(y, np.ravel(model.predict(X)).astype(float))
    codes, shares = pd.Index(classes).get_indexer, None
    if hasattr(model, "predict_proba"):
        shares = np.zeros((len(y), len(classes)))
        shares[:, codes(model.classes_)] = model.predict_proba(X)
    return Answers(y, codes(np.ravel(model.predict(X))), shares, positive_class(y))


def row_losses(probabilities: np.ndarray, codes: np.ndarray) -> dict[str, np.ndarray]:
    """For each of `MEASURES`, a loss per row whose mean is that measure.

    Ties go to the first class. The log loss is clipped as scikit-learn's is, so a probability of
    0 for the true class costs 36.
    """
    wrong = (probabilities.argmax(axis=1) != codes).astype(float)
    truth = probabilities[np.arange(len(codes)), codes]
    return {
        "error": wrong,
        "balanced_error": wrong * _balancing_weights(codes),
        "log_loss": -np.log(np.clip(truth, np.finfo(float).eps, 1)),
    }


def _balancing_weights(codes: np.ndarray) -> np.ndarray:
    sizes = np.bincount(codes)
    return len(codes) / (np.count_nonzero(sizes) * sizes[codes])


def paired_interval(measure: str, gaps: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the mean of `gaps`, one model's `row_losses` less another's.

    The log loss gets Student's interval. Errors get that of Bonett and Price (2012): Wald's, after
    adding a row that each model alone gets wrong, so that few disagreements are no certainty. For
    the balanced error, those two rows are shared among the classes.
    """
    if measure == "log_loss":
        if len(gaps) < 2:
            return -np.inf, np.inf
        reach = stats.t.ppf((1 + LEVEL) / 2, len(gaps) - 1) * gaps.std(ddof=1) / len(gaps) ** 0.5
        return float(gaps.mean() - reach), float(gaps.mean() + reach)
    strata = np.unique(codes, return_inverse=True)[1] * (measure == "balanced_error")
    added = 2 / (strata.max() + 1)
    rows = np.bincount(strata) + added
    means = np.bincount(strata, np.sign(gaps)) / rows
    variances = ((np.bincount(strata, gaps != 0) + added) / rows - means**2) / rows
    reach = stats.norm.ppf((1 + LEVEL) / 2) * variances.sum() ** 0.5 / len(rows)
    return max(float(means.mean() - reach), -1.0), min(float(means.mean() + reach), 1.0)
