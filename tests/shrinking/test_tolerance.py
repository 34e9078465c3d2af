"""Who judges a tolerance, and what it protects."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier, early_stopping
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score

from tests.support.forests import task
from workflow_lib import shrink
from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import ERROR, Answers
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.shrinking.account import how_judged
from workflow_lib.shrinking.search import by_tolerance
from workflow_lib.shrinking.search.candidates import AtStep
from workflow_lib.shrinking.search.criteria import Criterion

pytestmark = [pytest.mark.sklearn_compat, pytest.mark.usefixtures("few_rows")]

X, y = task(1200, labels=(0, 1))
FRESH = task(6000, labels=(0, 1), seed=1)


def boosted(**settings):
    return LGBMClassifier(n_estimators=40, num_leaves=8, verbose=-1, n_jobs=1, **settings)


def lost(small, full):
    return full.score(*FRESH) - small.score(*FRESH)


def test_a_copy_on_folds_has_the_model_s_own_parameters():
    numbers, fresh = (np.sin(2 * rows["p"]) + rows["q"] * rows["t"] for rows in (X, FRESH[0]))
    full = ensemble.GradientBoostingRegressor(n_estimators=40, random_state=0).fit(X, numbers)
    small = shrink(full, X, numbers, tolerance=0.05, random_state=0)
    ours, theirs = (np.mean((m.predict(FRESH[0]) - fresh) ** 2) ** 0.5 for m in (small, full))
    assert ours <= theirs + 0.05 and "on folds" in how_judged(small)
    assert pickled_bytes(small) < pickled_bytes(full) / 2


@pytest.mark.parametrize(("told", "way"), [(True, "on folds"), (False, "behaves differently")])
def test_a_weighted_model_is_judged_with_its_weights_or_by_agreement(told, way):
    weights = 1.0 * (np.arange(1200) % 2)
    spoilt = np.where(weights, y, X["r"] > 0)
    full = boosted().fit(X, spoilt, sample_weight=weights)
    given = weights if told else None
    small = shrink(full, X, spoilt, tolerance=0.06, sample_weight=given, random_state=0)
    assert way in how_judged(small)
    assert lost(small, full) <= 0.06 and pickled_bytes(small) < pickled_bytes(full) / 2


def test_a_model_that_stopped_early_is_still_copied():
    full = boosted(learning_rate=0.5)
    full.fit(X, y, eval_set=[FRESH], callbacks=[early_stopping(3, verbose=False)])
    assert "on folds" in how_judged(shrink(full, X, y, tolerance=0.05, random_state=0))


def test_a_booster_is_judged_by_agreement():
    full = boosted().fit(X, y)
    small = shrink(full.booster_, X, y, tolerance=0.06, random_state=0)
    assert "cannot be trained again" in how_judged(small)
    assert np.mean(small.predict(FRESH[0]).round() != full.predict(FRESH[0])) <= 0.06


def test_a_vote_is_trained_again_and_a_foreign_model_is_not():
    vote = ensemble.VotingClassifier([("a", boosted()), ("b", LogisticRegression())], voting="soft")
    small = shrink(vote.fit(X, y), X, y, tolerance=0.03, random_state=0)
    assert "on folds" in how_judged(small) and lost(small, vote) <= 0.03

    class Foreign:
        predict_proba = vote.predict_proba

    small = shrink(Foreign(), X, y, tolerance=0.03, validation=FRESH, random_state=0)
    assert "6,000 validation rows" in how_judged(small) and lost(small, vote) <= 0.03


def test_a_student_that_cannot_agree_closely_enough_is_named_or_refused():
    folds = [boosted().fit(X[fold::2], y[fold::2]).booster_ for fold in range(2)]
    with pytest.warns(UserWarning, match="even for the closest model"):
        small = shrink(folds, X, y, tolerance=0.008, random_state=0)
    assert "labels drawn" in how_judged(small)
    with pytest.raises(UserError, match="no small model can be shown to be within"):
        shrink(folds, X, tolerance=0.001, random_state=0)


@pytest.mark.filterwarnings("ignore:No smaller model")
def test_by_default_a_rare_class_keeps_its_recall_and_its_ranking():
    def rare(rows):
        return 1 * (rows["p"] + rows["q"] - rows["t"] + 0.3 * rows["s"] > 4)

    rows, fresh = task(4000)[0], task(30_000, seed=1)[0]
    full = ensemble.RandomForestClassifier(20, random_state=0).fit(rows, rare(rows))
    asked = {
        "tolerance": 0.01,
        "validation": (fresh[:15_000], rare(fresh[:15_000])),
        "random_state": 0,
    }
    guarded, bare = (shrink(full, rows, rare(rows), metric=m, **asked) for m in (None, "error"))
    test = fresh[15_000:]
    recalls = [recall_score(rare(test), model.predict(test)) for model in (full, guarded)]
    aucs = [roc_auc_score(rare(test), model.predict_proba(test)[:, 1]) for model in (full, guarded)]
    assert recalls[1] > recalls[0] - 0.08 and aucs[1] > aucs[0] - 0.02
    assert pickled_bytes(bare) < pickled_bytes(guarded)


def test_a_class_too_scarce_for_any_fold_is_still_predicted():
    rows, labels = X.copy(), y.copy()
    rows.loc[:2, ["r", "s"]] = 2.5
    labels[:3] = 2
    full = ensemble.RandomForestClassifier(20, random_state=0).fit(rows, labels)
    guarded, bare = (
        shrink(full, rows, labels, tolerance=0.2, metric=metric, random_state=0)
        for metric in (None, "error")
    )
    assert 2 in guarded.predict(rows[:3]) and 2 not in bare.predict(rows[:3])


def criterion(guards=False, weights=None):
    return Criterion(0.01, ERROR, guards, False, 2000, weights)


def test_a_loss_near_the_tolerance_leaves_no_margin():
    truth = np.arange(2000) % 2
    full = Answers(truth, truth)
    slight, near = (Answers(truth, truth ^ (np.arange(2000) < count)) for count in (6, 18))
    assert criterion().holds(slight, full) and not criterion().holds(near, full)
    assert not criterion(weights=np.where(np.arange(2000) < 6, 10.0, 1)).holds(slight, full)


def test_a_class_may_not_vanish():
    truth = np.where(np.arange(2000) < 3, 2, np.arange(2000) % 2)
    small, full = Answers(truth, truth % 2), Answers(truth, truth)
    assert criterion().holds(small, full) and not criterion(guards=True).holds(small, full)


def noise(n_rows):
    """Labels that a forest can only learn by heart, so that new trees never agree with it."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(n_rows, 8)), rng.integers(2, size=n_rows)


def test_a_model_s_first_trees_serve_where_new_ones_do_not():
    (rows, labels), fresh = noise(300), np.random.default_rng(1).normal(size=(8000, 8))
    full = ensemble.RandomForestClassifier(200, random_state=0).fit(rows, labels)
    small = shrink(full, rows, tolerance=0.1, validation=fresh[:4000], random_state=0)
    seeds = [[tree.random_state for tree in model.estimators_] for model in (small, full)]
    assert len(seeds[0]) <= 140 and seeds[0] == seeds[1][: len(seeds[0])]
    assert np.mean(small.predict(fresh[4000:]) != full.predict(fresh[4000:])) <= 0.1


def test_a_search_ends_when_large_students_gain_nothing(monkeypatch):
    rows, labels = noise(1000)
    full = ensemble.RandomForestClassifier(100, random_state=0).fit(rows, labels)
    tried = []

    def the_same_student(candidate, source, final):
        tried.append(candidate.leaves)
        return source.first_rounds(1)

    monkeypatch.setattr(AtStep, "made_by", the_same_student)
    monkeypatch.setattr(by_tolerance, "COSTLY_LEAVES", 1000)
    with pytest.warns(UserWarning, match="all trees are kept"):
        shrink(full, rows, tolerance=0.001, random_state=0)
    assert 1000 <= max(tried) < 3000
