"""Models of every family, drawn at random, are either read exactly or refused by name."""

import numpy as np
import pandas as pd
import pytest

from workflow_lib.trees import models
from workflow_lib.trees.libraries.table import FAMILIES
from workflow_lib.trees.library import Unreadable
from workflow_lib.trees.routing import scores

pytestmark = [pytest.mark.sklearn_compat, pytest.mark.filterwarnings("ignore")]

N = 240
DRAWS = {"lightgbm": 24, "xgboost": 12, "hist_gradient_boosting": 8}

# Each family's own settings, of which every stage of training draws some.
SETTINGS = {
    "random_forest": {"bootstrap": False, "max_depth": 3},
    "extra_trees": {"bootstrap": True, "min_samples_leaf": 5},
    "bagging": {"max_features": 3, "bootstrap_features": True},
    "gradient_boosting": {"subsample": 0.7, "max_depth": 2},
    "hist_gradient_boosting": {"interaction_cst": [[0, 1]], "l2_regularization": 2.0},
    "lightgbm": {
        "interaction_constraints": [[0], [1, 2, 3]],
        "zero_as_missing": True,
        "use_missing": False,
        "linear_tree": True,
        "extra_trees": True,
        "max_cat_to_onehot": 50,
    },
    "xgboost": {
        "interaction_constraints": "[[0], [1, 2]]",
        "booster": "dart",
        "max_cat_to_onehot": 50,
        "tree_method": "approx",
    },
}


class Draw:
    """One random task, and a model that is fitted to it in one stage or two."""

    def __init__(self, family, seed):
        self.family = FAMILIES[family]
        self.rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
        self.n_classes = self.rng.choice([0, 2, 3])
        self.model = self.family.unfitted(self.n_classes > 0, 3, seed)
        self.known = self.model.get_params()
        self.is_staged = self.chance(0.5)
        self.has_gaps = self.family.library().takes_gaps and self.chance(0.7)
        self.has_categories = self._takes_categories() and self.chance(0.7)
        self.as_frame = self.chance(0.5)
        self.codes = np.sort(self.rng.choice(90, 12, replace=False))
        self.used = set()

    def chance(self, share):
        return self.rng.random() < share

    def _takes_categories(self):
        if self.family.is_boosted:
            return self.family.name != "gradient_boosting"
        return "categorical_features" in self.known and not self.is_staged and self.n_classes < 3

    def task(self, codes):
        numbers = self.rng.normal(size=(N, 4)).round(1)
        numbers[:, 2] = numbers[:, 2].round()
        numbers[:, 3] = self.rng.choice(codes, N)
        y = numbers[:, :3].sum(axis=1) + 2 * (numbers[:, 3] % 3 == 0)
        if self.has_gaps:
            numbers[self.rng.random(numbers.shape) < 0.1] = np.nan
        X = pd.DataFrame(numbers, columns=list("abcd")) if self.as_frame else numbers
        if self.as_frame and self.has_categories and self.family.package != "sklearn":
            X["d"] = pd.Categorical(X["d"].astype("Int64").astype(object), self.codes)
        edges = np.quantile(y, [0.4, 0.7])[: self.n_classes - 1]
        return X, np.digitize(y, edges) if self.n_classes else y

    def settings(self):
        own = SETTINGS[self.family.name].items()
        settings = {name: value for name, value in own if self.chance(0.25)}
        if "linear_tree" in {*self.used, *settings}:  # LightGBM refuses the two together.
            settings.pop("zero_as_missing", None)
        if "zero_as_missing" in self.used:
            settings.pop("linear_tree", None)
        self.used |= set(settings)
        if self.n_classes and "class_weight" in self.known and self.chance(0.4):
            settings["class_weight"] = {code: 1 + code for code in range(self.n_classes)}
        is_forest_with_gaps = self.has_gaps and not self.family.is_boosted
        if self.n_classes < 3 and not is_forest_with_gaps and self.chance(0.4):
            if self.family.package != "sklearn":
                settings["monotone_constraints"] = (1, 0, 0, 0)
            elif "monotonic_cst" in self.known:
                settings["monotonic_cst"] = [1, 0, 0, 0]
        if self.has_categories and self.family.name == "xgboost":
            types = None if self.as_frame else ["q", "q", "q", "c"]
            settings |= {"enable_categorical": True, "feature_types": types}
        elif self.has_categories and "categorical_features" in self.known:
            settings["categorical_features"] = [3]
        return settings

    def arguments(self):
        arguments = {"sample_weight": self.rng.integers(4, size=N)} if self.chance(0.5) else {}
        if self.has_categories and self.family.name == "lightgbm":
            arguments["categorical_feature"] = [3]
        return arguments

    def fitted(self):
        first = self.model.set_params(**self.settings())
        first.fit(*self.task(self.codes), **self.arguments())
        if not self.is_staged:
            return first
        later = self.task(self.codes[:8])
        if self.family.package == "sklearn":
            first.set_params(warm_start=True, **{self.family.count: 5})
            return first.fit(*later, **self.arguments())
        second = self.family.unfitted(self.n_classes > 0, 2, 0).set_params(**self.settings())
        if self.family.name == "lightgbm":
            return second.fit(*later, init_model=first.booster_, **self.arguments())
        second.set_params(booster=first.booster, tree_method=first.tree_method)
        return second.fit(*later, xgb_model=first.get_booster(), **self.arguments())


@pytest.mark.parametrize(
    ("family", "seed"), [(name, seed) for name in FAMILIES for seed in range(DRAWS.get(name, 4))]
)
def test_a_drawn_model_is_read_exactly_or_refused_by_name(family, seed):
    draw = Draw(family, seed)
    model = draw.fitted()
    stores_categories = draw.as_frame and draw.has_categories and draw.family.package != "sklearn"
    X = draw.task(draw.codes if stores_categories else range(100))[0]
    try:
        form = models.read_checked(model, X)
    except Unreadable as refusal:
        assert any(name in str(refusal) for name in draw.used & {"linear_tree", "zero_as_missing"})
        return
    ask = "predict_proba" if draw.n_classes else "predict"
    expected = pytest.approx(getattr(model, ask)(X), rel=1e-5, abs=1e-5)
    assert form.answers(scores(form, models.rows_of(model, X))) == expected
    assert getattr(models.write(model, form), ask)(X) == expected
