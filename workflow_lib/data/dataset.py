"""A data set as the workflow holds it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Dataset:
    """Numbers only: categories and labels are codes in sorted order, and missing cells are NaN."""

    X: np.ndarray  # (rows, features) float64
    y: np.ndarray  # (rows,) int16; float64 for regression, where `classes` is empty.
    classes: list[str]
    columns: list[str]
    categorical: np.ndarray  # (features,) bool
    groups: np.ndarray | None = None  # Rows of one group stay in one part of a split.
    credit: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def is_regression(self) -> bool:
        return not self.classes

    def summary(self) -> dict[str, Any]:
        """One row of the report's table of data sets."""
        return {
            "rows": len(self.y),
            "features": len(self.columns),
            "categorical": int(self.categorical.sum()),
            "classes": len(self.classes),
            "missing cells": int(np.isnan(self.X).sum()),
            "notes": " ".join(self.notes),
            "credit": self.credit,
        }


@dataclass(frozen=True)
class Source:
    """A data set, located. For votes, `folds` has each fold's "votes", "train" and "test" files."""

    path: str | None  # None for a generator.
    recipe: dict[str, Any]  # All that decides the loaded data set, with digests, as JSON values.
    folds: list[dict[str, str]] = field(default_factory=list)

    @property
    def fixed_splits(self) -> int | None:
        """How many splits the files dictate, or None if the study decides."""
        is_fixed = len(self.folds) > 1 or any("test" in fold for fold in self.folds)
        return len(self.folds) if is_fixed else None

    @property
    def is_regression(self) -> bool:
        return self.recipe.get("task") == "regression"

    @property
    def holds_votes(self) -> bool:
        return "votes" in self.recipe
