"""Writing model files, and reading them as the command does."""

import codecs
import gzip
import json
import lzma
import re

import joblib
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestRegressor, StackingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.support.boosted import KINDS, made, native, table
from workflow_lib import export
from workflow_lib.core.errors import UserError
from workflow_lib.model_files.loading import load_model
from workflow_lib.trees import models

X, Y = table(0, 3, plain=True)


@pytest.mark.parametrize("ending", [".joblib.gz", ".pkl.xz", ".JOBLIB.BZ2", ".z"])
def test_compressed_joblib_is_smaller_and_loads_with_joblib_alone(tmp_path, ending):
    model = RandomForestRegressor(3, random_state=0).fit(X, Y)
    plain, packed = (export(model, str(tmp_path / f"m{end}"), X) for end in (".joblib", ending))
    assert packed.stat().st_size < plain.stat().st_size / 2
    for again in joblib.load(packed), load_model(packed, allow_pickle=True):
        assert again.predict(X).tolist() == model.predict(X).tolist()
    with pytest.raises(UserError, match="--allow-pickle"):
        load_model(packed)


@pytest.mark.sklearn_compat
@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("library", KINDS)
def test_a_skops_file_of_any_library_needs_no_trust(tmp_path, library, n_classes):
    model = made(library, n_classes).fit(X, Y)
    again = load_model(export(model, tmp_path / "m.skops", X))
    np.testing.assert_array_equal(native(again, X), native(model, X))


@pytest.mark.parametrize(
    ("library", "ending", "kind"),
    [
        ("lightgbm", ".txt", lightgbm.Booster),
        ("xgboost", ".json", xgboost.XGBClassifier),
        ("xgboost", ".ubj", xgboost.XGBClassifier),
    ],
)
def test_a_library_s_own_file_keeps_the_categories(tmp_path, library, ending, kind):
    rows, y = table(0, 3)
    model = made(library, 3).fit(rows, y)
    again = load_model(export(model, tmp_path / f"m{ending}", rows).rename(tmp_path / "any.bin"))
    rows["town"] = rows["town"].cat.reorder_categories(rows["town"].cat.categories[::-1])
    assert type(again) is kind
    np.testing.assert_array_equal(native(again, rows), native(model, rows))


@pytest.mark.parametrize(("library", "name"), [("lightgbm", "m.txt"), ("xgboost", "m.json")])
def test_a_file_from_windows_reads_alike_and_a_cut_one_is_refused(tmp_path, library, name):
    model = made(library, 3).fit(X, Y)
    path = export(model, tmp_path / name, X)
    content = path.read_bytes()
    path.write_bytes(codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n") + b"\r\n")
    np.testing.assert_array_equal(native(load_model(path), X), native(model, X))
    for end in (len(content) // 2, len(content) - 200):
        path.write_bytes(content[:end])
        with pytest.raises(UserError, match=r"cut short|no model could be read"):
            load_model(path)


def test_indices_that_point_outside_a_boosted_model_are_refused(tmp_path):
    path = export(made("lightgbm", 3).fit(X, Y), tmp_path / "m.txt", X)
    path.write_text(re.sub(r"left_child=-?\d+", "left_child=0", path.read_text(), count=1))
    with pytest.raises(UserError, match="do not form a tree"):
        load_model(path)
    path = export(made("xgboost", 3).fit(X, Y), tmp_path / "m.json", X)
    document = json.loads(path.read_text())
    document["learner"]["gradient_booster"]["model"]["trees"][0]["split_indices"][0] = 99
    path.write_text(json.dumps(document))
    with pytest.raises(UserError, match=r"does not have|no model could be read"):
        load_model(path)
    model = made("histogram", 3).fit(X, Y)
    model._predictors[0][0].nodes["feature_idx"][0] = -1
    joblib.dump(model, path)
    with pytest.raises(UserError, match="a column that the model does not have"):
        load_model(path, allow_pickle=True)


@pytest.mark.parametrize(
    ("model", "name", "cause"),
    [
        (made("lightgbm", 3), "m.json", "cannot be written as XGBoost"),
        (made("xgboost", 3, missing=0), "m.ubj", "does not record missing"),
        (make_pipeline(StandardScaler(), made("lightgbm", 3)), "m.txt", "a pipeline's steps"),
        (made("gradient", 3), "m.onnx.gz", "the name sets the format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_export_leaves_the_old_file(tmp_path, model, name, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(UserError, match=cause):
        export(model.fit(X, Y), tmp_path / name, X)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: CalibratedClassifierCV(model, cv=2),
        lambda model: CalibratedClassifierCV(model, cv=2, method="isotonic", ensemble=False),
        lambda model: FixedThresholdClassifier(model, threshold=0.8),
    ],
)
def test_a_calibrated_or_thresholded_model_is_cut_and_stored_whole(tmp_path, wrap):
    model = wrap(make_pipeline(StandardScaler(), made("histogram", 2))).fit(X, Y > 0)
    small = models.first_rounds(model, 2)
    assert (models.count_rounds(small), models.count_rounds(model)) == (2, 8)
    assert abs(models.rows_of(small, X).mean()) < 0.1
    again = load_model(export(small, tmp_path / "m.skops", X))
    assert type(again) is type(model) and again.predict(X).tolist() == small.predict(X).tolist()
    with pytest.raises(UserError, match=f"{type(model).__name__} cannot be written as onnx"):
        export(small, tmp_path / "m.onnx", X)


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
@pytest.mark.parametrize(
    ("library", "name"), [("lightgbm", "m.txt"), ("xgboost", "m.ubj"), ("gradient", "m.skops")]
)
def test_a_compressed_model_file_needs_no_pickle(tmp_path, library, name, pack):
    model = made(library, 3).fit(X, Y)
    path = export(model, tmp_path / name, X)
    path.write_bytes(pack(path.read_bytes()))
    np.testing.assert_array_equal(native(load_model(path), X), native(model, X))


def test_a_dump_of_the_trees_is_named(tmp_path):
    booster = made("xgboost", 3).fit(X, Y).get_booster()
    for kind in ("text", "json"):
        booster.dump_model(tmp_path / f"dumped.{kind}", dump_format=kind)
        (tmp_path / f"joined.{kind}").write_text("\n".join(booster.get_dump(dump_format=kind)))
    dump = made("lightgbm", 3).fit(X, Y).booster_.dump_model()
    (tmp_path / "lightgbm.json").write_text(json.dumps(dump, indent=2))
    for path in tmp_path.iterdir():
        with pytest.raises(UserError, match=r"dump.* save_model"):
            load_model(path, allow_pickle=True)


@pytest.mark.parametrize("kind", ["CatBoostClassifier", "CatBoostRegressor"])
def test_a_catboost_file_loads_as_its_own_class(tmp_path, kind):
    settings = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    model = getattr(pytest.importorskip("catboost"), kind)(3, **settings).fit(X, Y)
    model.save_model(tmp_path / "m.cbm")
    again = load_model(tmp_path / "m.cbm")
    assert type(again) is type(model)
    np.testing.assert_array_equal(native(again, X), native(model, X))


def test_anything_that_predicts_is_stored_and_loaded(tmp_path):
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, Y)
    again = load_model(export(model, tmp_path / "m.skops", X))
    np.testing.assert_array_equal(native(again, X), native(model, X))
    with pytest.raises(UserError, match="only trees can be written as C"):
        export(model, tmp_path / "m.h", X)


def test_a_stack_needs_no_trust_and_a_table_is_named_as_one(tmp_path):
    model = StackingRegressor([("ridge", Ridge())], cv=2).fit(X, Y)
    again = load_model(export(model, tmp_path / "m.skops", X))
    np.testing.assert_array_equal(again.predict(X), model.predict(X))
    X.to_csv(tmp_path / "rows.csv")
    with pytest.raises(UserError, match="looks like a table"):
        load_model(tmp_path / "rows.csv", allow_pickle=True)
