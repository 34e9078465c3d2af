"""A data file reaches any model as the table that the model took."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder

from workflow_lib.cli.data_files import DataFiles
from workflow_lib.data.spec import Reading
from workflow_lib.shrinking.teachers.members import as_predictor

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "zip code": rng.choice(["01", "1", "NA"], 90),
        "shop": rng.choice([3, 5, 8], 90),
        "net income": rng.normal(size=90).round(3),
    }
)
y = np.where((X["zip code"] == "01") ^ (X["net income"] > 0) ^ (X["shop"] == 5), "yes", "no")
CODED = X.astype({"zip code": "category"})


def encoded(last, encoder=OneHotEncoder):
    steps = make_column_transformer((encoder(), ["zip code"]), remainder="passthrough")
    return make_pipeline(steps, last)


def forest():
    return ensemble.RandomForestClassifier(3, random_state=0)


def boosted():
    return lightgbm.LGBMClassifier(n_estimators=3, min_child_samples=2, verbose=-1, n_jobs=1)


def members():
    return [("a", encoded(LogisticRegression())), ("b", encoded(forest(), OrdinalEncoder))]


def catboost_model(rows):
    catboost = pytest.importorskip("catboost")
    settings = {"iterations": 5, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return catboost.CatBoostClassifier(cat_features=["zip code", "shop"], **settings).fit(rows, y)


def folds():
    rows = lightgbm.Dataset(CODED, y == "yes")
    settings = {"objective": "binary", "verbose": -1, "min_data_in_leaf": 2, "num_threads": 1}
    return lightgbm.cv(settings, rows, 3, nfold=2, return_cvbooster=True)["cvbooster"]


def in_other_orders():
    turned = CODED[CODED.columns[::-1]]
    narrow = CODED[["net income", "shop"]]
    return [boosted().fit(turned, y), encoded(forest()).fit(X, y), forest().fit(narrow, y)]


TEACHERS = {
    "stack": lambda: ensemble.StackingClassifier(members(), cv=2).fit(X, y),
    "vote": lambda: ensemble.VotingClassifier([*members(), ("c", boosted())]).fit(CODED, y),
    "calibrated": lambda: CalibratedClassifierCV(encoded(LogisticRegression()), cv=2).fit(X, y),
    "adaboost": lambda: encoded(ensemble.AdaBoostClassifier(n_estimators=3)).fit(X, y),
    "catboost": lambda: catboost_model(X),
    "folds": folds,
    "list": in_other_orders,
}


@pytest.mark.parametrize("name", TEACHERS)
def test_a_teacher_answers_the_file_as_it_answers_its_frame(tmp_path, name):
    model = TEACHERS[name]()
    labels = (y == "yes").astype(int) if name == "folds" else y
    written = X.assign(left=labels)[["left", "shop", "net income", "zip code"]]
    written.to_csv(path := tmp_path / "rows.csv", index=False)
    rows = DataFiles(model, Reading()).read(path)
    assert sorted(rows.X) == sorted(X) and rows.y.tolist() == labels.tolist()
    assert rows.X["zip code"].tolist() == X["zip code"].tolist()
    predictor = as_predictor(model)
    np.testing.assert_allclose(predictor.answers(rows.X), predictor.answers(CODED))


class ByName:
    def predict_proba(self, rows):
        likely = 0.2 + 0.5 * (rows["net income"] > 0).to_numpy()
        return np.column_stack([1 - likely, likely])


class ByPosition:
    def predict(self, rows):
        return 2 * rows[:, 1]


@pytest.mark.parametrize("classes", [["no", "yes"], [3, 7]])
def test_a_users_own_classifier_gets_a_frame_and_labels(tmp_path, classes):
    labels = np.array(classes)[(y == "yes").astype(int)]
    X.assign(left=labels).to_csv(path := tmp_path / "rows.csv")
    files = DataFiles(ByName(), Reading(label="left"))
    rows = files.read(path)
    assert list(rows.X) == list(X) and rows.y.tolist() == labels.tolist()
    assert repr(files.predictor.classes.tolist()) == repr(classes)
    X.assign(left=labels).iloc[:, ::-1].to_csv(path, index=False)
    pd.testing.assert_frame_equal(files.read(path).X, rows.X)


def test_a_users_own_regressor_gets_an_array(tmp_path):
    numbers = X[["shop", "net income"]]
    numbers.assign(target=X["net income"]).to_csv(path := tmp_path / "rows.csv", index=False)
    assert np.array_equal(DataFiles(ByPosition(), Reading()).read(path).X, numbers.to_numpy())


class Months:
    def fit(self, rows, labels):
        return self

    def transform(self, rows):
        return pd.DataFrame({"month": rows["day"].dt.month})


@pytest.mark.parametrize("step", [Months(), FunctionTransformer(Months().transform)])
def test_a_step_that_takes_dates_and_makes_other_columns(tmp_path, step):
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=90, freq="3D")})
    model = make_pipeline(step, forest()).fit(days, y)
    days.assign(left=y).to_csv(path := tmp_path / "rows.csv", index=False)
    rows = DataFiles(model, Reading(label="left")).read(path)
    assert np.array_equal(model.predict_proba(rows.X), model.predict_proba(days))
