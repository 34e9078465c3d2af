"""What pruning costs in ROC AUC where a class is rare, and when `prune` warns.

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


def measure() -> Iterator[Row]:
    results = []
    for name, (X, y) in tasks():
        splits = pd.DataFrame(one_split(X, y, seed) for seed in range(SPLITS))
        results.append(splits)
        mean = splits.mean()
        yield Row(
            f"Rare class, {name}: AUC of prune(metric='roc_auc')",
            f"the forest's {mean.forest:.4f}, its first trees' {mean.first_trees:.4f}",
            f"{mean.ranked:.4f} with {mean.trees:.0f} trees (by default {mean.default:.4f})",
            "within 0.015, above the first trees",
            mean.forest - 0.015 <= mean.ranked > mean.first_trees,
        )
    every = pd.concat(results)
    lost = np.array([every.forest - every.default, every.forest - every.ranked])
    warned = np.array([every.default_warned, every.ranked_warned])
    for case, runs, target, lowest, highest in (
        ("over 0.02", lost > 0.02, "most", 0.5, 1),
        ("under 0.005", lost < 0.005, "< 5%", 0, 0.05),
    ):
        yield Row(
            f"Rare classes: warnings where {case} of the test AUC is lost",
            f"by default {warned[0, runs[0]].sum()} of {runs[0].sum()}",
            f"{warned[runs].sum()} of {runs.sum()}",
            target,
            lowest <= warned[runs].mean() <= highest,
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
    result = {"forest": roc_auc_score(y_test, forest.predict_proba(X_test)[:, 1])}
    for name, metric in (("default", None), ("ranked", "roc_auc")):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = prune(forest, *validation, metric=metric)
        result[name] = roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])
        result[f"{name}_warned"] = any("AUC" in str(each.message) for each in caught)
    result["trees"] = size = len(model.selected_)
    first = sum(tree.predict_proba(X_test)[:, 1] for tree in forest.estimators_[:size])
    return {**result, "first_trees": roc_auc_score(y_test, first)}
