"""What the small model keeps of the full one, and what it must not learn from the labels."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.support.boosted import made
from tests.support.forests import task
from workflow_lib import shrink
from workflow_lib.core.errors import UserError
from workflow_lib.shrinking.checks import check_guarantees, no_better_than_chance
from workflow_lib.shrinking.fit import table
from workflow_lib.shrinking.teachers.members import as_predictor
from workflow_lib.trees.models import read

pytestmark = [
    pytest.mark.sklearn_compat,
    pytest.mark.usefixtures("few_rows"),
    pytest.mark.filterwarnings("error::UserWarning"),
]

RNG = np.random.default_rng(0)
X, FRESH = RNG.normal(size=(500, 4)), RNG.normal(size=(2000, 4))
WILD = 4 * RNG.normal(size=(20_000, 4))


def signal(rows):
    return 2 * rows[:, 0] + rows[:, 1] * rows[:, 2] + rows[:, 0] * rows[:, 3]


def rmse(model):
    return np.mean((model.predict(FRESH) - signal(FRESH)) ** 2) ** 0.5


@pytest.mark.parametrize("kind", ["RandomForest", "ExtraTrees", "Bagging"])
@pytest.mark.parametrize(("junk", "share"), [(-9999, 0.02), (3, 0.3)])
@pytest.mark.parametrize("told", [True, False])
def test_targets_without_weight_get_no_share(kind, junk, share, told):
    weights = 1.0 * (np.arange(500) >= share * 500)
    y = np.where(weights, signal(X), junk)
    full = getattr(ensemble, f"{kind}Regressor")(n_estimators=20, random_state=0)
    full.fit(X, y, sample_weight=weights)
    small = shrink(full, X, y, 4, sample_weight=weights if told else None, random_state=0)
    assert rmse(small) < 1.1 * rmse(full)


@pytest.mark.parametrize("told", [True, False])
def test_labels_without_weight_get_no_share(told):
    weights = 1.0 * (np.arange(500) % 3 > 0)
    y = (X[:, 0] > 0) ^ (weights == 0)
    full = ensemble.RandomForestClassifier(20, random_state=0).fit(X, y, sample_weight=weights)
    small = shrink(full, X, y, 4, sample_weight=weights if told else None, random_state=0)
    assert np.abs(small.predict_proba(FRESH) - full.predict_proba(FRESH)).mean() < 0.035


@pytest.mark.parametrize(
    "asked",
    [{}, {"regrow": False}, {"regrow": False, "max_bytes": 9000}, {"into": "lightgbm"}],
    ids=str,
)
def test_a_forest_s_answers_stay_in_its_range_on_any_row(asked):
    y = np.maximum(signal(X), 0)
    full = ensemble.RandomForestRegressor(30, random_state=0).fit(X, y)
    said = shrink(full, X, y, random_state=0, **asked).predict(np.vstack([FRESH, WILD]))
    assert said.min() >= 0 and 0.5 * y.max() < said.max() <= y.max()


def effect_of_the_first_column(model):
    high, low = (model.predict(np.c_[np.full(2000, at), FRESH[:, 1:]]) for at in (1, -1))
    return high - low


@pytest.mark.parametrize(
    ("library", "constraint"),
    [
        ("lightgbm", {"interaction_constraints": [[0], [1, 2, 3]]}),
        ("xgboost", {"interaction_constraints": "[[0], [1, 2, 3]]"}),
        ("histogram", {"interaction_cst": [[0], [1, 2, 3]]}),
    ],
)
def test_interaction_constraints_hold(library, constraint):
    rounds = {"max_iter" if library == "histogram" else "n_estimators": 40}
    full = made(library, 0, **constraint, **rounds).fit(X, signal(X))
    effect = effect_of_the_first_column(shrink(full, X, signal(X), 6, random_state=0))
    assert np.ptp(effect) < 1e-4
    assert effect[0] == pytest.approx(effect_of_the_first_column(full)[0], rel=0.25)


def test_what_all_members_guarantee_holds_in_their_student():
    rules = {"monotone_constraints": [1, 0, 0, 0], "interaction_constraints": [[0], [1, 2, 3]]}
    y = signal(X) + 3 * np.sin(4 * X[:, 0])
    folds = [
        make_pipeline(StandardScaler(), made("lightgbm", 0, **rules)).fit(X[fold::2], y[fold::2])
        for fold in range(2)
    ]
    small = shrink(folds, X, y, 10, into="xgboost", random_state=0)
    said = [
        small.predict(np.c_[np.full(200, at), FRESH[:200, 1:]]) for at in np.linspace(-3, 3, 61)
    ]
    assert np.diff(said, axis=0).min() >= 0 and np.ptp(effect_of_the_first_column(small)) < 1e-4


def test_the_check_on_exit_names_each_broken_guarantee():
    form = read(ensemble.RandomForestRegressor(2, max_depth=4, random_state=0).fit(X, signal(X)))
    check_guarantees(form, form, (-99, 99))
    with pytest.raises(UserError, match="range of answers"):
        check_guarantees(form, form, (0, 99))
    with pytest.raises(UserError, match="monotonic"):
        check_guarantees(form, replace(form, monotonic=np.array([-1, 0, 0, 0])), None)
    with pytest.raises(UserError, match="interaction"):
        check_guarantees(
            form, replace(form, interactions=(frozenset({0}), frozenset({1, 2, 3}))), None
        )


class Scaled:
    """A toy fit: the first trees, with their leaves times a factor."""

    spends_leaves = False
    factor = 0.5

    def __init__(self, teacher, options, rng):
        self.full = teacher.outline

    @staticmethod
    def suits(teacher, options):
        return teacher.outline.averaged

    def within(self, budget):
        first = self.full.trees[: budget.rounds]
        return replace(self.full, trees=[replace(t, values=self.factor * t.values) for t in first])


def test_a_new_fit_is_one_line_in_the_table_and_cannot_go_round_the_check(monkeypatch):
    monkeypatch.setattr(table, "FITS", [Scaled, *table.FITS])
    full = ensemble.RandomForestRegressor(6, max_depth=3, random_state=0).fit(X, signal(X))
    expected = np.mean([tree.predict(FRESH) for tree in full.estimators_[:2]], axis=0) / 2
    np.testing.assert_allclose(shrink(full, X, size=2).predict(FRESH), expected)
    assert 1 <= len(shrink(full, X, max_bytes=5000).estimators_) < 6
    monkeypatch.setattr(Scaled, "factor", 5)
    with pytest.raises(UserError, match="range of answers"):
        shrink(full, X, size=2)


def test_counts_come_from_the_given_rows():
    small = shrink(
        made("lightgbm", 0, n_estimators=30).fit(X, signal(X)), X, size=3, random_state=0
    )
    nodes = small.booster_.trees_to_dataframe()
    assert set(nodes.query("node_depth == 1")["count"]) == {500}
    shap = small.predict(X, pred_contrib=True)
    assert shap[0, -1] == pytest.approx(small.predict(X).mean(), abs=0.05)


def test_heavy_tails_and_a_rare_class_are_not_taken_for_chance():
    y = np.exp(4 * X[:, 0])
    full = ensemble.RandomForestRegressor(5, random_state=0).fit(X, y)
    assert not no_better_than_chance(as_predictor(full), X, y)
    assert no_better_than_chance(as_predictor(full), X, np.roll(y, 1))
    rare = 1 * (WILD[:, 0] > np.sort(WILD[:, 0])[-4])
    full = ensemble.RandomForestClassifier(3, random_state=0).fit(WILD, rare)
    assert not no_better_than_chance(as_predictor(full), WILD, rare)


def test_too_many_classes_are_refused():
    rows = np.arange(3003.0)[:, None]
    full = ensemble.RandomForestClassifier(1, max_depth=1).fit(rows, np.arange(3003) // 3)
    with pytest.raises(UserError, match="1,001 classes, and the limit is 1,000"):
        shrink(full, rows)


def test_many_classes_are_found_through_a_few_combinations():
    labels = tuple(range(40))
    rows = np.random.default_rng(0).random((1200, 2))
    y = (8 * rows[:, 0]).astype(int) * 5 + (5 * rows[:, 1]).astype(int)
    full = ensemble.RandomForestClassifier(10, random_state=0).fit(rows, y)
    small = shrink(full, rows, y, 1, random_state=0)
    assert tuple(small.classes_) == labels and small.score(rows, y) > 0.95


def test_it_runs_where_floating_point_faults_raise():
    rows, y = task(labels=(0, 1, 2))
    full = made("histogram", 3).fit(rows, y)
    with np.errstate(all="raise"):
        assert shrink(full, rows, y, 2, random_state=0).n_iter_ == 2
        assert np.geterr()["under"] == "raise"
