"""What pruning costs in ROC AUC where a class is rare.

adult and phoneme are not bundled. They are included if the folder that
ENSPRUNE_DATA_DIR names has them as <name>.csv.gz.
"""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import workflow_lib
from benchmarks.harness import Labelled, Row
from workflow_lib.estimators.pruning import prune

BUNDLED = Path(workflow_lib.__file__).parent / "data" / "bundled"
SPLITS, TREES, POSITIVE_SHARE = 10, 100, 0.05

# Each task's positive labels. If they are commoner than 6%, they are thinned to 5%.
TASKS: dict[str, list[Any]] = {
    "adult": [">50K"],
    "magic": ["h"],
    "phoneme": [1],
    "spambase": [1],
    "whitewine": [8, 9],
    "optdigits": [8],
    "letter": ["H"],
}


def measure(first_seed: str = "0") -> Iterator[Row]:
    """`rare_classes:100` takes other splits, from the seed 100 on."""
    seeds = range(int(first_seed), int(first_seed) + SPLITS)
    means = {}
    for name, (X, y) in tasks():
        means[name] = pd.DataFrame(one_split(X, y, seed) for seed in seeds).mean()
        yield _row(name, means[name])
    yield _row("the mean", pd.DataFrame(means).mean(axis=1))


def _row(name: str, mean: pd.Series) -> Row:
    return Row(
        f"Rare class, {name}: test AUC of prune()",
        f"the forest's {mean.forest:.4f}, its first trees' {mean.first_trees:.4f}, "
        f"{mean.for_error:.4f} with metric='error'",
        f"{mean.default:.4f} with {mean.trees:.0f} trees; error {mean.error:.4f} against the "
        f"forest's {mean.forest_error:.4f}",
    )


def tasks() -> Iterator[tuple[str, Labelled]]:
    folders = [BUNDLED, Path(os.environ.get("ENSPRUNE_DATA_DIR", BUNDLED))]
    for name, positives in TASKS.items():
        for path in [path for folder in folders for path in folder.glob(f"{name}.csv.gz")][:1]:
            table = pd.read_csv(path)
            X = pd.get_dummies(table.iloc[:, :-1]).to_numpy(np.float32)
            yield name, (X, table.iloc[:, -1].isin(positives).to_numpy())


def parts(X: np.ndarray, y: np.ndarray, seed: int) -> list[Labelled]:
    """Half of the thinned rows for training, and a quarter each for validation and the test."""
    kept_share = POSITIVE_SHARE / (1 - POSITIVE_SHARE) * np.sum(~y) / y.sum()
    kept = ~y | (y.mean() <= 0.06) | (np.random.default_rng(seed).random(len(y)) < kept_share)
    train, rest = train_test_split(
        np.flatnonzero(kept), test_size=0.5, stratify=y[kept], random_state=seed
    )
    held_out = train_test_split(rest, test_size=0.5, stratify=y[rest], random_state=seed)
    return [(X[rows], y[rows]) for rows in (train, *held_out)]


def one_split(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    train, validation, (X_test, y_test) = parts(X, y, seed)
    forest = RandomForestClassifier(TREES, random_state=seed).fit(*train)
    default = prune(forest, *validation)
    with warnings.catch_warnings(action="ignore"):  # It says what is measured here.
        for_error = prune(forest, *validation, metric="error")
    size = len(default.selected_)
    first = sum(tree.predict_proba(X_test)[:, 1] for tree in forest.estimators_[:size])
    models = {"forest": forest, "default": default, "for_error": for_error}
    return {
        **{
            name: roc_auc_score(y_test, own.predict_proba(X_test)[:, 1])
            for name, own in models.items()
        },
        "first_trees": roc_auc_score(y_test, first),
        "trees": size,
        "error": 1 - default.score(X_test, y_test),
        "forest_error": 1 - forest.score(X_test, y_test),
    }
