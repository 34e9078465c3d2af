"""How often `tolerance=0.01` holds on new rows, and at what size.

The sets that are not bundled are the files <name>.csv.gz, with the label last, in the folders that
ENSPRUNE_DATA_DIR lists. A task whose file is absent is left out. `tolerance:100:1` takes one split,
with the seed 100.
"""

import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.metrics import recall_score, root_mean_squared_error
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

from benchmarks.harness import Labelled, Row
from benchmarks.rare_classes import BUNDLED
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.shrinking.api import shrink

TOLERANCE = 0.01
MOST_TRAINING_ROWS = 4000


class Twist(Enum):
    NONE = auto()
    RARE = auto()  # The rarer class is thinned to 5%.
    WEIGHTS = auto()  # A fifth of the labels are shuffled and get the weight 0.
    UNTOLD_WEIGHTS = auto()  # The same, and `shrink` is not given the weights.


@dataclass(frozen=True)
class Task:
    data: str
    model: Callable[..., Any]
    twist: Twist = Twist.NONE


def _lightgbm(random_state: int) -> LGBMClassifier:
    return LGBMClassifier(random_state=random_state, n_jobs=1, verbose=-1)


TASKS = {
    "spambase, forest": Task("spambase", ensemble.RandomForestClassifier),
    "german, forest": Task("german", ensemble.RandomForestClassifier),
    "satimage, forest": Task("satimage", ensemble.RandomForestClassifier),
    "shuttle, forest": Task("shuttle", ensemble.RandomForestClassifier),
    "magic with 5% positives, forest": Task("magic", ensemble.RandomForestClassifier, Twist.RARE),
    "phoneme, XGBoost": Task("phoneme", XGBClassifier),
    "magic, LightGBM with weights": Task("magic", _lightgbm, Twist.WEIGHTS),
    "spambase, LightGBM with weights not given": Task("spambase", _lightgbm, Twist.UNTOLD_WEIGHTS),
    "ccpp, regression forest": Task("ccpp", ensemble.RandomForestRegressor),
    "concrete, gradient boosting": Task("concrete", ensemble.GradientBoostingRegressor),
}


def measure(first_seed: str = "10", splits: str = "5") -> Iterator[Row]:
    seeds = range(int(first_seed), int(first_seed) + int(splits))
    every = []
    for name, task in TASKS.items():
        if (rows := _rows(task)) is not None:
            every.append(pd.DataFrame(_one_split(task, *rows, seed) for seed in seeds))
            yield _row(name, every[-1])
    yield _row("all", pd.concat(every))


def _row(name: str, runs: pd.DataFrame) -> Row:
    measured = (
        f"held in {(runs.lost <= TOLERANCE).sum()} of {len(runs)}; lost {runs.lost.mean():.4f}, at "
        f"most {runs.lost.max():.4f}; median {runs.share.median():.1%} of the bytes; whole model "
        f"in {runs.whole.sum()}"
    )
    if runs.recall.notna().any():
        measured += f"; mean recall lost {runs.recall.mean():.3f}"
    return Row(f"Tolerance, {name}", "the full model", measured)


def _rows(task: Task) -> Labelled | None:
    folders = [BUNDLED, *map(Path, os.environ.get("ENSPRUNE_DATA_DIR", "").split(os.pathsep))]
    found = [path for folder in folders if (path := folder / f"{task.data}.csv.gz").exists()]
    if not found:
        return None
    table = pd.read_csv(found[0])
    X, labels = pd.get_dummies(table.iloc[:, :-1]).to_numpy(np.float32), table.iloc[:, -1]
    if not is_classifier(task.model(random_state=0)):  # RMSE is then in standard deviations.
        return X, ((labels - labels.mean()) / labels.std()).to_numpy()
    y = pd.factorize(labels, sort=True)[0]
    if task.twist is Twist.RARE:
        is_rarer = y == np.bincount(y).argmin()
        chance = (~is_rarer).sum() / 19 / is_rarer.sum()
        kept = ~is_rarer | (np.random.default_rng(0).random(len(y)) < chance)
        return X[kept], y[kept]
    return X, y


def _one_split(task: Task, X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    model, rng = task.model(random_state=seed), np.random.default_rng(seed)
    classifies = is_classifier(model)
    X, X_test, y, y_test = train_test_split(
        X,
        y,
        train_size=min(2 * len(y) // 3, MOST_TRAINING_ROWS),
        stratify=y if classifies else None,
        random_state=seed,
    )
    weights = None
    if task.twist in (Twist.WEIGHTS, Twist.UNTOLD_WEIGHTS):
        weights = 1.0 * (rng.random(len(y)) > 0.2)
        y = np.where(weights, y, rng.permutation(y))
    model.fit(X, y, sample_weight=weights)
    told = weights if task.twist is Twist.WEIGHTS else None
    with warnings.catch_warnings(record=True, action="always") as caught:
        small = shrink(model, X, y, tolerance=TOLERANCE, sample_weight=told, random_state=seed)
    full, ours = model.predict(X_test), small.predict(X_test)
    if classifies:
        lost = np.mean(ours != y_test) - np.mean(full != y_test)
        recalls = [recall_score(y_test, said, average="macro") for said in (full, ours)]
    else:
        lost = root_mean_squared_error(y_test, ours) - root_mean_squared_error(y_test, full)
        recalls = [np.nan, np.nan]
    return {
        "lost": lost,
        "recall": recalls[0] - recalls[1],
        "share": pickled_bytes(small) / pickled_bytes(model),
        "whole": any("all trees are kept" in str(one.message) for one in caught),
    }
