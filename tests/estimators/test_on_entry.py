"""Every tool reads an ensemble behind the check on entry, also one that splits on categories."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator

import ensprune

pytestmark = pytest.mark.sklearn_compat

RNG = np.random.default_rng(0)
X = np.column_stack([10.0 * RNG.integers(1, 7, 600), RNG.normal(size=600)])
Y = np.isin(X[:, 0], [10, 40, 60]) ^ (RNG.random(600) < 0.05)
TRAIN, NEW = slice(300), slice(300, None)

TOOLS = {
    "prune": lambda forest: ensprune.prune(forest, X[NEW], Y[NEW]),
    "pruned": lambda forest: ensprune.PrunedEnsembleClassifier(forest).fit(X, Y),
    "early": lambda forest: ensprune.EarlyStoppingClassifier(forest).fit(X, Y),
    "grown": lambda forest: ensprune.AdequateSizeClassifier(forest, 0.9).fit(X, Y),
    "size": lambda forest: ensprune.adequate_size(forest, X[NEW]),
    "difficult": lambda forest: ensprune.difficult_instances(forest, X[NEW]),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_forest_that_would_be_misread_is_refused(tool, monkeypatch):
    forest = RandomForestClassifier(9, random_state=0).fit(X[TRAIN], Y[TRAIN])
    monkeypatch.setattr(
        "workflow_lib.pools.members.reached_nodes", lambda tree, X: tree.tree_.apply(X / 10)
    )
    with pytest.raises(ValueError, match="on the given rows"):
        TOOLS[tool](forest)


@pytest.mark.skipif(
    "categorical_features" not in RandomForestClassifier().get_params(),
    reason="this scikit-learn's forests take no categories",
)
@pytest.mark.parametrize("as_frame", [False, True])
def test_a_forest_with_categories_keeps_its_accuracy(as_frame):
    rows = X
    if as_frame:
        rows = pd.DataFrame({"town": pd.Categorical(X[:, 0].astype(str)), "x": X[:, 1]})
    forest = RandomForestClassifier(21, categorical_features=[0], random_state=0)
    forest.fit(rows[TRAIN], Y[TRAIN])
    pruned = ensprune.prune(forest, rows[NEW], Y[NEW])
    models = [
        pruned,
        pruned.to_forest(),
        ensprune.prune(forest, rows[TRAIN], Y[TRAIN]),
        ensprune.prune(forest, rows[NEW], Y[NEW], "dep", train=(rows[TRAIN], Y[TRAIN]), size=5),
        ensprune.PrunedEnsembleClassifier(forest, random_state=0).fit(rows[TRAIN], Y[TRAIN]),
        ensprune.EarlyStoppingClassifier(FrozenEstimator(forest)).fit(rows[TRAIN], Y[TRAIN]),
        ensprune.AdequateSizeClassifier(forest, 0.98).fit(rows[TRAIN], Y[TRAIN]),
    ]
    accuracy = forest.score(rows[NEW], Y[NEW])
    for model in pickle.loads(pickle.dumps(models)):
        assert model.score(rows[NEW], Y[NEW]) > accuracy - 0.04 > 0.8
        assert model.n_features_in_ == 2
    assert type(models[1]) is RandomForestClassifier
    leaders = ensprune.difficult_instances(forest, rows[NEW])["leader"]
    np.testing.assert_array_equal(leaders, forest.predict(rows[NEW]))
