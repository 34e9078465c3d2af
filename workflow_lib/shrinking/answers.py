"""What any fitted model says about rows, in the form that metrics take."""

from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.core.metric import Answers, positive_class


def answers_from(model: Any, X: Any, y: np.ndarray, classes: np.ndarray | None) -> Answers:
    """What the model's own `predict` and `predict_proba` say about `X`.

    `y` holds positions in `classes`, of which the model may know only some. For a regressor it
    holds the targets, and `classes` is None.
    """
    if classes is None:
        return Answers(y, np.ravel(model.predict(X)).astype(float))
    codes, shares = pd.Index(classes.tolist(), dtype=object).get_indexer, None
    if hasattr(model, "predict_proba"):
        shares = np.zeros((len(y), len(classes)))
        shares[:, codes(model.classes_)] = model.predict_proba(X)
    labels = np.asarray(model.predict(X))
    if shares is not None and labels.size > len(y):  # XGBoost's multi:softprob on two classes.
        return Answers(y, shares.argmax(axis=1), shares, positive_class(y))
    predicted = labels.ravel().astype(classes.dtype)  # XGBoost says 1 for True.
    return Answers(y, codes(predicted), shares, positive_class(y))
