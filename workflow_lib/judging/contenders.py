"""The models that a verdict compares."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import Metric
from workflow_lib.core.words import quoted
from workflow_lib.judging.rivals import retrained
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.trees.families import booster_of, estimator_like, is_booster
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import answers, classes_of, count_rounds, first_rounds

OWN_ROWS = ("full", "first", "shrunk", "retrained", "constant")


class Contenders:
    """The fitted `models` by name, which share `classes`. Those are None for regression."""

    def __init__(self, full: Model, small: Model, rivals: Mapping[str, Model]) -> None:
        self.classes, self._rounds = classes_of(full), count_rounds(full)
        size = _count_trees(small)
        is_larger = size > self._rounds and pickled_bytes(small) > pickled_bytes(full)
        if np.isnan(size) or is_larger or not self._takes(small):
            raise UserError("small was not shrunk from this forest. Pass the full forest first.")
        if not isinstance(rivals, Mapping):
            raise UserError("rivals must map names to fitted models, as in {'mine': model}.")
        for name, rival in rivals.items():
            if name in OWN_ROWS or not isinstance(name, str):
                raise UserError(f"a rival's name must be a text other than {quoted(OWN_ROWS)}.")
            if not self._takes(rival):
                raise UserError(
                    f"the rival {name!r} is not a fitted model for the same task and labels."
                )
        first = first_rounds(full, min(int(size), self._rounds))
        self.models = {"full": full, "first": first, "shrunk": small, **rivals}

    def add_retrained(
        self, X: Table, y: Any, metric: Metric, rng: np.random.Generator
    ) -> list[str]:
        """Train the rival of the small model's bytes. Returns a note if there can be none."""
        full, budget = self.models["full"], pickled_bytes(self.models["shrunk"])
        rival = retrained(
            estimator_like(full, self.classes is not None),
            X,
            y,
            budget,
            rng,
            metric,
            lambda model: pickled_bytes(booster_of(model) if is_booster(full) else model),
            whole_trees=self._rounds * budget / pickled_bytes(full),
        )
        if rival is None:
            return [f"No retrained model fits in {budget:,} bytes."]
        self.models["retrained"] = booster_of(rival) if is_booster(full) else rival
        return []

    def add_constant(self, labels: np.ndarray) -> None:
        """The best answer that ignores the rows: their commonest class, or their mean."""
        constant = DummyRegressor() if self.classes is None else DummyClassifier()
        self.models["constant"] = constant.fit(np.zeros((len(labels), 1)), labels)

    def count_trees(self, name: str) -> float:
        return 0 if name == "constant" else _count_trees(self.models[name])

    def first_trees(self) -> Iterator[tuple[int, Model]]:
        """The first 1, 2, 4 and so on of the full model's trees, and the model "first"."""
        sizes = {2**power for power in range((self._rounds // 2).bit_length())}
        for size in sorted({*sizes, int(self.count_trees("first"))}):
            yield size, first_rounds(self.models["full"], size)

    def _takes(self, model: Model) -> bool:
        own = getattr(as_estimator(model), "classes_", None)
        if own is None or self.classes is None:
            return own is self.classes and hasattr(model, "predict")
        return set(np.asarray(own).tolist()) <= set(self.classes.tolist())


def as_estimator(model: Model) -> Model:
    """The model with scikit-learn's `predict`, which a bare booster lacks."""
    if not is_booster(model):
        return model
    return _BoostedNumbers(model) if classes_of(model) is None else _BoostedClasses(model)


class _BoostedNumbers:
    def __init__(self, booster: Model) -> None:
        self.booster, self.classes_ = booster, classes_of(booster)

    def predict(self, X: Table) -> np.ndarray:
        return answers(self.booster, X)


class _BoostedClasses(_BoostedNumbers):
    def predict_proba(self, X: Table) -> np.ndarray:
        return answers(self.booster, X)

    def predict(self, X: Table) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


def _count_trees(model: Model) -> float:
    """Its trees, rounds or kept members, or NaN if it is another kind of model."""
    with suppress(UserError):
        return count_rounds(model)
    return len(model.selected_) if hasattr(model, "selected_") else np.nan
