"""The rivals of the flash benchmark, each tuned within the same bytes.

Every setting gets as many leaves as fill the flash. It is judged by its error on a held-out quarter
of the training rows, or on each quarter in turn if they are few. The best is fitted again on all
of them. The winner of a smaller budget stays if no larger model beats it.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from benchmarks.flash_programs import Compiled, CProgram, from_emlearn, from_ensprune, from_m2cgen
from benchmarks.harness import Labelled
from workflow_lib.trees.form import Model

FULL_ENOUGH = 0.94
CORRECTIONS = 4
MOST_ROUNDS = 200
MOST_ROWS_FOR_FOLDS = 1000
FEWEST_BYTES = 8
"""No rival stores a leaf in fewer."""


@dataclass(frozen=True)
class Setting:
    """`make` gives an unfitted model of about so many leaves, or None if they are too few.

    Settings of one `kind` take about the same bytes for a leaf.
    """

    kind: Hashable
    make: Callable[[float], Model | None]
    source: Callable[[Model], CProgram]
    hard_votes: bool = False


def forest_settings(X: np.ndarray, n_classes: int) -> Iterator[Setting]:
    def make(trees: int, columns: str | float, leaves: float) -> Model | None:
        if leaves < 2 * trees:
            return None
        return RandomForestClassifier(
            trees,
            criterion="entropy",
            max_features=columns,
            max_leaf_nodes=int(leaves / trees),
            bootstrap=trees > 3,
            random_state=0,
        )

    shapes: list[tuple[int, Any]] = [(1, 1.0), *product((3, 7, 15, 31, 63), ("sqrt", 0.5))]
    for bits, (trees, columns) in product((0, 4), shapes):
        source = partial(from_emlearn, leaf_bits=bits)
        yield Setting(bits, partial(make, trees, columns), source, hard_votes=not bits)


def boosted_settings(
    n_classes: int, source: Callable[[Model], CProgram], bins: tuple[int, ...]
) -> Iterator[Setting]:
    def make(size: int, step: float, max_bin: int, leaves: float) -> Model | None:
        rounds = min(int(leaves / size / (n_classes if n_classes > 2 else 1)), MOST_ROUNDS)
        if not rounds:
            return None
        return LGBMClassifier(
            n_estimators=rounds,
            num_leaves=size,
            learning_rate=min(step / rounds**0.5, 1.0),
            max_bin=max_bin,
            min_child_samples=10,
            reg_lambda=1.0,
            n_jobs=1,
            verbose=-1,
        )

    for max_bin, size, step in product(bins, (2, 4, 8, 16, 32), (0.5, 1.0, 2.0)):
        yield Setting((max_bin, size > 4), partial(make, size, step, max_bin), source)


RIVALS: dict[str, Callable[[np.ndarray, int], Iterator[Setting]]] = {
    "emlearn": forest_settings,
    "m2cgen": lambda X, count: boosted_settings(count, from_m2cgen, (255,)),
    # Few bins let splits share their thresholds, which this layout rewards.
    "lightgbm": lambda X, count: boosted_settings(count, partial(from_ensprune, X=X), (255, 15)),
}


def tuned(name: str, train: Labelled, budgets: Sequence[int]) -> Iterator[Compiled | None]:
    """The rival's best model within each of the rising budgets, or None. Rows are shuffled."""
    settings = list(RIVALS[name](train[0], train[1].max() + 1))
    best = None
    best_losses = np.inf, np.inf
    for most in budgets:
        leaves = _leaves_that_fill(settings, train, most)
        losses = [_held_out_losses(one, leaves[one.kind], train) for one in settings]
        for own, setting in sorted(zip(losses, settings, strict=True), key=lambda pair: pair[0]):
            if own >= best_losses:
                break
            if found := _filled(setting, train, most, leaves[setting.kind], CORRECTIONS):
                best = found[0]
                best_losses = own
                break
        yield best


def _leaves_that_fill(settings: list[Setting], train: Labelled, most: int) -> dict[Hashable, float]:
    """For each kind of setting, to judge by one from the middle of its list."""
    leaves: dict[Hashable, float] = {}
    for kind in dict.fromkeys(one.kind for one in settings):
        alike = [one for one in settings if one.kind == kind]
        tries = (_filled(one, train, most, most / 20, 2) for one in alike[len(alike) // 2 :: -1])
        found = next(filter(None, tries), None)
        leaves[kind] = min(found[1] * most / found[0].size, most / FEWEST_BYTES) if found else 0
    return leaves


def _held_out_losses(setting: Setting, leaves: float, train: Labelled) -> tuple[float, float]:
    """The error, and the log loss to break its ties."""
    X, y = train
    model = setting.make(leaves)
    if model is None:
        return np.inf, np.inf
    folds = list(StratifiedKFold(4).split(X, y))[: 4 if len(y) <= MOST_ROWS_FOR_FOLDS else 1]
    shares = np.vstack(
        [_shares(model.fit(X[fit], y[fit]), X[held], setting.hard_votes) for fit, held in folds]
    )
    truth = np.concatenate([y[held] for _, held in folds])
    return np.mean(shares.argmax(axis=1) != truth), log_loss(truth, shares, labels=model.classes_)


def _shares(model: Model, X: np.ndarray, hard_votes: bool) -> np.ndarray:
    if not hard_votes:
        return model.predict_proba(X)
    votes = np.array([tree.predict(X) for tree in model.estimators_])
    return (votes[:, :, None] == model.classes_).mean(axis=0)


def _filled(
    setting: Setting, train: Labelled, most: int, leaves: float, corrections: int
) -> tuple[Compiled, float] | None:
    """The largest that fits of a few tries, and the leaves that it was allowed."""
    best = None
    tries = 0
    while tries < corrections or best is None:
        model = setting.make(leaves)
        if model is None:
            break
        compiled = Compiled(setting.source(model.fit(*train)))
        if compiled.size <= most:
            if best is not None and compiled.size <= best[0].size:
                break
            best = compiled, leaves
            if compiled.size >= FULL_ENOUGH * most:
                break
        leaves *= min(most / compiled.size, 4) * (0.97 if compiled.size > most else 1)
        tries += 1
    return best
