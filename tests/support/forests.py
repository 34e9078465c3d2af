"""Small tasks and forests for the tests of shrinking."""

import numpy as np
import pandas as pd
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier

KINDS = {
    "random": lambda: RandomForestClassifier(12, random_state=0),
    "extra": lambda: ExtraTreesClassifier(12, random_state=0),
    "bagged": lambda: BaggingClassifier(
        n_estimators=12, max_features=0.8, bootstrap_features=True, random_state=0
    ),
}


def task(rows=200, labels=("no", "yes"), missing=0.0, seed=0):
    """A frame with the columns p to t, of which p, q and t decide the label."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    score = X[:, 0] + X[:, 1] - X[:, 4] + 0.4 * rng.normal(size=rows)
    y = np.array(labels)[np.digitize(score, np.linspace(-2.4, 2.4, len(labels) + 1)[1:-1])]
    X[rng.random(X.shape) < missing] = np.nan
    return pd.DataFrame(X, columns=list("pqrst")), y
