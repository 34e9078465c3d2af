"""Rows that the members were fitted on: out-of-bag votes where they exist, or else a refusal."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_classification, make_moons
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from workflow_lib import PrunedEnsembleClassifier, Pruner, adequate_size, prune
from workflow_lib.core.votes import Votes
from workflow_lib.estimators.out_of_bag import out_of_bag_only

pytestmark = [pytest.mark.sklearn_compat, pytest.mark.filterwarnings("error::UserWarning")]

ALL_X, ALL_Y = make_classification(900, 10, n_informative=6, flip_y=0.2, random_state=0)
X, Y = ALL_X[:400], ALL_Y[:400]
NEW = ALL_X[400:], ALL_Y[400:]
SHUFFLED = np.random.default_rng(0).permutation(400)
REFUSAL = "rows that this ensemble was fitted on"


class MeanError(Pruner):
    """Keeps all, and reports how often a member is wrong on the rows that it is shown."""

    uses = ("mixed",)

    def select(self, problem, rng):
        self.error = problem.validation.errors.mean()
        self.mixed = problem.mixed
        return range(problem.n_members)


def shown(ensemble, X, y):
    spy = MeanError()
    prune(ensemble, X, y, spy, voting="majority")
    return spy


@pytest.fixture(scope="module")
def forest():
    return RandomForestClassifier(60, random_state=0).fit(X, Y)


BAGGED = {
    "forest": RandomForestClassifier(20, random_state=0),
    "large leaves": RandomForestClassifier(20, min_samples_leaf=5, random_state=0),
    "extra trees": ExtraTreesClassifier(20, bootstrap=True, random_state=0),
    "pasting": BaggingClassifier(None, 20, max_samples=0.5, bootstrap=False, random_state=0),
    "neighbours": BaggingClassifier(KNeighborsClassifier(1), 20, random_state=0),
    "pipeline": make_pipeline(StandardScaler(), RandomForestClassifier(20, random_state=0)),
}


@pytest.mark.filterwarnings("ignore:With .* rows are ranked worse")
@pytest.mark.parametrize("kind", BAGGED)
def test_a_method_sees_the_errors_that_new_rows_would_show(kind):
    ensemble = BAGGED[kind].fit(pd.DataFrame(X), Y)
    on_training = shown(ensemble, pd.DataFrame(X), Y)
    assert on_training.error == pytest.approx(shown(ensemble, *NEW).error, abs=0.05)
    assert on_training.mixed is None


@pytest.mark.parametrize("end", [250, 400, 900], ids=["the first", "all", "and more"])
def test_training_rows_in_their_order_are_judged_out_of_bag(forest, end):
    assert prune(forest, ALL_X[:end], ALL_Y[:end]).diagnostics_["out_of_bag"]
    assert "out_of_bag" not in prune(forest, *NEW).diagnostics_


def test_the_estimator_does_the_same_with_a_frozen_forest(forest):
    model = PrunedEnsembleClassifier(FrozenEstimator(forest)).fit(X, Y)
    assert model.selected_.tolist() == prune(forest, X, Y).selected_.tolist()


@pytest.mark.parametrize(
    "rows",
    [SHUFFLED, SHUFFLED[:250], np.arange(900)[::-1], np.delete(np.arange(400), 200)],
    ids=["shuffled", "some", "among others", "one dropped"],
)
def test_training_rows_in_another_order_are_refused(forest, rows):
    for ensemble in (forest, ExtraTreesClassifier(10, random_state=0).fit(X, Y)):
        with pytest.raises(ValueError, match=REFUSAL):
            prune(ensemble, ALL_X[rows], ALL_Y[rows])


@pytest.mark.parametrize(
    "make",
    [
        lambda forest: ExtraTreesClassifier(10, min_samples_leaf=3).fit(X, Y),
        lambda forest: RandomForestClassifier(10, bootstrap=False).fit(X, Y),
        lambda forest: forest.estimators_,
        lambda forest: [GaussianNB().fit(X, Y), forest],
        lambda forest: VotingClassifier(
            [("nb", GaussianNB()), ("tree", DecisionTreeClassifier())]
        ).fit(X, Y),
    ],
)
def test_without_out_of_bag_votes_they_are_refused(forest, make):
    with pytest.raises(ValueError, match=REFUSAL):
        prune(make(forest), X, Y, "reduce_error")


def few_distinct_rows():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(600, 4))
    return X, (X.sum(axis=1) > 4) ^ (rng.random(600) < 0.05)


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesClassifier])
@pytest.mark.parametrize("share", [0.1, 0.5])
@pytest.mark.parametrize(
    "task", [load_iris(return_X_y=True), make_moons(600, random_state=0), few_distinct_rows()]
)
def test_new_rows_pass_even_if_they_are_easy_or_repeat_training_rows(task, share, kind):
    X, y = task
    fitted = np.random.default_rng(0).random(len(y)) < share
    ensemble = kind(20, random_state=0).fit(X[fitted], y[fitted])
    assert "out_of_bag" not in prune(ensemble, X[~fitted], y[~fitted]).diagnostics_


def test_no_answer_of_a_member_that_saw_the_row_is_left():
    unseen = np.random.default_rng(0).random((6, 50)) < 0.3
    own_number = np.repeat(np.arange(6)[:, None], 50, axis=1)
    speakers = out_of_bag_only(Votes(own_number, np.zeros(50), 6), unseen).predictions
    unseen = unseen[:, unseen.any(axis=0)]
    assert speakers.shape == unseen.shape < (6, 50)
    assert np.take_along_axis(unseen, speakers, axis=0).all()
    assert (speakers == np.arange(6)[:, None])[unseen].all()


def test_the_adequate_size_takes_the_same_road(forest):
    assert adequate_size(forest, X, 0.9) == adequate_size(forest, X, 0.9, out_of_bag=True)
    with pytest.raises(ValueError, match=REFUSAL):
        adequate_size(forest, X[SHUFFLED])
