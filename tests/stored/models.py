"""The calls behind the stored models. `python models.py FOLDER` stores those of a release.

Run it once for each new format, with that release's code, and never for an older one.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_wine
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from workflow_lib import (
    AdequateSizeClassifier,
    EarlyStoppingClassifier,
    Problem,
    PrunedEnsembleClassifier,
    Pruner,
    Selection,
    adequate_size,
    difficult_instances,
    prune,
    shrink,
    shrink_verdict,
)
from workflow_lib.stats.combinations import combination_distribution, generalisation_bound

X, y = load_wine(return_X_y=True)
y = np.array(["ash", "elm", "oak"])[y]
X_train, X_rest, y_train, y_rest = train_test_split(X, y, test_size=0.6, random_state=0)
X_val, X_test, y_val, y_test = train_test_split(X_rest, y_rest, test_size=0.5, random_state=0)


class Inspector(Pruner):
    """Reads every documented part of a problem."""

    needs = ("probabilities", "train", "trees")
    uses = ("mixed",)

    def __init__(self, size: int = 1):
        self.size = size

    def select(self, problem: Problem, rng):
        votes, trees = problem.validation, problem.trees
        distribution = combination_distribution(votes, rng, samples=200)
        bound = generalisation_bound(distribution, distribution.errors.min())
        seen = {
            "shape": f"{votes.n_members} {votes.n_rows} {votes.n_classes} {problem.train.n_rows}",
            "right": int((votes.predictions == votes.y).sum() + votes.correct.sum()),
            "shares": round(float(votes.probabilities.of(0)[:, 0].sum()), 3),
            "nodes": int(trees.roots.sum() + trees.left.sum() + trees.right.sum()),
            "features": int(trees.feature.sum()),
            "mixed": problem.mixed and problem.mixed.n_rows,
            "bound": f"{bound.value is None} {bool(bound.note)} {bound.worst_case:.6f}",
        }
        order = np.argsort(votes.errors, kind="stable")
        return Selection(order[: self.size], None, "majority", {"order": order, **seen})


def right_where_wrong(state, power: float = 1.0):
    assert state.counts.sum() == len(state.chosen) * state.votes.n_rows
    return state.votes.correct @ state.row_errors**power * state.remaining


def fitted_models():
    forest = RandomForestClassifier(21, random_state=0).fit(X_train, y_train)
    bagging = BaggingClassifier(n_estimators=9, max_features=0.5, random_state=0)
    piped = make_pipeline(StandardScaler(), bagging).fit(X_train, y_train)
    mixed = [GaussianNB().fit(X_train[start::2], y_train[start::2]) for start in (0, 1)]
    train, frozen = (X_train, y_train), FrozenEstimator(forest)
    small = RandomForestClassifier(9, random_state=0)
    return {
        "auto": prune(forest, X_val, y_val, size=5, random_state=0),
        "unweighted": prune(forest, X_val, y_val, size=5, weighted=False),
        "dep": prune(forest, X_val, y_val, "dep", train=train, random_state=0, evaluations=500),
        "own": prune(forest, X_val, y_val, Inspector, train=train, random_state=0, size=3),
        "criterion": prune(piped, X_val, y_val, right_where_wrong, voting="majority", size=3),
        "list": prune(mixed, X_val, y_val, method="reduce_error"),
        "classifier": PrunedEnsembleClassifier(
            small, "cp", size=3, voting="majority", validation_fraction=0.3, random_state=0
        ).fit(*train),
        "frozen": PrunedEnsembleClassifier(frozen, "caruana", method_params={"rounds": 5}).fit(
            X_val, y_val
        ),
        "early": EarlyStoppingClassifier(frozen, confidence=0.99, rule="finite").fit(*train),
        "early_piped": EarlyStoppingClassifier(FrozenEstimator(piped), 0.9).fit(*train),
        "adequate": AdequateSizeClassifier(small, confidence=0.9, random_state=0).fit(
            *train, X_val=X_val
        ),
        "banfield": AdequateSizeClassifier(small, rule="banfield", random_state=0).fit(*train),
    }


def answers(model):
    """All that the docs promise of a fitted model, as JSON values."""
    said = {"labels": model.predict(X_test), "shares": model.predict_proba(X_test).round(6)}
    for name in ("classes_", "selected_", "weights_", "voting_", "n_estimators_", "converged_"):
        said[name] = getattr(getattr(model, "pruned_", model), name, None)
    if hasattr(model, "votes_used"):
        said["asked"] = model.votes_used(X_test)
    if "bound" in getattr(model, "diagnostics_", {}):
        said |= {**model.diagnostics_, "plain": model.to_forest().predict(X_test)}
    return {name: np.asarray(value).tolist() for name, value in said.items()}


def other_answers():
    forest = RandomForestClassifier(21, random_state=0).fit(X_train, y_train)
    return {
        "difficult": difficult_instances(forest, X_test, significance=0.05)
        .round(9)
        .to_dict("list"),
        "size": adequate_size(forest, X_test, confidence=0.9),
        "out_of_bag": adequate_size(forest, X_train, 0.9, out_of_bag=True, max_size=999),
    }


def shrunk_models():
    forest = RandomForestClassifier(21, random_state=0).fit(X_train, y_train)
    boosted = HistGradientBoostingClassifier(max_iter=10, min_samples_leaf=5)
    piped = make_pipeline(StandardScaler(), boosted).fit(X_train, y_train)
    return {
        "shrunk": shrink(forest, X_train, y_train, max_bytes=6000, random_state=0),
        "shrunk_piped": shrink(piped, X_train, y_train, 3, random_state=0),
    }


def verdict():
    forest = RandomForestClassifier(21, random_state=0).fit(X_train, y_train)
    small = shrink(forest, X_train, y_train, 3, random_state=0)
    rivals = {"naive Bayes": GaussianNB().fit(X_train, y_train)}
    more = {"train": (X_train, y_train), "rivals": rivals, "metric": "log_loss"}
    return shrink_verdict(forest, small, X_test, y_test, fitted_on=X_train, **more)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    models = fitted_models() | shrunk_models()
    expected = {name: answers(model) for name, model in models.items()} | {"": other_answers()}
    (folder / "answers.json").write_text(json.dumps(expected) + "\n")
    judged = verdict()
    (folder / "verdict.json").write_text(json.dumps(judged.to_dict()) + "\n")
    models |= {"verdict": judged, "selection": Selection([2, 0], [1, 3], "average")}
    for name, model in models.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
