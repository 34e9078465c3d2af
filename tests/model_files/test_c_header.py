"""C headers, compiled with gcc and compared with Python."""

import ast
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from tests.support.boosted import made, table
from tests.support.c_programs import SANITIZED, STRICT, call, object_bytes, run_header
from workflow_lib import export
from workflow_lib.core.errors import UserError
from workflow_lib.model_files.c import packing
from workflow_lib.model_files.formats import format_named
from workflow_lib.trees.models import read, write

C = format_named("c")
NUMBERS = ["a b", "gaps", "zeros"]


def forest(kind, n_classes, **settings):
    name = kind + ("Classifier" if n_classes else "Regressor")
    return getattr(ensemble, name)(n_estimators=4, random_state=0, **settings)


def rows_for(seed, n_classes, columns):
    """The columns "numbers", "plain" without gaps, "frame" with categories, or "codes"."""
    X, y = table(seed, n_classes, plain=columns == "plain")
    X = X.drop(columns="time").astype(dict.fromkeys(NUMBERS, np.float32))
    if columns == "codes":
        spread = 1000 if seed % 2 else 1
        X["town"] = X["town"].cat.codes.where(X["town"].notna()).astype(np.float32) * spread
        X["size"] = X["size"].astype(np.float32)
    return X[NUMBERS] if columns == "numbers" else X, y


def hard_rows(model, X, rng, edges, gaps=True, infinite=False, unseen=True):
    """Rows of X with cells on and beside the `edges`, and with all that the model takes."""
    rows = X.iloc[rng.integers(len(X), size=3000)].reset_index(drop=True)
    odd = [0.0, -0.0, 1e-40, -1e-40, 1.0, *[np.nan] * 3 * gaps, *[np.inf, -np.inf] * infinite]
    for name, cells in rows.items():
        hit = rng.random(len(rows)) < 0.4
        if name in NUMBERS:
            near = np.float32(rng.choice([*edges[name], 0], len(rows)))
            near = np.nextafter(near, near + np.float32(rng.integers(-1, 2, len(rows))))
            new = np.where(rng.random(len(rows)) < 0.3, rng.choice(odd, len(rows)), near)
            rows[name] = np.where(hit, new, cells).astype(np.float32)
        elif not isinstance(cells.dtype, pd.CategoricalDtype):
            strange = ["elsewhere"] if cells.dtype == object else [-1, 2.5, 77, 3e9]
            options = pd.Series([*strange * unseen, np.nan], dtype=cells.dtype)
            rows[name] = cells.mask(hit, rng.choice(options, len(rows)))
        elif unseen:
            other = "elsewhere" if name == "town" else 15
            rows[name] = cells.cat.add_categories([other]).mask(hit, other)
    return rows


def edges_of(model, X):
    trees = read(model).trees
    column = np.concatenate([tree.column for tree in trees])
    edge = np.concatenate([tree.threshold for tree in trees])
    return {name: edge[(column == i) & (np.abs(edge) < 1e30)] for i, name in enumerate(X.columns)}


def assert_alike(model, path, X, rows, flags=()):
    given, shares = run_header(export(model, path, X), rows, flags)
    if hasattr(model, "classes_"):
        assert model.classes_[given.astype(int)].tolist() == model.predict(rows).tolist()
        np.testing.assert_allclose(shares, model.predict_proba(rows), rtol=0, atol=1e-5)
    else:
        np.testing.assert_allclose(given, model.predict(rows), rtol=1e-5, atol=1e-5)
    promised, sizes = C.size(model, X), object_bytes(path)
    assert max(sizes) <= promised <= max(sizes) + 350
    return path.read_text(encoding="utf-8")


def on_a_grid(model):
    """Leaves of a few levels, so that sums often tie."""
    form = read(model)
    if form.averaged and form.classes is not None:
        values = [np.round(8 * tree.values.cumsum(axis=1)) / 8 for tree in form.trees]
        values = [np.diff(own, axis=1, prepend=0) for own in values]
    else:
        values = [np.round(16 * tree.values) / 16 for tree in form.trees]
        fractions = (1 + np.arange(len(form.base))) / (1 + len(form.base)) / 16
        form = replace(form, base=form.base if form.averaged else -fractions)
    trees = [replace(tree, values=own) for tree, own in zip(form.trees, values, strict=True)]
    return write(model, replace(form, trees=trees))


FAMILIES = {
    "random": ("numbers", lambda k: forest("RandomForest", k), {}),
    "extra": ("numbers", lambda k: forest("ExtraTrees", k, min_samples_leaf=5), {}),
    "bagged": ("plain", lambda k: forest("Bagging", k, max_features=2), {"gaps": False}),
    "gradient": ("plain", lambda k: made("gradient", k), {"gaps": False}),
    "histogram": ("frame", lambda k: made("histogram", k), {"infinite": True}),
    "lightgbm": ("frame", lambda k: made("lightgbm", k), {"infinite": True}),
    "xgboost": ("frame", lambda k: made("xgboost", k), {"unseen": False}),
}


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_answers_as_in_python_under_the_sanitizers(tmp_path, family, n_classes):
    columns, make, takes = FAMILIES[family]
    X, y = rows_for(n_classes, n_classes, columns)
    model = make(n_classes).fit(X, y)
    rows = hard_rows(model, X, np.random.default_rng(n_classes), edges_of(model, X), **takes)
    assert_alike(model, tmp_path / "wide.h", X, rows, SANITIZED)
    header = assert_alike(on_a_grid(model), tmp_path / "tight.h", X, rows, SANITIZED)
    assert "int32_t *sums" in header


@pytest.mark.parametrize(
    ("model", "n_classes", "columns"),
    [
        (made("lightgbm", 2, zero_as_missing=True), 2, "numbers"),
        (made("xgboost", 3, missing=1.0), 3, "numbers"),
        (made("lightgbm", 0, objective="tweedie"), 0, "frame"),
        (made("xgboost", 0, objective="reg:gamma"), 0, "numbers"),
        (made("xgboost", 3, num_parallel_tree=2, subsample=0.5), 3, "numbers"),
        (made("histogram", 2, categorical_features=["town", "size"]), 2, "codes"),
        (made("histogram", 3, categorical_features=["town", "size"]), 3, "codes"),
        (made("lightgbm", 2, min_child_samples=1000), 2, "numbers"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_settings_answer_as_in_python(tmp_path, model, n_classes, columns):
    X, y = rows_for(n_classes, n_classes, columns)
    rows = hard_rows(model.fit(X, y), X, np.random.default_rng(0), edges_of(model, X))
    assert_alike(model, tmp_path / "m.h", X, rows, SANITIZED)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", [0, 1])
def test_codes_that_lightgbm_was_given_are_passed_as_they_are(tmp_path, seed):
    X, y = rows_for(seed, 2, "codes")
    model = made("lightgbm", 2).fit(X, y, categorical_feature=["town", "size"])
    rows = hard_rows(model, X, np.random.default_rng(0), edges_of(model, X))
    rows.loc[:500, "town"] += np.float32(np.random.default_rng(0).uniform(-0.9, 0.9, 501))
    assert_alike(model, tmp_path / "m.h", X, rows, SANITIZED)


def steps(encoder, *numeric, **settings):
    numbers = make_pipeline(*numeric) if numeric else "passthrough"
    return make_column_transformer((encoder, ["town", "size"]), (numbers, NUMBERS), **settings)


@pytest.mark.filterwarnings("ignore:Found unknown")
@pytest.mark.parametrize(
    "parts",
    [
        (
            steps(
                preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
                SimpleImputer(add_indicator=True),
                preprocessing.StandardScaler(),
            ),
            VarianceThreshold(),
            forest("RandomForest", 2),
        ),
        (
            steps(
                preprocessing.OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=14),
                SimpleImputer(strategy="median"),
                preprocessing.RobustScaler(),
                sparse_threshold=1,
            ),
            made("xgboost", 2),
        ),
        (steps(preprocessing.TargetEncoder()), preprocessing.MinMaxScaler(), made("lightgbm", 2)),
    ],
    ids=["ordinal", "sparse one-hot", "target"],
)
def test_a_pipeline_s_steps_fold_into_the_trees(tmp_path, parts):
    X, y = rows_for(0, 2, "frame")
    X = X.astype({"town": object, "size": float})
    model = make_pipeline(*parts).fit(X, y)
    thresholds = packing.packed_model(model, X)[0].questions.thresholds
    edges = {
        name: thresholds.threshold[(thresholds.column == i) & (np.abs(thresholds.threshold) < 99)]
        for i, name in enumerate(X.columns)
    }
    assert_alike(model, tmp_path / "m.h", X, hard_rows(model, X, np.random.default_rng(0), edges))


def test_a_step_without_a_c_form_is_refused_by_name():
    X, y = rows_for(0, 2, "plain")
    with pytest.raises(UserError, match="step PCA has no C form"):
        C.check_can_hold(make_pipeline(PCA(2), forest("RandomForest", 2)).fit(X, y), X)


@pytest.mark.parametrize("library", ["gradient", "histogram", "lightgbm"])
def test_a_score_of_zero_goes_as_in_the_library(tmp_path, library):
    X, y = np.repeat(np.float32([[0], [1]]), 50, axis=0), np.arange(100) % 2
    model = made(library, 2).fit(X, y)
    assert (model.predict_proba(X) == 0.5).all()
    assert_alike(model, tmp_path / "m.h", X, X)


def test_an_absent_cell_is_passed_as_missing_to_xgboost(tmp_path):
    X, y = rows_for(0, 2, "plain")
    model = made("xgboost", 2).fit(stored := sparse.csr_matrix(X), y)
    given = run_header(export(model, tmp_path / "m.h", stored), X.mask(X == 0))[1]
    np.testing.assert_allclose(given, model.predict_proba(stored), atol=1e-5)


def test_users_names_stay_text_and_two_models_share_a_program(tmp_path):
    names = ["*/ int x; /*", "a\n#error b", "ends in \\", "??/", "größe\u202e", "{{ name }}"]
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 6)).astype(np.float32), columns=names)
    X[names[0]] = pd.Categorical(rng.choice(names, 60))
    model = made("histogram", 6).fit(X, names * 10)
    header = export(model, tmp_path / "2nd model.h", X).read_text(encoding="utf-8")
    assert list(map(ast.literal_eval, re.findall(r"^//   x\[\d]  (.*)", header, re.M))) == names
    export(model, tmp_path / "int.h", X)
    includes = "".join(f'#include "{stem}.h"\n' for stem in ("int", "2nd model", "int"))
    (tmp_path / "unused.c").write_text(includes)
    body = "float x[6] = {0}; return int_predict(x) != model_2nd_model_predict(x);"
    (tmp_path / "main.c").write_text(f"{includes}int main(void) {{ {body} }}\n")
    for compiler in (["gcc", "-std=c99"], ["g++", "-x", "c++"]):
        call(*compiler, *STRICT, "main.c", "unused.c", cwd=tmp_path)
        call(tmp_path / "a.out")


def test_the_check_catches_tables_that_misroute_values_the_rows_lack(tmp_path, monkeypatch):
    X, y = rows_for(0, 2, "plain")
    right = packing._question_tables

    def one_float_too_high(questions):
        tables = right(questions)
        return tables | {"thresholds": np.nextafter(tables["thresholds"], np.float32("inf"))}

    monkeypatch.setattr(packing, "_question_tables", one_float_too_high)
    with pytest.raises(UserError, match="as C, the model answers differently"):
        export(made("gradient", 2).fit(X, y), tmp_path / "m.h", X)
    assert not any(tmp_path.iterdir())


def test_the_user_is_told_if_float32_cannot_keep_the_rows_apart(tmp_path):
    X, y = table(0, 2, plain=True)
    with pytest.warns(UserWarning, match="rounding X to that changes"):
        export(made("lightgbm", 2).fit(X, y), tmp_path / "m.h", X)
