"""Small boosted models of each library, and a table with all that they read differently."""

import numpy as np
import pandas as pd
import xgboost
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from xgboost import XGBClassifier, XGBRegressor

KINDS = {
    "lightgbm": (LGBMClassifier, LGBMRegressor, {"n_estimators": 8, "verbose": -1, "n_jobs": 1}),
    "xgboost": (XGBClassifier, XGBRegressor, {"n_estimators": 8, "enable_categorical": True}),
    "histogram": (
        ensemble.HistGradientBoostingClassifier,
        ensemble.HistGradientBoostingRegressor,
        {"max_iter": 8},
    ),
    "gradient": (
        ensemble.GradientBoostingClassifier,
        ensemble.GradientBoostingRegressor,
        {"n_estimators": 8},
    ),
}
TOWNS = [f"town {number}" for number in range(40)]


def table(seed, n_classes, plain=False):
    """Numbers with gaps, zeros and more digits than float32 has, and two columns of categories."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["a b", "gaps", "zeros"])
    X["zeros"] = X["zeros"].round()
    X["time"] = 1.7e9 + rng.integers(200, size=600)
    town, size = rng.integers(40, size=600), rng.integers(3, size=600)
    signal = X.iloc[:, :3].sum(axis=1) + (X["time"] > 1.7e9 + 90) + 2 * (town % 3 == 0) - size % 2
    signal = signal.to_numpy() + rng.normal(size=600)
    if not plain:
        X.loc[rng.random(600) < 0.2, "gaps"] = np.nan
        X.insert(1, "town", pd.Categorical(np.array(TOWNS)[town]))
        X["size"] = pd.Categorical(10 * size + 10)
        X.loc[rng.random(600) < 0.1, "town"] = np.nan
    if not n_classes:
        return X, np.exp(signal / 4)
    return X, np.digitize(signal, np.quantile(signal, np.arange(1, n_classes) / (n_classes + 1)))


def made(library, n_classes, **settings):
    classifier, regressor, defaults = KINDS[library]
    return (classifier if n_classes else regressor)(**{**defaults, **settings})


def native(model, X):
    if isinstance(model, xgboost.Booster):
        return model.predict(xgboost.DMatrix(X, enable_categorical=True))
    return getattr(model, "predict_proba", model.predict)(X)
