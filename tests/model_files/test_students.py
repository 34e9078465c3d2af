"""Students whose encoding steps take a table of texts, categories, dates and gaps."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

from tests.support.c_programs import run_header
from workflow_lib import export
from workflow_lib.trees.models import read, rows_of, write
from workflow_lib.trees.students import blank_model

START = pd.Timestamp("2020-01-01")


def awkward_table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "amount": rng.normal(size=300).astype(np.float32),
            "town": rng.choice(["Köln", "Oslo", "Rome"], 300),
            "day": START + pd.to_timedelta(128 * rng.integers(10**5, size=300), unit="s"),
            "size": pd.Categorical(rng.choice([10, 20, 30], 300)),
            "count": pd.array(rng.integers(5, size=300), dtype="Int64"),
            "flag": rng.random(300) < 0.5,
        }
    )
    gaps = rng.random(X.shape) < [0.1, 0.1, 0.1, 0.1, 0.1, 0]
    return X.mask(gaps).astype({"flag": bool})


def student(family, X):
    """With the trees of a forest that has learnt noise, so that every column is tested."""
    blank = blank_model(family, X, None)
    noise = np.random.default_rng(0).normal(size=len(X))
    rows = np.nan_to_num(rows_of(blank, X), nan=-1)
    form = read(blank)
    numeric = np.flatnonzero(form.n_categories == 0)
    forest = RandomForestRegressor(3, random_state=0).fit(rows[:, numeric], noise)
    trees = [replace(t, column=numeric[t.column].astype(np.uint32)) for t in read(forest).trees]
    return write(blank, replace(form, trees=trees))


@pytest.mark.parametrize("family", ["random_forest", "gradient_boosting", "lightgbm"])
def test_a_student_s_steps_reach_c_and_onnx(tmp_path, family):
    X = awkward_table()
    model = student(family, X)
    passed = X.assign(day=(X["day"] - pd.Timestamp(0)).dt.total_seconds())
    passed["count"] = passed["count"].astype(float)
    given = run_header(export(model, tmp_path / "m.h", X), passed)[0]
    np.testing.assert_allclose(given, model.predict(X), atol=1e-6)

    session = onnxruntime.InferenceSession(export(model, tmp_path / "m.onnx", X))
    feed = {name: passed[[name]].astype(float).to_numpy() for name in X.columns.drop("town")}
    feed["town"] = X[["town"]].fillna("").to_numpy(object)
    np.testing.assert_allclose(session.run(None, feed)[0], model.predict(X), atol=1e-6)
