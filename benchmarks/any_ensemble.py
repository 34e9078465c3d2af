"""Five LightGBM folds: shrunk as one against one by one, and a curve against its largest model."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from benchmarks.harness import Row, catalogue_split
from workflow_lib import shrink, shrink_curve
from workflow_lib.data.resampling import Shares
from workflow_lib.data.splits import Part

TASKS = ("german", "spambase", "segment", "vehicle")
SPLITS = 2
FOLDS = 5
MAX_BYTES = 100_000
CURVE_BUDGETS = [12_500, 25_000, 50_000, 100_000, 200_000, 400_000]


def measure(part: str = "") -> Iterator[Row]:
    """`part` is "folds" or "curve", or else both run."""
    if part != "curve":
        yield from _mean_against_each()
    if part != "folds":
        yield from map(_curve_against_largest, ("spambase", "satimage"))


def _folds(task: str, seed: int) -> tuple[list[LGBMClassifier], Part, Part]:
    parts = catalogue_split(task, Shares(train=2, validation=0, test=1), seed)
    train = parts["train"]
    splits = StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(train.X, train.y)
    folds = [
        LGBMClassifier(n_jobs=1, verbose=-1).fit(train.X[rows], train.y[rows]) for rows, _ in splits
    ]
    return folds, train, parts["test"]


def _mean_against_each() -> Iterator[Row]:
    scores = np.array([[_scores(task, seed) for seed in range(SPLITS)] for task in TASKS])
    by_task = scores.mean(axis=1)
    for position, name in enumerate(("error", "log loss")):
        whole, together, apart = by_task[:, :, position].T
        yield Row(
            f"Test {name} of the mean of {FOLDS} folds, shrunk to {MAX_BYTES:,} bytes",
            "Each fold shrunk to a fifth of that, and then averaged",
            f"{together.mean():.4f} against {apart.mean():.4f}, and lower on "
            f"{(together < apart).sum()} of {len(TASKS)} tasks; the folds have {whole.mean():.4f}",
        )


def _scores(task: str, seed: int) -> list[tuple[float, float]]:
    """The error and log loss of the folds, of their shrunk mean, and of the shrunk folds."""
    folds, train, test = _folds(task, seed)
    shrunk = partial(shrink, X=train.X, y=train.y, random_state=seed)
    together = [shrunk(folds, max_bytes=MAX_BYTES)]
    apart = [shrunk(fold, max_bytes=MAX_BYTES / FOLDS) for fold in folds]
    scores = []
    for models in (folds, together, apart):
        shares = np.mean([model.predict_proba(test.X) for model in models], axis=0)
        scores.append((np.mean(shares.argmax(axis=1) != test.y), log_loss(test.y, shares)))
    return scores


def _curve_against_largest(task: str) -> Row:
    folds, train, test = _folds(task, 0)
    given = folds, train.X, train.y
    shrink(folds[0], train.X, size=1)  # Loads the compiled code.
    started = time.process_time()
    shrink(*given, max_bytes=max(CURVE_BUDGETS), random_state=0)
    between = time.process_time()
    shrink_curve(*given, test=(test.X, test.y), budgets=CURVE_BUDGETS, random_state=0)
    curve = time.process_time() - between
    largest = between - started
    return Row(
        f"A curve of six budgets up to {max(CURVE_BUDGETS):,} bytes, for {FOLDS} folds on {task}",
        "Shrinking to the largest alone",
        f"{curve / largest:.1f} times the CPU time ({curve:.1f} s against {largest:.1f} s)",
    )
