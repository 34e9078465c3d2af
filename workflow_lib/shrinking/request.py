"""What a user asks for, and the number of trees that meets it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.shrinking.models import labelled_forest_rows
from workflow_lib.shrinking.overlap import fresh_rows
from workflow_lib.shrinking.quality import pickled_bytes
from workflow_lib.shrinking.shrinker import Shrinker

ROUNDING = 1e-12


@dataclass(frozen=True)
class Request:
    """At most one of a size, a byte budget and a tolerance. See `shrink`."""

    size: int | None = None
    max_bytes: float | None = None
    tolerance: float | None = None
    validation: tuple[Any, Any] | None = None

    def check(self, n_trees: int) -> None:
        """Refuse what makes no sense for a forest of this size, before any work."""
        asked = {"size": self.size, "max_bytes": self.max_bytes, "tolerance": self.tolerance}
        given = [name for name, value in asked.items() if value is not None]
        if len(given) > 1:
            raise UserError(f"{' and '.join(given)} each set the size. Give one.")
        if not _within(self.size, Integral, 1, n_trees):
            raise UserError(
                f"size is {self.size!r}, but the forest has {n_trees} trees: give a whole number "
                f"from 1 to {n_trees}."
            )
        if not _within(self.max_bytes, Real, 1, np.inf):
            raise UserError(f"max_bytes is {self.max_bytes!r}: give a positive number of bytes.")
        if not _within(self.tolerance, Real, 0, 1 - ROUNDING):
            raise UserError(
                f"tolerance is {self.tolerance!r}: give a share of the rows from 0 to below 1, "
                "such as 0.01 for one point of error."
            )
        if self.validation is not None and self.tolerance is None:
            raise UserError("validation rows serve only to judge a tolerance. Give that too.")
        if self.validation is not None and not (
            isinstance(self.validation, tuple | list) and len(self.validation) == 2
        ):
            raise UserError("validation must be a pair, (X, y).")

    def meet(self, shrinker: Shrinker, bytes_of: Callable[[Any], int] = pickled_bytes) -> Any:
        """The model that was asked for."""
        if self.max_bytes is not None:
            size = _most_within_bytes(shrinker, self.max_bytes, bytes_of)
        elif self.tolerance is None:
            size = self.size or max(shrinker.n_trees // 10, 1)
        else:
            if self.validation is None:
                size = _fewest_out_of_bag(shrinker, self.tolerance)
            else:
                size = _fewest_on_validation(shrinker, self.tolerance, *self.validation)
            if size == shrinker.n_trees:
                message = f"No smaller model is within {self.tolerance:g}: all trees are kept."
                warnings.warn(message, stacklevel=3)
        return shrinker.of_size(int(size))


def _within(value: Any, kind: Any, lowest: float, highest: float) -> bool:
    if value is None:
        return True
    return isinstance(value, kind) and not isinstance(value, bool) and lowest <= value <= highest


def _first_size(holds: Callable[[int], bool], largest: int, growth: float) -> int:
    """The first size that holds, or `largest + 1`: by growing steps, then by bisection."""
    failed, size = 0, 1
    while not holds(size):
        if size == largest:
            return largest + 1
        failed, size = size, min(max(size + 1, int(size * growth)), largest)
    while size - failed > 1:
        middle = (failed + size) // 2
        failed, size = (failed, middle) if holds(middle) else (middle, size)
    return size


def _most_within_bytes(shrinker: Shrinker, budget: float, bytes_of: Callable[[Any], int]) -> int:
    measured = cache(lambda size: bytes_of(shrinker.of_size(size)))
    size = _first_size(lambda size: measured(size) > budget, shrinker.n_trees, growth=2) - 1
    if size == 0:
        raise UserError(
            f"no model fits in {budget:,.0f} bytes: the smallest, of one tree, takes "
            f"{measured(1):,} bytes. Allow that many, or fit a forest of smaller trees "
            "(max_leaf_nodes, min_samples_leaf)."
        )
    return size


def _fewest_out_of_bag(shrinker: Shrinker, tolerance: float) -> int:
    """Judged on untouched trees: refitted leaves have seen every row, so none is out of bag."""
    if shrinker.out_of_bag is None:
        raise UserError(
            "a tolerance needs rows to judge by, and there are no out-of-bag rows: the forest "
            "drew no samples (bootstrap=False), or these are not its training rows in their "
            "order. Give held-out rows as validation, or ask for a size or a number of bytes."
        )
    errors = shrinker.out_of_bag.error_curve(shrinker.rng)
    return int(np.argmax(errors <= errors[-1] + tolerance + ROUNDING)) + 1


def _fewest_on_validation(shrinker: Shrinker, tolerance: float, X: Any, y: Any) -> int:
    rows, codes = labelled_forest_rows(shrinker.model, X, y)
    fresh, note = fresh_rows(rows, shrinker.rows, "validation")
    if len(fresh) < len(codes):
        warnings.warn(note, stacklevel=4)

    def error(model: Any) -> float:
        return float(np.mean((model.predict_proba(X).argmax(axis=1) != codes)[fresh]))

    allowed = error(shrinker.model) + tolerance + ROUNDING
    first = _first_size(
        lambda size: error(shrinker.of_size(size)) <= allowed, shrinker.n_trees, 1.2
    )
    return min(first, shrinker.n_trees)
