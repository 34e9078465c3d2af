"""ONNX files of models with categories, encoders and awkward targets, run on new rows."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn import preprocessing
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from tests.support.boosted import made, native, table
from workflow_lib.model_files.formats import format_named

ONNX = format_named("onnx")
NUMBERS = ["a b", "gaps", "zeros"]


def run(model, X, rows):
    """The file's last output, fed as the manual says."""
    content = ONNX.content(model, X)
    assert len(content) <= ONNX.size(model, X)
    onnx.checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content)
    feed = {}
    for entry in session.get_inputs():
        cells = rows if entry.name == "X" else rows[[entry.name.replace("_", " ")]]
        kind = {"tensor(double)": float, "tensor(float)": np.float32}.get(entry.type, object)
        feed[entry.name] = cells.to_numpy(kind, na_value="" if kind is object else np.nan)
    return session.run(None, feed)[-1]


def assert_alike(model, X, rows, rtol=1e-5):
    np.testing.assert_allclose(run(model, X, rows), native(model, rows), rtol=rtol, atol=1e-5)


def with_strangers(rows):
    rows["town"] = rows["town"].cat.rename_categories({"town 3": "elsewhere"})
    rows["size"] = rows["size"].cat.rename_categories({30: 35})
    return rows


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "histogram"])
def test_splits_on_categories(library, n_classes):
    X, y = table(0, n_classes)
    rows = table(1, 0)[0]
    rows = rows if library == "xgboost" else with_strangers(rows)
    assert_alike(made(library, n_classes).fit(X, y), X, rows)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("library", ["lightgbm", "histogram"])
def test_categories_that_come_as_numbers(library):
    X, y = table(0, 2)
    X["town"] = 3.0 * X["town"].cat.codes.where(X["town"].notna())
    X = X[["town", *NUMBERS]]
    if library == "lightgbm":
        model = made(library, 2, zero_as_missing=True).fit(X, y, categorical_feature=[0])
    else:
        model = made(library, 2, categorical_features=[0]).fit(X, y)
    assert_alike(model, X, X.assign(town=X["town"] + np.resize([0, 1, 0.5, -0.5, -7], len(X))))


def as_texts(X):
    return X.drop(columns="time").astype({"town": object, "size": int})


def one_hot(**settings):
    return preprocessing.OneHotEncoder(**{"handle_unknown": "ignore", **settings})


ENCODERS = {
    "gaps": one_hot(),
    "dropped": one_hot(drop="first"),
    "rare": one_hot(min_frequency=14, handle_unknown="infrequent_if_exist"),
    "imputed": make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot()),
    "ordinal": preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    "target": preprocessing.TargetEncoder(),
}


@pytest.mark.filterwarnings("ignore:Found unknown")
@pytest.mark.parametrize("encoder", ENCODERS)
def test_encoders_with_gaps_and_unseen_categories(encoder):
    X, y = table(0, 3)
    steps = make_column_transformer(
        (ENCODERS[encoder], ["town", "size"]), remainder="passthrough", sparse_threshold=0
    )
    model = make_pipeline(steps, RandomForestClassifier(5, random_state=0)).fit(as_texts(X), y)
    assert_alike(model, as_texts(X), as_texts(with_strangers(table(1, 0)[0])))


def test_a_category_that_the_encoder_refuses_is_an_error_in_the_runtime_too():
    X, y = table(0, 2)
    steps = make_column_transformer((one_hot(handle_unknown="error"), ["town"]))
    model = make_pipeline(steps, made("lightgbm", 2)).fit(X := as_texts(X), y)
    assert_alike(model, X, X)
    with pytest.raises(Exception, match="out of data bounds"):
        run(model, X, X.assign(town="elsewhere"))


def test_an_absent_cell_of_a_sparse_one_hot_matrix_is_missing_to_xgboost():
    X, y = table(0, 2)
    steps = make_column_transformer((one_hot(), ["town"]), ("passthrough", NUMBERS))
    model = make_pipeline(steps, made("xgboost", 2)).fit(as_texts(X), y)
    assert steps.sparse_output_
    assert_alike(model, as_texts(X), as_texts(table(1, 0)[0]))


@pytest.mark.parametrize("library", ["histogram", "gradient"])
def test_log1p_and_a_step_from_skl2onnx(library):
    X, y = table(0, 2, plain=True)
    X = X[NUMBERS].abs().round(2)
    steps = make_column_transformer(
        (preprocessing.FunctionTransformer(np.log1p), NUMBERS), (PCA(1), NUMBERS)
    )
    assert_alike(make_pipeline(steps, made(library, 2)).fit(X, y), X, X[::-1] + 0.01)


def test_a_step_keeps_its_own_operator_set():
    X = pd.DataFrame({"note": ["red wine", "white wine", "red car", "old car"] * 5})
    steps = make_column_transformer((CountVectorizer(lowercase=False), "note"))
    model = make_pipeline(steps, RandomForestClassifier(3, random_state=0))
    assert_alike(model.fit(X, np.arange(20) % 4 > 1), X, pd.DataFrame({"note": ["old wine"]}))


@pytest.mark.parametrize(("name", "n_classes"), [("label", 2), ("prediction", 0)])
def test_an_input_may_be_named_like_an_output(name, n_classes):
    X, y = table(0, n_classes)
    X = X.rename(columns={"town": name})
    assert_alike(made("histogram", n_classes).fit(X, y), X, X)


@pytest.mark.parametrize(
    "model",
    [
        made("lightgbm", 0, objective="gamma"),
        made("lightgbm", 0, objective="tweedie"),
        made("xgboost", 0, objective="reg:gamma", n_estimators=60),
        made("xgboost", 0, objective="reg:tweedie", n_estimators=60),
        made("histogram", 0, loss="gamma"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_gamma_and_tweedie_on_large_amounts(model):
    X, y = table(0, 0, plain=True)
    # XGBoost adds 60 scores near 19 in float32, each to within a millionth.
    assert_alike(model.fit(X, 1e6 * y**4), X, table(1, 0, plain=True)[0], rtol=60e-6)


@pytest.mark.parametrize(
    "model",
    [RandomForestRegressor(5, random_state=0), made("lightgbm", 0), made("xgboost", 0)],
    ids=lambda model: type(model).__name__,
)
def test_answers_far_from_zero_are_kept_apart(model):
    X, y = table(0, 0, plain=True)
    expected = model.fit(X, 5_400_000 + y).predict(X)
    np.testing.assert_allclose(run(model, X, X), expected, rtol=0, atol=1e-5 * expected.std())
