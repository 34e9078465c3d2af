"""ONNX files, run here with ONNX Runtime apart from the export's own check."""

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn import preprocessing
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, load_wine
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from tests.support import boosted
from tests.support.forests import KINDS, task
from workflow_lib import shrink
from workflow_lib.core.errors import UserError
from workflow_lib.model_files.formats import format_named
from workflow_lib.model_files.onnx import trees as onnx_graph

exported = format_named("onnx").content


def run(content, **inputs):
    onnx.checker.check_model(content, full_check=True)
    return onnxruntime.InferenceSession(content).run(["label", "probabilities"], inputs)


@pytest.mark.parametrize(
    ("kind", "labels"),
    [("random", ("no", "sí")), ("extra", (11, 3, -1)), ("bagged", (True, False))],
)
def test_missing_values_and_labels_survive(kind, labels):
    X, y = task(labels=labels, missing=0.15)
    small = shrink(KINDS[kind]().fit(X, y), X, y, 4, random_state=0)
    fresh = task(1000, missing=0.3, seed=1)[0]
    found, answers = run(exported(small, X), X=fresh.to_numpy(np.float32))
    assert found.tolist() == small.predict(fresh).tolist()
    np.testing.assert_allclose(answers, small.predict_proba(fresh), atol=1e-6)


def test_a_threshold_between_neighbouring_floats():
    low = np.nextafter(np.float32(1000), np.float32(2000))
    X = np.array([[low], [np.nextafter(low, np.float32(2000))]])
    stump = RandomForestClassifier(1, bootstrap=False).fit(X, [0, 1])
    assert np.float32(stump.estimators_[0].tree_.threshold[0]) == X[1, 0]  # Rounding would go up.
    assert run(exported(stump, X), X=X)[0].tolist() == [0, 1]


def test_the_check_catches_a_graph_that_misroutes_values_the_data_lacks(monkeypatch):
    X, y = task()
    right = onnx_graph._tree_attributes

    def wrong(trees):
        return {name: value for name, value in right(trees).items() if "missing" not in name}

    monkeypatch.setattr(onnx_graph, "_tree_attributes", wrong)
    with pytest.raises(UserError, match="ONNX Runtime answers differently"):
        exported(KINDS["random"]().fit(X, y), X)


def test_a_pipeline_gets_an_input_per_column():
    X, y = task(missing=0.1)
    X = X[["p", "q"]].assign(colour=np.where(X["t"] > 0, "red", "blue"))
    X.loc[::9, "colour"] = np.nan
    texts = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    steps = make_column_transformer((numbers, ["p", "q"]), (texts, ["colour"]))
    model = make_pipeline(steps, KINDS["random"]()).fit(X, y)
    content = exported(model, X)
    kinds = {"tensor(double)": float, "tensor(float)": np.float32, "tensor(string)": object}
    inputs = onnxruntime.InferenceSession(content).get_inputs()
    cells = X.fillna({"colour": ""})
    feed = {entry.name: cells[[entry.name]].to_numpy(kinds[entry.type]) for entry in inputs}
    assert run(content, **feed)[0].tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("name", ["Standard", "Robust", "MaxAbs", "MinMax"])
def test_each_scaler(name):
    X, y = load_wine(return_X_y=True)
    scaler = getattr(preprocessing, f"{name}Scaler")()
    model = make_pipeline(scaler, KINDS["random"]()).fit(X, y)
    np.testing.assert_allclose(run(exported(model, X), X=X)[1], model.predict_proba(X), atol=1e-6)


def test_a_step_without_an_onnx_form_is_refused():
    X, y = task()
    model = make_pipeline(FunctionTransformer(np.tanh), KINDS["random"]()).fit(X, y)
    with pytest.raises(UserError, match=r"no faithful ONNX form: .*FunctionTransformer"):
        exported(model, X)


@pytest.mark.filterwarnings("ignore:Skipping features")
@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.parametrize("settings", [{}, {"add_indicator": True}, {"missing_values": -1}], ids=str)
def test_an_imputer_and_a_scaler_keep_every_label(load, settings):
    X, y = load(return_X_y=True)
    X = np.column_stack([X, np.zeros(len(X))])
    X[::7, 0] = X[:, -1] = settings.get("missing_values", np.nan)
    forest = RandomForestClassifier(30, random_state=0)
    model = make_pipeline(SimpleImputer(**settings), StandardScaler(), forest).fit(X, y)
    found, shares = run(exported(model, X), X=X)
    assert found.tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(shares, model.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (RandomForestRegressor(5, random_state=0), 0),
        (boosted.made("lightgbm", 2, zero_as_missing=True), 2),
        (boosted.made("xgboost", 3, missing=1.0), 3),
        (boosted.made("histogram", 0, loss="poisson"), 0),
        (boosted.made("gradient", 3), 3),
    ],
    ids=lambda value: type(value).__name__,
)
def test_regressors_and_boosted_models_answer_alike(model, n_classes):
    X, y = boosted.table(0, n_classes, plain=True)
    content = exported(model.fit(X, y), X)
    onnx.checker.check_model(content, full_check=True)
    session, fresh = onnxruntime.InferenceSession(content), boosted.table(1, 0, plain=True)[0]
    width = float if "double" in session.get_inputs()[0].type else np.float32
    given = session.run(
        ["probabilities" if n_classes else "prediction"], {"X": fresh.to_numpy(width)}
    )
    np.testing.assert_allclose(given[0], boosted.native(model, fresh), atol=1e-5)


def test_a_model_over_the_limit_of_the_format_is_refused(monkeypatch):
    X, y = task()
    model = KINDS["random"]().fit(X, y)
    monkeypatch.setattr(onnx_graph, "MOST_BYTES", len(exported(model, X)) - 1)
    with pytest.raises(UserError, match="over 2 GB"):
        exported(model, X)
