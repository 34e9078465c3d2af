"""scikit-learn's forests, read into our form and written back."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeRegressor

from workflow_lib import EarlyStoppingClassifier, difficult_instances, prune, shrink
from workflow_lib.core.errors import UserError
from workflow_lib.trees import models
from workflow_lib.trees.damage import check_tree
from workflow_lib.trees.routing import scores

pytestmark = pytest.mark.sklearn_compat

FORESTS = [
    getattr(ensemble, stem + task)
    for stem in ("RandomForest", "ExtraTrees", "Bagging")
    for task in ("Classifier", "Regressor")
]
RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 6))
NUMBER = 3 * X[:, 1] + X[:, 4]
LABEL = np.array(["ash", "elm", "oak"])[np.digitize(NUMBER, [-1, 1])]
GAPS = np.where(RNG.random(X.shape) < 0.1, np.nan, X)


def fitted(kind, **settings):
    if "Bagging" in kind.__name__:
        settings |= {"max_features": 4, "bootstrap_features": True}
    model = kind(n_estimators=6, random_state=0, **settings)
    return model.fit(GAPS, LABEL if "Classifier" in kind.__name__ else NUMBER)


@pytest.mark.parametrize("kind", FORESTS)
def test_any_trees_are_written_as_the_class_that_came_in(kind):
    model = fitted(kind)
    form = models.read(model)
    rows = models.rows_of(model, GAPS)
    assert form.answers(scores(form, rows)) == pytest.approx(models.answers(model, GAPS))

    first = form.trees[0]
    splits = {name: getattr(first, name)[:0] for name in ("column", "threshold", "missing_right")}
    leaf = replace(first, **splits, children=first.children[:0], values=first.values[:1], rows=[9])
    form = replace(form, trees=[leaf, *form.trees, *form.trees[:2]])
    small = pickle.loads(pickle.dumps(models.write(model, form)))
    assert type(small) is kind
    assert small.n_estimators == len(small.estimators_samples_) == models.count_rounds(small) == 9
    assert form.answers(scores(form, rows)) == pytest.approx(models.answers(small, GAPS))
    for member in small.estimators_:
        check_tree(member.tree_, member.n_features_in_)
        assert member.feature_importances_.min() >= 0


def test_a_threshold_of_nan_sends_every_number_right():
    model = fitted(ensemble.RandomForestRegressor)
    model.estimators_[0].tree_.threshold[0] = np.nan
    again = models.write(model, models.read_checked(model, GAPS))
    assert again.predict(GAPS) == pytest.approx(model.predict(GAPS))


def test_written_trees_keep_their_importances():
    model = ensemble.RandomForestRegressor(5, bootstrap=False, random_state=0).fit(X, NUMBER)
    again = models.write(model, models.read(model))
    assert again.feature_importances_ == pytest.approx(model.feature_importances_, abs=1e-3)


def test_a_constraint_is_read_only_where_every_tree_keeps_it():
    signs = [0, 1, 0, 0, -1, 0]
    forest = ensemble.RandomForestRegressor(3, monotonic_cst=signs).fit(X, NUMBER)
    assert models.read(forest).monotonic.tolist() == signs
    tree = DecisionTreeRegressor(monotonic_cst=[1, 0, 0])
    bagger = ensemble.BaggingRegressor(tree, 40, max_features=3, random_state=0).fit(X, NUMBER)
    assert not models.read(bagger).monotonic.any()


@pytest.mark.parametrize(
    "reader",
    [
        lambda forest: prune(forest, X, LABEL, "all"),
        lambda forest: shrink(forest, X, LABEL),
        lambda forest: difficult_instances(forest, X),
        lambda forest: EarlyStoppingClassifier(FrozenEstimator(forest)).fit(X, LABEL),
    ],
)
def test_members_that_know_other_classes_are_refused(reader):
    forest = ensemble.RandomForestClassifier(5).fit(X, LABEL)
    two = LABEL != "elm"
    forest.estimators_ += ensemble.RandomForestClassifier(3).fit(X[two], LABEL[two]).estimators_
    with pytest.raises(UserError, match=r"member 5 .*'ash', 'elm', 'oak'"):
        reader(forest)


def test_a_subclass_loses_its_own_lists_per_tree_too():
    balanced = pytest.importorskip("imblearn.ensemble")
    forest = balanced.BalancedRandomForestClassifier(40, random_state=0).fit(X, LABEL)
    form = models.read(forest)
    for small in (
        models.first_rounds(forest, 2),
        models.write(forest, replace(form, trees=form.trees[:2])),
    ):
        assert len(pickle.dumps(small)) < 0.1 * len(pickle.dumps(forest))
        assert small.predict_proba(X).shape == (200, 3)


@pytest.mark.filterwarnings("ignore:With 2 members")
def test_a_weighted_forest_still_names_its_samples():
    forest = fitted(ensemble.RandomForestClassifier, class_weight="balanced")
    pruned = prune(forest, -X, LABEL, size=2)  # Rows that it was not fitted on.
    for small in models.first_rounds(forest, 2), pruned.to_forest():
        assert [len(rows) for rows in small.estimators_samples_] == [200] * small.n_estimators
