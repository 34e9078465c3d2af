"""Forests with `categorical_features`, which scikit-learn has from version 1.10 on."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier

from workflow_lib import EarlyStoppingClassifier, prune, shrink
from workflow_lib.trees import models
from workflow_lib.trees.library import Unreadable

pytestmark = [
    pytest.mark.sklearn_compat,
    pytest.mark.skipif(
        "categorical_features" not in ensemble.RandomForestClassifier().get_params(),
        reason="this scikit-learn's forests take no categories",
    ),
]


def task(seed, values, rows=400):
    rng = np.random.default_rng(seed)
    codes = rng.integers(len(values), size=rows)
    X = pd.DataFrame({"x": rng.normal(size=rows), "kind": np.array(values)[codes], "z": 0.5})
    return X, ((codes % 2 == 0) ^ (X["x"] > 1)).to_numpy().astype(int)


@pytest.fixture(
    scope="module",
    params=[
        (ensemble.RandomForestClassifier, [10, 20, 30, 40, 50, 60], np.asarray),
        (ensemble.ExtraTreesClassifier, list("abcdef"), pd.DataFrame),
    ],
    ids=["numbers", "texts"],
)
def case(request):
    kind, values, container = request.param
    (X, y), (new, new_y) = task(0, values), task(1, values)
    forest = kind(15, categorical_features=[1], random_state=0).fit(container(X), y)
    return forest, container(X), y, container(new), new_y


def test_pruning_keeps_the_accuracy(case):
    forest, _, _, new, y = case
    assert prune(forest, new, y, "all", voting="average").predict_proba(new) == pytest.approx(
        forest.predict_proba(new)
    )
    pruned = prune(forest, new, y, size=3)
    plain = pickle.loads(pickle.dumps(pruned.to_forest()))
    assert type(plain) is type(forest)
    assert plain.score(new, y) == pruned.score(new, y) > 0.95


def test_stopping_early_keeps_the_accuracy(case):
    forest, X, y, new, new_y = case
    assert EarlyStoppingClassifier(FrozenEstimator(forest)).fit(X, y).score(new, new_y) > 0.95


@pytest.mark.parametrize("way", [{}, {"regrow": False}, {"refit": False}], ids=str)
@pytest.mark.parametrize("size", [{"size": 3}, {"max_bytes": 12_000}], ids=str)
def test_shrinking_keeps_the_accuracy(case, way, size):
    forest, X, y, new, new_y = case
    if "refit" in way and "max_bytes" in size:
        size = {"max_bytes": len(pickle.dumps(forest)) // 3}
    small = shrink(forest, X, y, random_state=0, **way, **size)
    assert type(small) is type(forest)
    assert small.score(new, new_y) > 0.93


def test_trees_with_encoders_of_their_own_are_asked_and_not_walked():
    (X, y), (new, new_y) = task(0, [10, 20, 30, 40]), task(1, [10, 20, 30, 40])
    tree = DecisionTreeClassifier(categorical_features=[1])
    bagger = ensemble.BaggingClassifier(tree, 5, random_state=0).fit(X, y)
    assert prune(bagger, new, new_y, size=3).score(new, new_y) > 0.95
    with pytest.raises(Unreadable, match="their own categorical_features"):
        models.read(bagger)


def test_more_categories_than_a_set_can_hold_are_refused_by_name():
    X, y = task(0, range(300), rows=3000)
    forest = ensemble.ExtraTreesClassifier(2, max_depth=3, categorical_features=[1]).fit(X, y)
    with pytest.raises(Unreadable, match="more than 256 categories"):
        models.read(forest)
