"""`shrink`, as a user calls it."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import (
    BaggingClassifier,
    RandomForestClassifier,
)
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from tests.support.forests import KINDS, task
from workflow_lib import shrink
from workflow_lib.core.errors import UserError
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.shrinking.api import shrink_to_budgets
from workflow_lib.trees.damage import check_tree
from workflow_lib.trees.sklearn_forests import subforest

pytestmark = [pytest.mark.sklearn_compat, pytest.mark.filterwarnings("error::UserWarning")]

X, y = task()
FRESH = task(3000, seed=1)


@pytest.fixture(scope="module")
def forest():
    return RandomForestClassifier(60, oob_score=True, random_state=0).fit(X, y)


def error(model, rows=FRESH):
    return 1 - model.score(*rows)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("labels", [("no", "yes"), (11, 3, -1)])
def test_the_result_is_a_sound_model_of_the_same_class(kind, labels):
    train, fresh = task(labels=labels, missing=0.1), task(1000, labels, 0.1, seed=1)
    full = KINDS[kind]().fit(*train)
    before = pickle.dumps(full)
    small = shrink(full, *train, size=4, random_state=0)
    assert pickle.dumps(full) == before
    assert type(small) is type(full) and small.n_estimators == len(small.estimators_) == 4
    assert len(small.estimators_samples_) == 4
    assert list(small.feature_names_in_) == list("pqrst")
    assert set(small.predict(fresh[0])) == set(labels)
    answers = small.predict_proba(fresh[0] * 3)
    assert answers.min() >= 0 and answers.max() <= 1 + 1e-12
    np.testing.assert_allclose(answers.sum(axis=1), 1)
    assert error(small, fresh) < error(subforest(full, range(4)), fresh)
    for member in small.estimators_:
        check_tree(member.tree_, 5)
    assert len(clone(small).fit(*train).estimators_) == 4


def test_five_trees_close_most_of_the_gap(forest):
    small = shrink(forest, X, y, size=5, random_state=0)
    first = np.mean([error(subforest(forest, range(at, at + 5))) for at in range(0, 60, 5)])
    assert first - error(small) > 0.6 * (first - error(forest)) > 0
    assert not small.oob_score and not [name for name in vars(small) if name.endswith("score_")]
    assert not hasattr(small, "oob_decision_function_")


def test_it_loads_where_ensprune_cannot_be_imported(forest, tmp_path):
    small = shrink(forest, X, y, random_state=0)
    (tmp_path / "given").write_bytes(pickle.dumps((small, FRESH[0])))
    script = (
        "import pickle, sys; sys.modules['workflow_lib'] = sys.modules['numba'] = None\n"
        "model, X = pickle.load(open('given', 'rb'))\n"
        "sys.stdout.buffer.write(pickle.dumps((model.predict(X), model.predict_proba(X))))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    labels, answers = pickle.loads(done.stdout)
    assert len(small.estimators_) == 6
    assert np.array_equal(labels, small.predict(FRESH[0]))
    assert np.array_equal(answers, small.predict_proba(FRESH[0]))


def test_only_the_seed_and_the_budget_decide_the_result(forest):
    _, small, none = shrink_to_budgets(forest, X, y, [40_000, 8000, 10], random_state=3)
    same, other = (shrink(forest, X, y, max_bytes=8000, random_state=seed) for seed in (3, 4))
    assert none is None
    assert np.array_equal(same.predict_proba(X), small.predict_proba(X))
    assert not np.array_equal(other.predict_proba(X), small.predict_proba(X))


def test_a_pipeline_stays_a_pipeline_and_shares_nothing():
    full = Pipeline([("scale", StandardScaler()), ("trees", KINDS["random"]())]).fit(X * 50 + 9, y)
    small = shrink(full, X * 50 + 9, y, size=3, random_state=0)
    assert list(small.named_steps) == ["scale", "trees"] and small[0] is not full[0]
    assert (len(small[-1].estimators_), len(full[-1].estimators_)) == (3, 12)
    assert error(small, (FRESH[0] * 50 + 9, FRESH[1])) < 0.2


def test_a_step_that_cannot_be_pickled_matters_only_for_bytes():
    steps = [("own", FunctionTransformer(lambda rows: 2 * rows)), ("trees", KINDS["random"]())]
    full = Pipeline(steps).fit(X, y)
    assert len(shrink(full, X, y, size=1)[-1].estimators_) == 1
    with pytest.raises(UserError, match="cannot be stored as pickle"):
        shrink(full, X, y, max_bytes=9000)


def test_sparse_rows_serve_as_well_as_dense_ones():
    rows, fresh = (table.where(table > 0, 0).to_numpy() for table in (X, FRESH[0]))
    full = KINDS["random"]().fit(rows, y)
    first, second = (shrink(full, r, y, 3, random_state=0) for r in (rows, sparse.csc_array(rows)))
    assert np.mean(first.predict(fresh) == second.predict(fresh)) > 0.92


@pytest.mark.parametrize("label", [0, 1])
def test_missing_values_keep_their_way(label):
    column = np.array([*[np.nan] * 8, *range(12)])[:, None]
    labels = [label] * 8 + [0] * 6 + [1] * 6
    small = shrink(KINDS["random"]().fit(column, labels), column, labels, 2, random_state=0)
    assert small.predict([[np.nan], [0], [11]]).tolist() == [label, 0, 1]


def test_without_a_refit_the_trees_are_the_original_ones(forest):
    small = shrink(forest, X, y, 5, refit=False, random_state=0)
    originals = {tree.random_state: tree for tree in forest.estimators_}
    assert len({tree.random_state for tree in small.estimators_}) == 5
    for tree in small.estimators_:
        assert np.array_equal(tree.tree_.value, originals[tree.random_state].tree_.value)
    assert np.array_equal(shrink(forest, X, y, 60).predict_proba(X), forest.predict_proba(X))


def test_monotonic_constraints_still_hold():
    full = RandomForestClassifier(12, monotonic_cst=[1, 0, 0, 0, 0], random_state=0).fit(X, y)
    small = shrink(full, X, y, 3, random_state=0)
    answers = [small.predict_proba(X.assign(p=p))[:, 1] for p in np.linspace(-2, 2, 15)]
    assert np.diff(answers, axis=0).min() >= 0


def test_class_weights_are_not_undone():
    rare = np.where(X["p"] + X["q"] + np.random.default_rng(1).normal(size=200) > 2, "yes", "no")
    full = RandomForestClassifier(30, min_samples_leaf=15, class_weight="balanced", random_state=0)
    small = shrink(full.fit(X, rare), X, rare, 5, random_state=0)
    ours, theirs = (model.predict_proba(FRESH[0])[:, 1].mean() for model in (small, full))
    assert ours == pytest.approx(theirs, abs=0.015) and theirs > np.mean(rare == "yes") + 0.1


@pytest.mark.parametrize(
    ("rows", "labels"),
    [([[0.0], [1]], [0, 1]), ([[1.0]] * 6, [0, 1] * 3), ([[0.0], [1], [2]], [7] * 3)],
    ids=["two rows", "no split", "one class"],
)
def test_degenerate_forests(rows, labels):
    small = shrink(KINDS["random"]().fit(rows, labels), rows, labels, 2, random_state=0)
    np.testing.assert_allclose(small.predict_proba(rows).sum(axis=1), 1)


def test_a_byte_budget_is_filled_but_not_passed(forest):
    for most in (2500, 30_000):
        assert (
            0.9 * most < pickled_bytes(shrink(forest, X, y, max_bytes=most, random_state=0)) <= most
        )
    with pytest.raises(UserError, match="one tree with one split, takes") as refusal:
        shrink(forest, X, y, max_bytes=100)
    least = int(str(refusal.value).split()[-5].replace(",", ""))
    assert shrink(forest, X, y, max_bytes=least).estimators_[0].get_n_leaves() == 2


def test_whole_trees_fill_a_byte_budget(forest):
    asked = {"refit": False, "random_state": 0}
    small = shrink(forest, X, y, max_bytes=30_000, **asked)
    one_more = shrink(forest, X, y, small.n_estimators + 1, **asked)
    assert pickled_bytes(small) <= 30_000 < pickled_bytes(one_more)
    least = pickled_bytes(shrink(forest, X, y, 1, **asked))
    with pytest.raises(UserError, match=f"of one tree, takes {least:,} bytes"):
        shrink(forest, X, y, max_bytes=100, **asked)


def test_a_tolerance_on_held_out_rows(forest):
    small = shrink(forest, X, y, tolerance=0.005, validation=FRESH, random_state=0)
    assert error(small) <= error(forest) + 0.005
    assert pickled_bytes(small) < pickled_bytes(forest) / 10
    with pytest.raises(UserError, match="validation rows equal rows that were fitted on"):
        shrink(forest, X, y, tolerance=0.01, validation=(X, y))


@pytest.mark.parametrize("regrow", [True, False])
@pytest.mark.usefixtures("few_rows")
def test_a_tolerance_without_validation_rows(forest, regrow):
    loose = shrink(forest, X, y, tolerance=0.2, regrow=regrow, random_state=0)
    # 200 rows judge roughly, so one result says little.
    tight = [shrink(forest, X, y, tolerance=0.01, regrow=regrow, random_state=s) for s in range(3)]
    assert (
        pickled_bytes(loose) < np.median([*map(pickled_bytes, tight)]) < pickled_bytes(forest) / 2
    )
    assert np.mean([*map(error, tight)]) <= error(forest) + 0.02


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"size": 61}, "from 1 to 60"),
        ({"size": 0}, "from 1 to 60"),
        ({"size": 2.5}, "whole number"),
        ({"size": True}, "whole number"),
        ({"size": 3, "tolerance": 0.1}, "size and tolerance"),
        ({"tolerance": float("nan")}, "from 0 to below 1"),
        ({"max_bytes": "1MB"}, "positive number of bytes"),
        ({"validation": FRESH}, "only to judge a tolerance"),
        ({"X": X[list("qprst")]}, "another order"),
        ({"sample_weight": np.ones(3)}, "sample_weight has the shape"),
        ({"sample_weight": -np.ones(200)}, "finite numbers from 0"),
        ({"sample_weight": np.zeros(200)}, "fewer than two rows"),
        ({"into": "lightgmb"}, "Did you mean 'lightgbm'"),
        ({"into": "lightgbm", "refit": False}, "must be grown anew"),
        ({"format": "pdf"}, "unknown format"),
        ({"y": y[:-1]}, "199 labels"),
        ({"y": np.where(y == "no", "nay", y)}, "nay"),
    ],
)
def test_mistakes_are_named(forest, asked, message):
    with pytest.raises(UserError, match=message):
        shrink(forest, **{"X": X, "y": y, **asked})


def test_rows_that_the_forest_cannot_explain_draw_a_warning(forest):
    with pytest.warns(UserWarning, match="no better than chance"):
        shrink(forest, X, np.roll(y, 1), 2)


def test_sample_weights_are_not_shipped():
    full = RandomForestClassifier(4, max_depth=2, random_state=0)
    full.fit(*FRESH, sample_weight=np.linspace(1, 2, 3000))
    assert pickled_bytes(shrink(full, *FRESH, 2)) < 4000


def test_other_models_are_refused():
    with pytest.raises(UserError, match="StandardScaler cannot be shrunk"):
        shrink(StandardScaler().fit(X), X, y)
    with pytest.raises(UserError, match="KNeighborsClassifier"):
        shrink(BaggingClassifier(KNeighborsClassifier(), 2).fit(X, y), X, y, refit=False)
    with pytest.raises(UserError, match="several outputs"):
        shrink(RandomForestClassifier(2).fit(X, np.c_[y, y]), X, y)
    with pytest.raises(NotFittedError):
        shrink(RandomForestClassifier(), X, y)
