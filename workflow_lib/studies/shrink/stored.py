"""The models that the study's steps hand on: timed, weighed and pickled.

A file of models has a record for each split, which holds a `StoredModel` for each name in
scores.csv. Only the rule shrink_scores reads test rows, and it makes no model.
"""

import pickle
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.core.stopwatch import stopwatch
from workflow_lib.judging.sizes import count_trees, weigher
from workflow_lib.model_files.pickles import PROTOCOL
from workflow_lib.trees.form import Model

QUICK_COMPRESSION = 1


@dataclass(frozen=True)
class StoredModel:
    """A model, and what is known of it without test rows.

    Attributes
    ----------
    size : float
        Its trees or rounds, or NaN if it is another kind of model.
    n_bytes, max_bytes : int or None
        What it takes in the study's format, and what it was allowed.
    """

    pickled: bytes
    size: float
    n_bytes: int | None
    seconds: float | None = None
    max_bytes: int | None = None

    @classmethod
    def of(cls, model: Model, n_bytes: int | None, seconds: float | None = None) -> Self:
        pickled = zlib.compress(pickle.dumps(model, protocol=PROTOCOL), QUICK_COMPRESSION)
        return cls(pickled, count_trees(model), n_bytes, seconds)

    def load(self) -> Model:
        """A copy of its own for each caller, who may change it."""
        return pickle.loads(zlib.decompress(self.pickled))


@dataclass(frozen=True)
class Lesson:
    """What every small model of one split is made from, beside the full model.

    Attributes
    ----------
    X, y : (rows, features), (rows,)
        All rows but the test rows. `y` holds class codes, or numbers.
    has_gaps : bool
        Whether a model will meet missing cells.
    budgets : mapping
        The bytes of each target, by its name.
    """

    X: np.ndarray
    y: np.ndarray
    is_regression: bool
    has_gaps: bool
    budgets: dict[str, int]

    def weigher(self, format_name: str | None) -> Callable[[Model], int]:
        return weigher(format_name, self.X)


def split_streams(seed: int, dataset: str, split: int) -> tuple[int, np.random.Generator]:
    """The full model's seed, and the random numbers that every method gets at every target."""
    rng = named_rng(seed, dataset, split, "shrink")
    return draw_seed(rng), rng


def timed(fit: Callable[..., Model], *arguments: object, **keywords: object) -> tuple[Model, float]:
    """What the call returns, and the processor time that it took, without compiling."""
    with stopwatch(time.process_time) as elapsed:
        model = fit(*arguments, **keywords)
    return model, elapsed.seconds
