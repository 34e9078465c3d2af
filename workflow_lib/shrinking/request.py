"""What a user asks for, and the search for the model that meets it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.model_files.pickles import longest_pickle_bytes
from workflow_lib.scorers import GivenMetric, as_metric
from workflow_lib.shrinking.distillation import Budget
from workflow_lib.shrinking.shrinker import Shrinker
from workflow_lib.shrinking.tolerance import first_size, within_tolerance
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import classes_of, count_rounds, read

FULL_ENOUGH = 0.93
"""A model that takes this share of the bytes asked for is not fitted again."""

BytesOf = Callable[[Model], int]


@dataclass(frozen=True)
class Request:
    """The arguments of `shrink` that say how small, and by which means."""

    size: int | None = None
    max_bytes: float | None = None
    tolerance: float | None = None
    validation: Any = None
    metric: GivenMetric | None = None
    regrow: bool = True
    refit: bool = True
    n_jobs: int | None = None

    def meet(
        self,
        model: Model,
        X: Table,
        y: Table | None,
        rng: np.random.Generator,
        bytes_of: BytesOf = longest_pickle_bytes,
    ) -> Model:
        """The model that was asked for."""
        n_trees, metric = count_rounds(model), as_metric(self.metric, classes_of(model))
        self._check(n_trees, metric.name, y is not None)
        if X is None:
            raise UserError("shrink needs X: the rows that the model was fitted on, or others.")
        prepare = partial(
            Shrinker,
            refit=self.refit,
            rng=rng,
            regrow=self.regrow,
            n_jobs=self.n_jobs,
            for_labels=not metric.needs_probabilities,
        )
        if self.tolerance is not None:
            held_out = self.validation
            if held_out is not None and not isinstance(held_out, tuple | list):
                held_out = held_out, None
            return within_tolerance(prepare, model, X, y, self.tolerance, metric, held_out, rng)
        shrinker = prepare(model, X, y)
        if self.max_bytes is None:
            return shrinker.of_size(int(self.size or max(n_trees // 10, 1)))
        search = _leaves_within_bytes if shrinker.spends_leaves else _trees_within_bytes
        return search(shrinker, self.max_bytes, bytes_of)

    def _check(self, n_trees: int, metric: str, labelled: bool) -> None:
        """Refuse what makes no sense for a model of this size, before any work."""
        asked = {"size": self.size, "max_bytes": self.max_bytes, "tolerance": self.tolerance}
        given = [name for name, value in asked.items() if value is not None]
        if len(given) > 1:
            raise UserError(f"{' and '.join(given)} each set the size. Give one.")
        if not _within(self.size, Integral, 1, n_trees):
            raise UserError(
                f"size is {self.size!r}, but the model has {n_trees} trees or rounds: give a whole "
                f"number from 1 to {n_trees}."
            )
        if not _within(self.max_bytes, Real, 1, np.inf):
            raise UserError(f"max_bytes is {self.max_bytes!r}: give a positive number of bytes.")
        if metric == "error" and not _within(self.tolerance, Real, 0, np.nextafter(1, 0)):
            raise UserError(
                f"tolerance is {self.tolerance!r}: give a share of the rows from 0 to below 1, "
                "such as 0.01 for one point of error."
            )
        if not _within(self.tolerance, Real, 0, np.inf):
            raise UserError(
                f"tolerance is {self.tolerance!r}: give the {metric} to give up, from 0."
            )
        if self.n_jobs == 0 or not _within(self.n_jobs, Integral, -np.inf, np.inf):
            raise UserError(f"n_jobs is {self.n_jobs!r}: give a number of threads, or -1 for all.")
        if self.validation is not None and self.tolerance is None:
            raise UserError("validation rows serve only to judge a tolerance. Give that too.")
        paired = isinstance(self.validation, tuple | list)
        if self.validation is not None and (len(self.validation) != 2 if paired else labelled):
            raise UserError("validation must be a pair, (X, y).")


def _within(value: Any, kind: Any, lowest: float, highest: float) -> bool:
    if value is None:
        return True
    return isinstance(value, kind) and not isinstance(value, bool) and lowest <= value <= highest


def _trees_within_bytes(shrinker: Shrinker, most: float, bytes_of: BytesOf) -> Model:
    of_size = cache(shrinker.of_size)
    size = first_size(lambda size: bytes_of(of_size(size)) > most, shrinker.n_trees, 2) - 1
    if size == 0:
        raise UserError(
            f"no model fits in {most:,.0f} bytes: the smallest, of one tree, takes "
            f"{bytes_of(of_size(1)):,} bytes. Allow that many, or let the trees be regrown."
        )
    return of_size(size)


def _leaves_within_bytes(shrinker: Shrinker, most: float, bytes_of: BytesOf) -> Model:
    """Three small models give the bytes of a tree and of a leaf, and so a budget.

    That is nearly exact for a pickle. For a compressed file, each fit corrects the next's budget.
    """
    per_round = shrinker.trees_per_round
    probes = [
        shrinker.within(Budget(leaves * rounds * per_round, rounds), rough=True)
        for rounds, leaves in ((1, 2), (3, 2), (3, 40))
    ]
    best, sizes = probes[0], [bytes_of(probe) for probe in probes]
    if sizes[0] > most:
        raise UserError(
            f"no model fits in {most:,.0f} bytes: the smallest, of one tree with one split, takes "
            f"{sizes[0]:,} bytes. Allow that many."
        )
    n_leaves = [_shape(probe)[1] for probe in probes]
    per_leaf = max((sizes[2] - sizes[1]) / max(n_leaves[2] - n_leaves[1], 1), 1)
    tree_cost = max((sizes[1] - sizes[0]) / (2 * per_round * per_leaf) - 2, 0) + 0.1
    least = per_round * (2 + tree_cost)
    leaves = least + (most - sizes[0]) / per_leaf
    # Leaves that were not regrown may compress much better.
    if (
        leaves > shrinker.n_leaves / 4
        and bytes_of(whole := shrinker.of_size(shrinker.n_trees)) <= most
    ):
        return whole
    taken, tries = 0, 0
    while leaves > least + 0.5 and (tries < 3 or not taken):
        budget = Budget(min(leaves, shrinker.n_leaves + shrinker.n_trees), None, tree_cost)
        small = shrinker.within(budget)
        size, (n_trees, used) = bytes_of(small), _shape(small)
        if size <= most:
            best, taken = (small, size) if size >= taken else (best, taken)
            if size >= FULL_ENOUGH * most or used < 0.8 * budget.leaves_of(n_trees):
                break
        tries += 1
        scale = max(1 - 0.02 * tries, 0.5) * (most - sizes[0]) / max(size - sizes[0], 1)
        leaves = least + (min(budget.leaves, used + n_trees * tree_cost) - least) * scale
    return best


def _shape(model: Model) -> tuple[int, int]:
    """The trees and the leaves of the first tree model."""
    trees = read(model).trees
    return len(trees), sum(len(tree.values) for tree in trees)
