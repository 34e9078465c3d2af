"""The fit for C: its budget, its tight tables, and the guarantees that it keeps."""

import re

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.support.boosted import made, native, table
from tests.support.c_programs import object_bytes, run_header
from workflow_lib import export, shrink
from workflow_lib.core.errors import UserError
from workflow_lib.model_files.c.packing import packed_model
from workflow_lib.shrinking.fit.compact_leaves import nearest_votes
from workflow_lib.shrinking.fit.compact_thresholds import between_float32s
from workflow_lib.trees.models import read


def rows_for(seed, n_classes, plain):
    X, y = table(seed, n_classes, plain)
    return X.drop(columns="time"), y


@pytest.mark.parametrize(
    ("model", "n_classes", "plain"),
    [
        (RandomForestClassifier(20, random_state=0), 2, True),
        (RandomForestClassifier(20, random_state=0), 6, True),
        (ExtraTreesRegressor(20, random_state=0), 0, True),
        (made("gradient", 2, n_estimators=60), 2, True),
        (made("histogram", 0, loss="poisson", max_iter=20), 0, False),
        (made("lightgbm", 3, n_estimators=20), 3, False),
        (made("xgboost", 3, n_estimators=20), 3, False),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_student_fills_its_flash_and_is_what_ships(tmp_path, model, n_classes, plain):
    X, y = rows_for(0, n_classes, plain)
    small = shrink(model.fit(X, y), X, y, max_bytes=2048, format="c", random_state=0)
    header = export(small, tmp_path / "m.h", X)
    assert 0.9 * 2048 <= max(object_bytes(header)) <= 2048
    assert packed_model(small, X)[0].leaves.whole
    assert sum(len(tree.values) for tree in read(small).trees) > 2048 / (5 if plain else 10)
    rows = rows_for(1, n_classes, plain)[0]
    given, shares = run_header(header, rows)
    np.testing.assert_allclose(given, small.predict(rows), rtol=1e-5, atol=1e-6)
    if n_classes:
        np.testing.assert_allclose(shares, small.predict_proba(rows), rtol=0, atol=1e-5)
    full = native(model, rows)
    assert np.square(native(small, rows) - full).sum() < 0.5 * np.square(full - full.mean(0)).sum()


def test_a_teacher_without_trees_gives_a_header_too(tmp_path):
    X, y = rows_for(0, 2, plain=True)
    teacher = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    small = shrink(teacher, X, y, max_bytes=1500, format="c", random_state=0)
    given = run_header(export(small, tmp_path / "m.h", X), X)[0]
    assert np.mean(given == teacher.predict(X)) > 0.97


def test_monotonic_constraints_and_the_range_survive_the_rounding():
    X, y = rows_for(0, 0, plain=True)
    forest = ExtraTreesRegressor(20, monotonic_cst=[1, 0, 0], random_state=0)
    small = shrink(forest.fit(X, (y - 1).clip(0)), X, max_bytes=1500, format="c", random_state=0)
    answers = np.array([small.predict(X.assign(**{"a b": at})) for at in np.linspace(-4, 4, 17)])
    assert (np.diff(answers, axis=0) >= 0).all() and answers.min() >= 0 < np.ptp(answers[:, 0])


def test_too_small_a_budget_is_told_the_smallest(tmp_path):
    X, y = rows_for(0, 3, plain=True)
    model = made("lightgbm", 3).fit(X, y)
    with pytest.raises(UserError, match="no model fits in 100 bytes") as caught:
        shrink(model, X, max_bytes=100, format="c", random_state=0)
    least = int(re.search(r"takes (\d+) bytes", str(caught.value))[1])
    small = shrink(model, X, max_bytes=least, format="c", random_state=0)
    assert max(object_bytes(export(small, tmp_path / "m.h", X))) <= least


@pytest.mark.parametrize("n_classes", [3, 7, 26, 100])
def test_votes_are_probabilities_whose_sums_do_not_depend_on_their_order(n_classes):
    wanted = np.random.default_rng(0).dirichlet(np.full(n_classes, 1 / n_classes), 200)
    leaves = nearest_votes(wanted)
    assert leaves.min() >= 0 and np.abs(leaves.sum(axis=1) - 1).max() < 1e-10
    assert ((leaves > leaves.min(axis=1, keepdims=True)).sum(axis=1) <= 1).all()
    assert leaves.cumsum(axis=0)[-1].tolist() == leaves[::-1].cumsum(axis=0)[-1].tolist()
    assert np.abs(leaves.max(axis=1) - wanted.max(axis=1)).max() < 0.08


def test_a_threshold_parts_values_as_it_parts_their_float32():
    rng = np.random.default_rng(0)
    for threshold in between_float32s(np.array([0.1, -0.3, 16777217.0, 1.7e9, 1.7e9 + 128, 0.0])):
        values = np.append(threshold * (1 + 1e-7 * rng.normal(size=500)), threshold)
        rounded = values.astype(np.float32).astype(float)
        assert ((values > threshold) == (rounded > threshold)).all()
