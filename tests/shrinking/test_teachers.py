"""Anything that predicts can teach."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from tests.support.boosted import made
from tests.support.forests import task
from workflow_lib import shrink
from workflow_lib.core.errors import UserError
from workflow_lib.shrinking.api import shrink_to_budgets
from workflow_lib.shrinking.teachers.members import as_predictor
from workflow_lib.trees.models import count_rounds
from workflow_lib.trees.students import FAMILY_NAMES, family_name

pytestmark = [pytest.mark.sklearn_compat, pytest.mark.usefixtures("few_rows")]

FRESH = task(1000, seed=1)[0]


def rows_for(n_classes):
    X, y = task(300, labels=tuple(range(n_classes or 2)))
    return X, (y if n_classes else X["p"] + X["q"] * X["t"])


def linear(n_classes):
    return LogisticRegression() if n_classes else Ridge()


def of_kind(name, n_classes, **settings):
    return getattr(ensemble, name + ("Classifier" if n_classes else "Regressor"))(**settings)


def both(n_classes):
    return [("trees", made("lightgbm", n_classes)), ("line", linear(n_classes))]


def cv_booster(n, X, y):
    objective = {0: "regression", 2: "binary"}.get(n, "multiclass")
    settings = {
        "objective": objective,
        "num_class": n if n > 2 else 1,
        "verbose": -1,
        "num_threads": 1,
    }
    found = lightgbm.cv(
        settings, lightgbm.Dataset(X, y), 10, nfold=2, stratified=False, return_cvbooster=True
    )
    return found["cvbooster"]


def cat_boost(n, X, y):
    catboost = pytest.importorskip("catboost")
    kind = catboost.CatBoostClassifier if n else catboost.CatBoostRegressor
    return kind(30, depth=3, verbose=False, allow_writing_files=False, thread_count=1).fit(X, y)


class Numbers:
    def __init__(self, model):
        self.predict = model.predict


class Shares:
    def __init__(self, model):
        self.predict_proba = model.predict_proba


HISTOGRAM = "HistGradientBoosting"
TEACHERS = {
    "folds": (
        lambda n, X, y: [made("lightgbm", n).fit(X[at::2], y[at::2]) for at in (0, 1)],
        "LGBM",
    ),
    "unlike": (lambda n, X, y: [model.fit(X, y) for _, model in both(n)], HISTOGRAM),
    "cv": (cv_booster, "Booster"),
    "vote": (lambda n, X, y: of_kind("Voting", n, estimators=both(n)).fit(X, y), HISTOGRAM),
    "stack": (
        lambda n, X, y: of_kind("Stacking", n, estimators=both(n), cv=2).fit(X, y),
        HISTOGRAM,
    ),
    "ada": (
        lambda n, X, y: of_kind("AdaBoost", n, n_estimators=10, random_state=0).fit(X, y),
        HISTOGRAM,
    ),
    "cat": (cat_boost, HISTOGRAM),
    "pipelines": (
        lambda n, X, y: [
            make_pipeline(SimpleImputer(), made("xgboost", n)).fit(X[at::2], y[at::2])
            for at in (0, 1)
        ],
        "XGB",
    ),
    "foreign": (lambda n, X, y: (Shares if n else Numbers)(linear(n).fit(X, y)), HISTOGRAM),
}


def assert_alike(small, teacher, X=FRESH, least=0.88):
    ours, theirs = (as_predictor(model, X).answers(X) for model in (small, teacher))
    if theirs.ndim == 1:
        assert 1 - np.mean((ours - theirs) ** 2) / theirs.var() > least
    else:
        assert np.mean(ours.argmax(axis=1) == theirs.argmax(axis=1)) > least


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("kind", TEACHERS)
def test_each_kind_of_teacher(kind, n_classes):
    (X, y), (make, student) = rows_for(n_classes), TEACHERS[kind]
    teacher = make(n_classes, X, y)
    small = shrink(teacher, X, y, max_bytes=40_000, random_state=0)
    content = pickle.dumps(small)
    assert type(small).__name__.startswith(student)
    assert len(content) <= 40_000 and b"workflow_lib" not in content
    assert_alike(small, teacher)


def mixed_table(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "town": rng.choice(np.array(["Bern", "Köln", "Oslo", None], dtype=object), 400),
            "size": pd.Categorical(rng.choice(list("SML"), 400), list("SMLX"), ordered=True),
            "rooms": rng.integers(1, 40, 400),
            "age": pd.array(
                np.where(rng.random(400) < 0.1, np.nan, rng.integers(90, size=400)), "Int64"
            ),
            "price": np.where(rng.random(400) < 0.1, np.nan, rng.random(400)).astype(np.float32),
            "new": rng.random(400) < 0.5,
        }
    )
    score = 2.0 * (X["town"] == "Köln").fillna(False) + (X["size"] == "M") + X["rooms"] / 20
    return X.assign(leak=score), np.where(score > 1.8, "yes", "no")


@pytest.fixture(scope="module")
def piped():
    steps = make_column_transformer(
        (OneHotEncoder(), ["town", "size"]), (SimpleImputer(), ["rooms", "age", "price"])
    )
    return make_pipeline(steps, LogisticRegression(max_iter=500)).fit(*mixed_table(0))


@pytest.mark.parametrize("into", FAMILY_NAMES)
def test_any_family_takes_the_teacher_s_table_and_ignores_what_it_drops(piped, into):
    (X, y), fresh = mixed_table(0), mixed_table(1)[0]
    small = shrink(piped, X, y, 5, into=into, random_state=0)
    assert family_name(small) == into and count_rounds(small) == 5
    assert np.mean(small.predict(fresh) == piped.predict(fresh)) > 0.93
    assert np.array_equal(small.predict_proba(fresh.assign(leak=0.0)), small.predict_proba(fresh))


def test_synthetic_rows_are_rows_that_the_teacher_can_take_and_are_asked_once(piped):
    (X, y), asked = mixed_table(0), []

    class Watched:
        classes_ = piped.classes_

        def predict_proba(self, rows):
            asked.append(rows)
            return piped.predict_proba(rows)

    shrink(Watched(), X, y, max_bytes=30_000, random_state=0)
    rows = pd.concat(asked)
    assert all(part.dtypes.equals(X.dtypes) for part in asked)
    assert rows.isna().any().equals(X.isna().any())
    assert set(rows["town"].dropna()) == set(X["town"].dropna()) and "X" not in set(rows["size"])
    assert rows["price"].nunique() > 2000 and rows["price"].min() == X["price"].min()
    asked.clear()
    shrink_to_budgets(Watched(), X, y, [15_000, 20_000, 30_000], random_state=0)
    assert sum(map(len, asked)) == len(rows)


def test_a_teacher_of_sparse_rows_gets_sparse_rows():
    X, y = rows_for(2)
    rows = sparse.csr_matrix((3 * X.clip(lower=0)).astype(int))
    teacher = LogisticRegression().fit(rows, y)
    assert_alike(shrink(teacher, rows, y, 10, random_state=0), teacher, rows)


def test_members_are_matched_by_names_and_labels():
    X, y = task(300, labels=("a", "b", "c"))
    first = LogisticRegression().fit(X, y)
    turned = LogisticRegression().fit(X[list("tsrqp")], y)

    class Backwards:
        classes_ = first.classes_[::-1]
        feature_names_in_ = X.columns

        def predict_proba(self, rows):
            return first.predict_proba(rows)[:, ::-1]

    said = as_predictor([first, turned, Backwards()]).answers(FRESH)
    np.testing.assert_allclose(said, first.predict_proba(FRESH), atol=1e-3)
    lacking = LogisticRegression().fit(X[y != "a"], y[y != "a"])
    said = as_predictor([lacking, first]).answers(FRESH)
    np.testing.assert_allclose(said[:, 0], first.predict_proba(FRESH)[:, 0] / 2)
    for other, rows, message in [
        (
            XGBClassifier(n_estimators=1).fit(X, y == "a"),
            X,
            r"model 1 \(XGBClassifier\) has the classes",
        ),
        (Ridge().fit(X, X["p"]), X, r"model 1 \(Ridge\) predicts numbers"),
        (LogisticRegression().fit(X.add_prefix("x"), y), X, r"model 1 .*'xp'.* which X lacks"),
        (turned, X.to_numpy(), "Give X as a frame"),
        (turned, X.assign(id=1), r"\['id'\], which no model was fitted on"),
    ]:
        with pytest.raises(UserError, match=message):
            shrink([first, other], rows, y)


def test_a_classifier_without_probabilities_teaches_by_its_labels():
    X, y = task(300)
    teacher = RidgeClassifier().fit(X, y)
    small = shrink(teacher, X, y, 20, random_state=0)
    assert np.mean(small.predict(FRESH) == teacher.predict(FRESH)) > 0.92


def test_a_threshold_stays_around_a_student_of_another_family():
    X, y = task(300)
    teacher = FixedThresholdClassifier(LogisticRegression(), threshold=0.05).fit(X, y)
    small = shrink(teacher, X, y, 20, into="lightgbm", random_state=0)
    assert np.mean(small.predict(FRESH) == teacher.predict(FRESH)) > 0.92


def test_trees_that_cannot_be_read_teach_by_their_answers():
    X, y = rows_for(0)
    teacher = made("lightgbm", 0, linear_tree=True).fit(X, y)
    with pytest.warns(UserWarning, match="linear.* teaches by its answers"):
        small = shrink(teacher, X, y, 20, random_state=0)
    assert type(small) is type(teacher)
    assert_alike(small, teacher)


def test_a_forest_that_predicts_in_its_own_way_is_not_held_to_its_trees_range():
    class Shifted(ensemble.RandomForestRegressor):
        def predict(self, X):
            return super().predict(X) + 100

    X, y = rows_for(0)
    teacher = Shifted(20, random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="teaches by its answers"):
        assert_alike(shrink(teacher, X, size=5, random_state=0), teacher)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda rows: 1 / 0, r"failed to predict \(ZeroDivisionError"),
        (lambda rows: np.where(rows["p"] > 2, np.nan, 1.5), "answered NaN or infinity on"),
        (lambda rows: np.ones((len(rows), 2)), "several outputs"),
        (lambda rows: np.ones(3), r"answers of shape \(3,\)"),
    ],
)
def test_a_failing_teacher_is_named(answer, message):
    class Broken:
        predict = staticmethod(answer)

    with pytest.raises(UserError, match=f"Broken.*{message}"):
        shrink(Broken(), rows_for(0)[0])
