"""Models whose files or settings mislead a reader, and the check on entry that catches the rest."""

import json
import pickle
import tracemalloc
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.support.boosted import made, native, table
from workflow_lib import EarlyStoppingClassifier, prune, shrink
from workflow_lib.core.errors import UserError
from workflow_lib.trees import models
from workflow_lib.trees.libraries import lightgbm as our_lightgbm
from workflow_lib.trees.libraries import xgboost as our_xgboost
from workflow_lib.trees.library import Unreadable
from workflow_lib.trees.routing import route

pytestmark = pytest.mark.sklearn_compat

RNG = np.random.default_rng(0)
NUMBERS = RNG.normal(size=(600, 2)).round(1)
Y = NUMBERS[:, 0] + NUMBERS[:, 0] * NUMBERS[:, 1]


def trained(X, y, rounds=3, after=None, coded="auto", **settings):
    rows = lightgbm.Dataset(X, y, categorical_feature=coded)
    settings = {"verbose": -1, "learning_rate": 0.5, "min_data_per_group": 5, **settings}
    return lightgbm.train(settings, rows, rounds, init_model=after)


def assert_kept(model, X):
    """Reading and writing change no answer."""
    again = pickle.loads(pickle.dumps(models.write(model, models.read_checked(model, X))))
    assert native(again, X) == pytest.approx(native(model, X), abs=1e-5)
    return again


def with_codes(codes):
    positions = RNG.integers(len(codes), size=600)
    return np.column_stack([NUMBERS[:, 0], np.array(codes)[positions]]), 4.0 * (positions % 2)


def test_the_trees_of_a_first_stage_are_believed_and_not_the_header():
    with pytest.raises(Unreadable, match="linear_tree"):
        models.read(trained(NUMBERS, Y, after=trained(NUMBERS, Y, linear_tree=True)))
    first = trained(NUMBERS, Y, zero_as_missing=True)
    staged = trained(NUMBERS, Y, after=first)
    assert models.library_of(staged).missing == 0
    assert_kept(staged, NUMBERS)
    gaps = np.where(NUMBERS > 1, np.nan, NUMBERS)
    with pytest.raises(Unreadable, match="with and without zero_as_missing"):
        models.read(trained(gaps, Y, after=first))


def test_a_last_stage_may_lack_categories_but_not_change_their_kind():
    X, y = with_codes(range(40))
    first = trained(X, y, coded=[1])
    few = X[:, 1] < 5
    assert_kept(trained(X[few], y[few], after=first, coded=[1]), X)
    with pytest.raises(Unreadable, match="column 1 is categorical"):
        models.read(trained(X, y + X[:, 1], after=first))


@pytest.mark.parametrize(
    "settings", [{"monotone_constraints": [1, 1]}, {"interaction_constraints": [[0], [1]]}]
)
def test_a_constraint_of_only_the_last_stage_is_not_forced_on_the_first(settings):
    kept = models.read_checked(trained(NUMBERS, Y, **settings), NUMBERS)
    assert kept.monotonic.all() or kept.interactions
    staged = trained(NUMBERS, Y, after=trained(NUMBERS, Y), **settings)
    broken = models.read_checked(staged, NUMBERS)
    assert not broken.monotonic.any() and broken.interactions is None


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("codes", [[0, 2, 4, 6], [3, 4, 9, 70]], ids=str)
def test_lightgbm_sends_unlisted_codes_with_the_missing_values(codes, container):
    X, y = with_codes(codes)
    model = trained(X, y, rounds=10, coded=[1])
    small = shrink(model, container(X), size=3, random_state=0)
    unlisted = np.array([[0, 1], [0, 5], [0, 100], [0, -1], [0, np.nan]])
    assert np.ptp(small.predict(unlisted)) == 0
    assert small.predict(X) == pytest.approx(model.predict(X), abs=0.3)


def test_xgboost_keeps_the_codes_that_no_split_lists():
    X, y = with_codes([0, 2, 4, 6])
    model = made("xgboost", 0, feature_types=["q", "c"], n_estimators=20).fit(X, y)
    every = np.column_stack([np.zeros(12), [*range(-1, 10), np.nan]])
    assert_kept(model, every)
    small = shrink(model, X, size=3, random_state=0)
    assert small.predict(X) == pytest.approx(model.predict(X), abs=0.3)


def test_memory_follows_the_number_of_codes():
    X, y = with_codes([0, 1, 2, 9_000_001])
    model = trained(X, y, rounds=1, coded=[1], num_leaves=3)
    tracemalloc.start()
    form = models.read(model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert form.n_categories.tolist() == [0, 4] and peak < 10e6
    assert form.own_codes[1].tolist() == [0, 1, 2, 9_000_001]
    assert_kept(model, X)


def test_lightgbm_rounds_an_array_of_large_whole_numbers():
    X = 2**30 + RNG.integers(3000, size=(600, 1))
    assert_kept(trained(X.astype(float), np.sin(X[:, 0] / 50.0)), X)


def test_the_lists_of_lightgbm_go_to_every_category_column():
    X = pd.DataFrame({"declared": RNG.integers(1, 5, 600), "rank": RNG.integers(1, 6, 600)})
    y = X.sum(axis=1)
    X["rank"] = pd.Categorical(X["rank"], ordered=True)
    model = trained(X, y, coded=["declared"])
    assert models.library_of(model).categories_in(X) == {1: [1, 2, 3, 4, 5]}
    assert_kept(model, X)


def test_a_file_of_lightgbm_2_is_whole_without_its_last_lines():
    model = trained(NUMBERS, Y)
    trees = model.model_to_string().partition("end of trees")[0].replace("=v4", "=v2")
    lines = [line for line in trees.split("\n") if "_weight=" not in line and "linear" not in line]
    old = "\n".join(lines) + "\nfeature importances:\nColumn_0=2\n"
    loaded = our_lightgbm.from_file(old.encode())
    assert assert_kept(loaded, NUMBERS).predict(NUMBERS) == pytest.approx(model.predict(NUMBERS))
    with pytest.raises(UserError, match="cut short"):
        our_lightgbm.from_file(old[: old.index("Tree=2")].encode())


def test_cross_entropy_takes_labels_between_0_and_1():
    shares = 1 / (1 + np.exp(-Y))
    model = trained(NUMBERS, shares, rounds=10, objective="cross_entropy")
    small = shrink(model, NUMBERS, shares, size=3, random_state=0)
    assert np.abs(small.predict(NUMBERS) - model.predict(NUMBERS)).mean() < 0.03


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize(
    "settings",
    [
        {"objective": "reg:linear"},
        {"booster": "dart", "rate_drop": 0.5, "one_drop": 1},
        {"objective": "reg:expectileerror", "expectile_alpha": 0.3},
    ],
    ids=str,
)
def test_old_and_new_settings_of_xgboost(settings):
    if "expectile_alpha" in settings and xgboost.__version__ < "3.4":
        pytest.skip("this XGBoost has no expectiles")
    model = made("xgboost", 0, **settings).fit(NUMBERS, Y)
    assert_kept(model, NUMBERS)
    first = model.predict(NUMBERS, iteration_range=(0, 3))
    assert models.first_rounds(model, 3).predict(NUMBERS) == pytest.approx(first, abs=1e-5)


def test_xgboost_keeps_names_and_categories_with_accents():
    seasons = pd.Categorical(RNG.choice(["été", "hiver", "Frühling"], 600))
    X = pd.DataFrame({"âge": NUMBERS[:, 0], 'größe \\ "m"': NUMBERS[:, 1], "saison": seasons})
    model = made("xgboost", 0).fit(X, Y + seasons.codes)
    for again in assert_kept(model, X), models.first_rounds(model, 2):
        assert again.feature_names_in_.tolist() == X.columns.tolist()
    if xgboost.__version__ >= "3.4":
        assert models.stored_categories(model) == {2: ["Frühling", "hiver", "été"]}
    elif xgboost.__version__ < "3.3":
        with pytest.raises(UserError, match="beyond ASCII"):
            models.stored_categories(model)


def test_xgboost_says_when_it_has_not_stored_its_categories():
    X, y = with_codes(range(5))
    frame = pd.DataFrame({"x": X[:, 0], "grade": pd.Categorical(X[:, 1].astype(int) + 1)})
    model = made("xgboost", 0).fit(frame, y)
    document = json.loads(model.get_booster().save_raw("json"))
    del document["learner"]["gradient_booster"]["model"]["cats"]
    old = our_xgboost.from_file(json.dumps({**document, "version": [3, 0, 5]}).encode())
    with pytest.raises(UserError, match=r"'grade'.*3\.1"):
        models.stored_categories(old)
    assert_kept(old, frame)


@pytest.mark.parametrize(
    ("library", "settings", "expected"),
    [
        ("lightgbm", {"interaction_constraints": [[0], [1, 2]]}, [{0}, {1, 2}]),
        ("xgboost", {"interaction_constraints": [["a b"], ["gaps", "zeros"]]}, [{0}, {1, 2}, {3}]),
        ("histogram", {"interaction_cst": [[0]]}, [{0}, {1, 2, 3}]),
        ("histogram", {"interaction_cst": "no_interactions"}, [{0}, {1}, {2}]),
    ],
)
def test_interaction_constraints_are_read_as_the_library_keeps_them(library, settings, expected):
    X, y = table(0, 0, plain=True)
    assert models.read_checked(made(library, 0).fit(X, y), X).interactions is None
    model = made(library, 0, **settings).fit(X, y)
    assert list(models.read_checked(model, X).interactions) == expected


def test_interaction_constraints_behind_categories_and_in_a_file_that_omits_them():
    X, y = table(0, 0)
    assert models.read_checked(
        made("histogram", 0, interaction_cst=[[0]]).fit(X, y), X
    ).interactions
    model = made("xgboost", 0, interaction_constraints="[[0], [1, 2, 3, 4, 5]]").fit(X, y)
    loaded = our_xgboost.from_file(model.get_booster().save_raw())
    assert {0} in models.read_checked(loaded, X).interactions


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_counts_come_from_the_given_rows_and_shap_values_stay_finite(library):
    model = made(library, 0).fit(NUMBERS, Y)
    form = models.read(model)
    given = NUMBERS[NUMBERS[:, 0] > 0]
    reached = route(form.trees, given, dtype=form.dtype)
    counts = [
        np.bincount(own, minlength=len(tree.values))
        for tree, own in zip(form.trees, reached, strict=True)
    ]
    assert min(map(min, counts)) == 0
    trees = [replace(tree, rows=own) for tree, own in zip(form.trees, counts, strict=True)]
    small = models.write(model, replace(form, trees=trees))
    if library == "lightgbm":
        roots = small.booster_.trees_to_dataframe().query("node_depth == 1")["count"]
        reasons = small.predict(NUMBERS, pred_contrib=True)
    else:
        roots = small.get_booster().trees_to_dataframe().query("Node == 0")["Cover"]
        reasons = small.get_booster().predict(xgboost.DMatrix(NUMBERS), pred_contribs=True)
    assert set(roots) == {len(given)}
    assert reasons.sum(axis=1) == pytest.approx(small.predict(NUMBERS), abs=1e-4)


def test_what_cannot_be_read_still_answers():
    labels = np.digitize(Y, [-1, 1])
    for model in (
        trained(NUMBERS, labels, objective="multiclassova", num_class=3),
        trained(NUMBERS, labels, objective="multiclass", num_class=3, linear_tree=True),
        made("xgboost", 2, objective="binary:logitraw").fit(NUMBERS, labels > 0),
    ):
        with pytest.raises(Unreadable):
            models.read(model)
        given = models.answers(model, NUMBERS)
        assert given.min() >= 0 and given.sum(axis=1) == pytest.approx(1)
        assert np.mean(given.argmax(axis=1) == labels.clip(max=given.shape[1] - 1)) > 0.85


def test_reading_and_writing_ignore_the_users_error_state():
    model = made("histogram", 3).fit(*table(0, 3))
    form = replace(models.read(model), base=np.array([0.0, -800, 0]))
    with np.errstate(all="raise"):
        small = models.write(model, form)
        assert models.read_checked(small, table(0, 3)[0]).base[1] == -800
        assert np.geterr()["under"] == "raise"


def spoiled_thresholds(tree):
    return replace(tree, threshold=np.nextafter(tree.threshold, -np.inf))


def spoiled_gaps(tree):
    return replace(tree, missing_right=~tree.missing_right)


def spoiled_values(tree):
    return replace(tree, values=tree.values * 1.001)


@pytest.mark.parametrize(
    ("spoil", "where"),
    [
        (spoiled_values, "on the given rows"),
        (spoiled_gaps, "on rows with gaps"),
        (spoiled_thresholds, "beside its thresholds"),
    ],
)
def test_a_spoiled_reader_is_caught_on_entry(monkeypatch, spoil, where):
    model = make_pipeline(StandardScaler(), made("lightgbm", 0)).fit(NUMBERS, Y + 1000)
    read_tree = our_lightgbm.read_tree
    monkeypatch.setattr(our_lightgbm, "read_tree", lambda *own: spoil(read_tree(*own)))
    with pytest.raises(Unreadable, match=f"{where}.*lightgbm {lightgbm.__version__}"):
        models.read_checked(model, NUMBERS)


def test_a_reader_that_knows_an_unseen_code_is_caught_on_entry(monkeypatch):
    X, y = with_codes([0, 2, 4, 6])
    model = trained(X, y, coded=[1])

    def nearest_codes(rows, codes, unlisted):
        return np.column_stack([rows[:, 0], np.minimum(rows[:, 1] // 2, 3)])

    monkeypatch.setattr(our_lightgbm, "with_dense_codes", nearest_codes)
    with pytest.raises(Unreadable, match="on unseen categories"):
        models.read_checked(model, X)


def test_a_format_that_has_changed_gives_a_message(monkeypatch):
    model = made("xgboost", 0).fit(NUMBERS, Y)
    form = models.read(model)
    monkeypatch.setattr(our_xgboost, "forest_in", lambda document: document["moved"])
    with pytest.raises(Unreadable, match=f"xgboost {xgboost.__version__} stores models"):
        models.read(model)
    with pytest.raises(UserError, match=f"xgboost {xgboost.__version__} stores models"):
        models.write(model, form)


class Shifted(RandomForestClassifier):
    def predict_proba(self, X):
        return super().predict_proba(X + 1)


def test_a_forest_that_predicts_in_its_own_way_is_not_misread():
    labels = Y > 0
    forest = Shifted(10, random_state=0).fit(NUMBERS[:300], labels[:300])
    for enter in (
        lambda: models.read_checked(forest, NUMBERS),
        lambda: prune(forest, NUMBERS[300:], labels[300:]),
        lambda: EarlyStoppingClassifier(FrozenEstimator(forest)).fit(NUMBERS, labels),
    ):
        with pytest.raises(UserError, match="predict_proba method of its own"):
            enter()


class Unlogged(Pipeline):
    def predict(self, X):
        return np.exp(super().predict(X))


def test_a_wrapper_that_predicts_in_its_own_way_is_not_misread():
    model = Unlogged([("trees", made("histogram", 0))]).fit(NUMBERS, Y / 9)
    with pytest.raises(Unreadable, match="Unlogged does not answer as the HistGradient"):
        models.read_checked(model, NUMBERS)
    small = shrink(model, NUMBERS, max_bytes=20_000, random_state=0)
    assert np.abs(small.predict(NUMBERS) - model.predict(NUMBERS)).mean() < 0.02


def test_a_spoiled_walk_is_caught_before_stopping_early(monkeypatch):
    def one_step_low(threshold):
        return np.nextafter(threshold.astype(np.float32), np.float32("-inf")) - np.float32(1e-6)

    monkeypatch.setattr("workflow_lib.trees.early_walk.rounded_down", one_step_low)
    with pytest.raises(UserError, match="beside its thresholds"):
        EarlyStoppingClassifier(RandomForestClassifier(10, random_state=0)).fit(NUMBERS, Y > 0)
