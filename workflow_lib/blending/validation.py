"""The loss of a whole blending procedure, on rows that did not choose the weights."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.blending.folds import deal_folds
from workflow_lib.blending.methods.table import BlendMethod
from workflow_lib.blending.pool import BlendPool
from workflow_lib.core.seeds import named_rng


@dataclass(frozen=True)
class CrossValidation:
    """Runs the method anew without each fold, and predicts that fold with the result."""

    pool: BlendPool
    method: BlendMethod
    folds: int
    seed: int
    groups: np.ndarray | None = None

    def loss(self) -> float:
        """Of all the folds' predictions together, so that no fold need have every class."""
        pool = self.pool
        fold_of = deal_folds(pool.y, self.folds, named_rng(self.seed, "folds"), self.groups)
        predicted = np.empty(pool.predictions.shape[1:])
        for fold in np.unique(fold_of).tolist():
            is_held = fold_of == fold
            rng = named_rng(self.seed, "fold", fold)
            mixture = self.method(pool.of_rows(np.flatnonzero(~is_held)), rng).chosen.mixture
            held = [pool.predictions[member][is_held] for member in mixture.kept]
            predicted[is_held] = mixture.pooling.combine(held, mixture.weights[mixture.kept])
        return pool.loss_of(predicted)
