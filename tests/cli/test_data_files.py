"""A file gives a model the rows and labels that it saw in training."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import dump_svmlight_file
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from workflow_lib.cli.data_files import DataFiles
from workflow_lib.core.errors import UserError
from workflow_lib.data.spec import Reading
from workflow_lib.trees.models import answers, rows_of

CATEGORIES = [
    ["10%", "20%", "50%"],
    ["2023-01-05", "2023-02-01", "2024-12-31"],
    ["250.1", "250.10", "V45"],
    ["red", "red ", " red", "Red"],
    [str(10**17 + 1024 * step) for step in range(3)],
    ["Ko\u0308ln", "Köln", "Bonn"],
    ["None", "some", "many"],
    ["?", "NA", "yes"],
    ["True", "False"],
    ["1", "2", "10"],
    ["0.1", "0.30000000000000004", "2.5"],
    ["a, b", 'say "hi"', "Total"],
    ["007", "7", "$7", "1,000"],
]
LABELS = [["no", "yes"], ["NA", "EU"], ["?", "x"], ["-1", "1"], ["True", "False"], ["a", "a ", "A"]]
NAMES = ["", "x", "x", "x ", "id", "class", "Größe", "a b"]


def forest():
    return RandomForestClassifier(2, max_depth=3, random_state=0)


def dense(rows):
    return rows.toarray() if hasattr(rows, "toarray") else rows


def read(model, path, labelled=True, **keys):
    return DataFiles(model, Reading(**keys)).read(path, labelled)


def assert_same(model, path, X, y, **keys):
    rows = read(model, path, **keys)
    np.testing.assert_array_equal(dense(rows_of(model, rows.X)), dense(rows_of(model, X)))
    assert rows.y.tolist() == list(y)


def random_file(rng, path):
    """Writes a table, and returns which columns hold categories."""

    def pick(options):
        return options[rng.integers(len(options))]

    columns, coded = [], rng.random(rng.integers(2, 7)) < 0.7
    for is_coded in coded:
        cells = rng.choice(pick(CATEGORIES), 40) if is_coded else rng.normal(size=40).round(4)
        columns.append(np.where(rng.random(40) < pick([0, 0.15]), "", cells.astype(str)))
    frame = pd.DataFrame([*columns, rng.choice(pick(LABELS), 40)]).T
    frame.to_csv(path, index=False, header=[*rng.choice(NAMES, len(coded), replace=False), "y"])
    return coded


def random_model(rng, X, coded):
    encoder = [OneHotEncoder(), OrdinalEncoder()][rng.integers(2)]
    imputed = make_pipeline(SimpleImputer(strategy="most_frequent"), encoder)
    is_uniform = X.loc[:, coded].dtypes.nunique() == 1 and bool not in X.dtypes.tolist()
    keys = [X.columns[coded], np.flatnonzero(coded), coded][rng.integers(3)]
    rest = [make_pipeline(SimpleImputer(), StandardScaler()), "passthrough"][rng.integers(2)]
    steps = (imputed if is_uniform else encoder, keys.tolist())
    return make_pipeline(
        make_column_transformer(steps, remainder=rest, sparse_threshold=0), forest()
    )


@pytest.mark.sklearn_compat
@pytest.mark.parametrize("seed", range(40))
def test_random_pipelines_get_what_pandas_read(tmp_path, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "rows.csv"
    coded = random_file(rng, path)
    options = [{}, {"keep_default_na": False, "na_values": [""]}][seed % 2]
    frame = pd.read_csv(path, **options).dropna(subset="y")
    X, y = frame.drop(columns="y"), frame["y"]
    assert_same(random_model(rng, X, coded).fit(X, y), path, X, y)


def fitted(tmp_path, model, text, **options):
    (path := tmp_path / "rows.csv").write_text(text)
    X = pd.read_csv(path, **options)
    y = X.pop("y")
    return model.fit(X, y), path, X, y


@pytest.mark.parametrize(
    ("steps", "cells", "options"),
    [
        ([OneHotEncoder()], ["250.1", "250.10", "01"], {"dtype": str}),
        ([OneHotEncoder()], [10**17, 10**17 + 1, 10**17 + 2], {}),
        ([OneHotEncoder()], ["True", "False", ""], {}),
        ([OneHotEncoder()], ["", "None", "a"], {"keep_default_na": False}),
        ([OneHotEncoder()], ["2023-01-05", "2024-01-05"], {"parse_dates": ["x"]}),
        ([OneHotEncoder()], [" a", " b"], {"skipinitialspace": True}),
        ([SimpleImputer(strategy="most_frequent"), OneHotEncoder()], ["10%", "5%", "None"], {}),
        ([SimpleImputer(strategy="constant", fill_value="NA"), OneHotEncoder()], ["a", ""], {}),
        (
            [SimpleImputer(missing_values="?", strategy="most_frequent"), OneHotEncoder()],
            ["a", "b", "?"],
            {},
        ),
        ([FunctionTransformer(lambda X: X.astype(str)), OneHotEncoder()], [1, 2], {}),
        ([FunctionTransformer(lambda X: X.map(len))], ["10%", "2024-01-05"], {}),
    ],
)
def test_cells_are_what_the_steps_know(tmp_path, steps, cells, options):
    text = "x,y\n" + "".join(f"{cell},{'pq'[at % 2]}\n" for at, cell in enumerate(cells * 4))
    assert_same(*fitted(tmp_path, make_pipeline(*steps, forest()), text, **options))


@pytest.mark.parametrize("library", ["sklearn", "lightgbm", "xgboost"])
def test_categories_that_the_trees_take_themselves(tmp_path, library):
    if library == "sklearn":
        model = HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=1)
    elif library == "lightgbm":
        model = pytest.importorskip(library).LGBMClassifier(n_estimators=2, verbose=-1)
    else:
        model = pytest.importorskip(library).XGBClassifier(n_estimators=2, enable_categorical=True)
    text = "the rate,size,y\n" + "5%,1.5,0\n10%,2,1\n,3,1\n" * 30
    model, path, X, y = fitted(tmp_path, model, text, dtype={"the rate": "category"})
    assert_same(model, path, X, y)
    assert np.array_equal(answers(model, read(model, path).X), answers(model, X))


def test_a_calibrated_pipeline_knows_its_categories(tmp_path):
    model = CalibratedClassifierCV(make_pipeline(OneHotEncoder(), forest()), cv=2)
    assert_same(*fitted(tmp_path, model, "x,y\n" + "10%,p\n20%,q\n" * 6))


def test_regression_and_no_labels(tmp_path):
    model, path, X, y = fitted(tmp_path, RandomForestRegressor(2), "y,x\n" + "0.5,1\n2.25,2\n" * 4)
    assert_same(model, path, X, y)
    X.to_csv(path, index=False)
    rows = read(model, path, labelled=False)
    assert rows.y is None and rows.X["x"].tolist() == X["x"].tolist()


def test_labels_are_the_models_classes(tmp_path):
    model, path, X, y = fitted(tmp_path, forest(), "x,y\n" + "1,-1\n2,1\n" * 4)
    path.write_text("x;y\n" + "1;-1,0\n2;+1\n" * 4 + "3;?\n")
    assert_same(model, path, X, y)
    path.write_text("x,y\n1,1\n2,10\n")
    with pytest.raises(UserError, match="holds '10', but the model's classes are -1, 1"):
        read(model, path)


def test_a_new_category_is_noted(tmp_path):
    steps = make_pipeline(OneHotEncoder(handle_unknown="ignore"), forest())
    model, path, _, _ = fitted(tmp_path, steps, "x,y\n" + "a,p\nb,q\n" * 4)
    path.write_text("x,y\na,p\nc,q\n")
    assert "The model never saw 'c' in 'x'." in read(model, path).notes


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_indices_that_a_file_never_uses(tmp_path, zero_based):
    X, y = np.arange(32.0).reshape(8, 4), np.arange(8) % 2
    for name, rows in (("train", X), ("test", X * [0, 1, 1, 0])):
        dump_svmlight_file(rows, y, str(tmp_path / name), zero_based=zero_based)
    files = DataFiles(forest().fit(X, y), Reading())
    assert np.array_equal(files.read(tmp_path / "train").X, X)
    assert np.array_equal(files.read(tmp_path / "test").X, X * [0, 1, 1, 0])


@pytest.mark.parametrize(
    ("header", "row", "label"),
    [
        ("x,y", "{x},{y}", "y"),
        ("y,x", "{y},{x}", "y"),
        ("id,x,y", "{at},{x},{y}", "y"),
        (",y,x", "{at},{y},{x}", "y"),
        ("Target,x,cost", "{y},{x},7{x}", "Target"),
        ("y,x,cost", "{y},{x},7{x}", None),
        ("x,cost,y", "{x},7{x},{y}", None),
        ("x,y,id", "{x},{y},{at}", None),
    ],
)
def test_the_label_is_taken_only_where_no_other_column_could_be_it(tmp_path, header, row, label):
    model, path, X, y = fitted(tmp_path, RandomForestRegressor(2), "x,y\n" + "1,0.5\n2,2.5\n" * 6)
    rows = [row.format(at=at, x=X["x"][at], y=y[at]) for at in range(12)]
    path.write_text("\n".join([header, *rows, ""]))
    if label is None:
        spare = ", ".join(repr(name) for name in header.split(",") if name != "x")
        with pytest.raises(UserError, match=f"--label; the candidates are {spare}"):
            read(model, path)
    else:
        assert read(model, path).label == label
    assert_same(model, path, X, y, label=label or "y")


def test_without_names_only_the_classes_tell_the_label(tmp_path):
    X = np.arange(24.0).reshape(12, 2) / 7
    y = np.arange(12) % 2
    path = tmp_path / "rows.csv"
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y}).to_csv(path, index=False)
    assert_same(forest().fit(X, y), path, X, y)
    with pytest.raises(UserError, match="candidates are 'a', 'b', 'y'"):
        read(RandomForestRegressor(2).fit(X, y), path)
    pd.DataFrame({"y": y, "a": X[:, 0], "b": X[:, 1]}).to_csv(path, index=False)
    with pytest.raises(UserError, match="--label"):
        read(forest().fit(X, y), path)


def test_a_header_in_another_case_is_matched_if_that_is_unambiguous(tmp_path):
    model, path, X, y = fitted(tmp_path, forest(), "net income,Age,y\n" + "1,5,p\n2,3,q\n" * 4)
    path.write_text(" AGE ,Net  Income,y\n" + "5,1,p\n3,2,q\n" * 4)
    assert_same(model, path, X, y)
    path.write_text("AGE,age,net income,y\n" + "5,0,1,p\n3,0,2,q\n" * 4)
    with pytest.raises(UserError, match="needs the columns 'Age'"):
        read(model, path, label="y")


def test_weights_follow_their_rows(tmp_path):
    model, path, _, _ = fitted(tmp_path, forest(), "x,y\n" + "1,p\n2,q\n" * 4)
    path.write_text("x,y,w\n1,p,0.5\n2,,7\n2,q,0\n")
    files = DataFiles(model, Reading(), weight="w")
    assert files.read(path).weights.tolist() == [0.5, 0]
    path.write_text("x,y\n1,p\n2,q\n")
    assert files.read(path).weights is None
    with pytest.raises(UserError, match="--weight: unknown column 'w'"):
        DataFiles(model, Reading(), weight="w").read(path)
    for cell in ("-1", "", "inf"):
        path.write_text(f"x,y,w\n1,p,1\n2,q,{cell}\n")
        with pytest.raises(UserError, match=r"line 3, column 'w' .* a weight is a number from 0"):
            files.read(path)
