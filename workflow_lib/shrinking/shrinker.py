"""One model and its rows, from which a model of any smaller size can be had."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from workflow_lib.core.errors import UserError
from workflow_lib.core.seeds import draw_seed
from workflow_lib.core.words import quoted
from workflow_lib.pools.adapters import one_output
from workflow_lib.shrinking.boosting import boosted
from workflow_lib.shrinking.distillation import Budget, Distillation
from workflow_lib.shrinking.regrowing import FOCUS, regrown
from workflow_lib.shrinking.selection import Selector
from workflow_lib.trees.calibrated import is_wrapped, tree_models, with_tree_models
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.models import classes_of, count_rounds, first_rounds, read, rows_of, write
from workflow_lib.trees.routing import scores
from workflow_lib.trees.wrappers import unwrapped

MOST_ROWS = 1_000_000


class Shrinker:
    """Does the work that all sizes share. A size's result does not depend on the others asked.

    The arguments are those of `shrink`. With `for_labels` false, a forest's probabilities count
    as much far from a tie as near one.
    """

    def __init__(
        self,
        model: Model,
        X: Table,
        y: Table | None,
        refit: bool,
        rng: np.random.Generator,
        regrow: bool = False,
        n_jobs: int | None = None,
        for_labels: bool = True,
    ) -> None:
        self.model, regrow = model, regrow and refit
        self._focus = FOCUS if for_labels and not is_wrapped(model) else 0.0
        self.parts = [
            _Part(inner, rows, y, refit, regrow, is_wrapped(model), n_jobs, rng)
            for inner, rows in tree_models(model, X)
        ]
        self.n_trees = self.parts[0].full.n_rounds
        self.n_leaves = self.parts[0].n_leaves
        self.trees_per_round = len(self.parts[0].full.trees) // self.n_trees
        # Cutting a forest's own trees takes new leaf values, which would break a constraint.
        self.spends_leaves = regrow or (refit and not self.parts[0].full.monotonic.any())

    def of_size(self, size: int) -> Model:
        """A new model of `size` trees or rounds. All of them give a plain copy."""
        return with_tree_models(
            self.model, (part.of_size(size, self._focus) for part in self.parts)
        )

    def within(self, budget: Budget, rough: bool = False) -> Model:
        """A new model with this budget for each tree model. A `rough` one sees fewer rows."""
        smaller = (part.within(budget, rough, self._focus) for part in self.parts)
        return with_tree_models(self.model, smaller)


class _Part:
    """The same for one tree model. A `faithful` one feeds a calibration, so it ignores labels."""

    def __init__(
        self,
        model: Model,
        X: Table,
        y: Table | None,
        refit: bool,
        regrow: bool,
        faithful: bool,
        n_jobs: int | None,
        rng: np.random.Generator,
    ) -> None:
        self.model, self.full, self.rows = model, read(model), rows_of(model, X)
        self.n_leaves = sum(len(tree.values) for tree in self.full.trees)
        inner, truth = unwrapped(model)[0], truth_of(model, y, self.rows.shape[0])
        if self.rows.shape[0] < 2:
            raise UserError("X has one row. Give the rows that the model was fitted on.")
        if truth is not None and _guesses(self.full, self.rows, truth):
            warnings.warn(
                "The model does no better than chance on the rows that it is shrunk with. Check "
                "the labels, and the order of the columns.",
                stacklevel=4,
            )
        truth, forest = None if faithful else truth, inner if self.full.averaged else None
        threads = effective_n_jobs(n_jobs or getattr(inner, "n_jobs", None) or 1)
        self._selector = self._distillation = None
        if regrow:
            self._distillation = Distillation(forest, self.full, self.rows, truth, rng, threads)
        elif forest is not None:
            self._selector = Selector(model, self.full, self.rows, truth, refit, rng, threads)
        elif refit:
            raise UserError(
                "a boosted model's leaves cannot be refitted without regrowing its trees. Let it "
                "regrow, or keep its first rounds untouched with refit=False (--no-refit)."
            )
        self._seed = draw_seed(rng)

    def of_size(self, size: int, focus: float) -> Model:
        if size >= self.full.n_rounds or not (self._selector or self._distillation):
            return first_rounds(self.model, min(size, count_rounds(self.model)))
        if self._selector:
            return self._selector.of_size(size)
        leaves = size * self.n_leaves / self.full.n_rounds
        if not self.full.averaged:  # The first rounds are often the largest.
            first = self.full.trees[: size * len(self.full.base)]
            leaves = max(leaves, sum(len(tree.values) for tree in first))
        return self.within(Budget(leaves, size), False, focus)

    def within(self, budget: Budget, rough: bool, focus: float) -> Model:
        if self._selector:
            return self._selector.within(budget)
        assert self._distillation
        fit: Callable[..., TreeSum]
        if self.full.averaged:
            fit, count = partial(regrown, focus=focus), 40_000 + 150 * budget.leaves**0.75
        else:  # Each class has its own trees, and they all learn from the same rows.
            fit, count = boosted, 30_000 + 30 * budget.leaves / len(self.full.base) ** 0.5
        targets = self._distillation.targets(1 if rough else min(count, MOST_ROWS))
        small = fit(self.full, targets, budget, np.random.default_rng(self._seed))
        return write(self.model, small)


def truth_of(model: Model, y: Table | None, n_rows: int, name: str = "y") -> np.ndarray | None:
    """`y` as positions in the model's classes, or for regression as numbers."""
    if y is None:
        return None
    labels, classes = one_output(y), classes_of(model)
    if len(labels) != n_rows:
        raise UserError(f"X has {n_rows} rows, but {name} has {len(labels)} labels.")
    if pd.isna(labels).any():
        raise UserError(
            f"{name} has missing labels (NaN or None). Leave those rows out, or pass {name}=None."
        )
    if classes is None:
        numbers = np.asarray(pd.to_numeric(labels, errors="coerce"), dtype=float)
        if not np.isfinite(numbers).all():
            wrong = quoted(pd.unique(labels[~np.isfinite(numbers)]))
            raise UserError(
                f"the model is a regressor, but {name} has {wrong}: not finite numbers."
            )
        return numbers
    position = {label: code for code, label in enumerate(classes.tolist())}
    codes = np.array([position.get(label, -1) for label in labels.tolist()], dtype=np.intp)
    if (codes < 0).any():
        raise UserError(
            f"{name} has the labels {quoted(pd.unique(labels[codes < 0]))} in {(codes < 0).sum()} "
            f"of its rows, but the model knows only {quoted(classes, 20)}."
        )
    return codes


def _guesses(full: TreeSum, X: Table, truth: np.ndarray) -> bool:
    """Whether the answers suit the labels no better than shuffled ones, on a sample of rows."""
    sample = slice(None, None, max(len(truth) // 2000, 1))
    truth, answers = truth[sample], full.answers(scores(full, X[sample]))
    centred = answers - answers.mean(axis=0)
    if full.classes is None:
        gains = centred * (truth - truth.mean())
    else:
        gains = centred[np.arange(len(truth)), truth]
    return bool(len(truth) >= 50 and gains.mean() < 2 * gains.std() / len(truth) ** 0.5)
