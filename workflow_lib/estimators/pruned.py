"""`PrunedEnsembleClassifier`: split, train and prune, as one scikit-learn estimator."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.sampling import stratified_holdout
from workflow_lib.core.seeds import as_rng, draw_seed
from workflow_lib.core.selection import VotingRule
from workflow_lib.estimators.pruned_ensemble import PrunedEnsemble
from workflow_lib.estimators.pruning import PruneRequest, prepared_method, prune_with
from workflow_lib.estimators.tags import with_input_tags
from workflow_lib.pools.adapters import as_pool, check_column_names, one_output
from workflow_lib.pools.members import Rows
from workflow_lib.pools.refusals import refuse_unsupported
from workflow_lib.pruners.base import needed_inputs
from workflow_lib.pruners.given import Method
from workflow_lib.scorers import GivenMetric
from workflow_lib.trees.rows import take_rows
from workflow_lib.trees.wrappers import unwrapped

Part = tuple[Any, np.ndarray]


class PrunedEnsembleClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Train an ensemble on some of the rows, and prune it on the others.

    Parameters
    ----------
    estimator : ensemble, list of classifiers or None
        Whatever `prune` takes; None is a default random forest. A clone is trained. One in a
        `FrozenEstimator` is only pruned, so fit on rows that `prune` takes. If the method needs
        training rows too, as "dep" does, half of the given rows then stand in for them.
    method, metric, voting
        As for `prune`.
    size : int or None
        How many members to keep. None leaves it to the method.
    method_params : dict or None
        The method's other parameters.
    validation_fraction : float
        The share of each class that is held out of training, to prune on.
    random_state : int, RandomState or None
        Seeds the split, the method, and any `random_state` in the estimator that is None.

    Attributes
    ----------
    pruned_ : PrunedEnsemble
        The kept members alone. Deploy this: a frozen `estimator` is pickled whole with its owner.
    selected_, estimators_, weights_, voting_, classes_
        Those of `pruned_`.
    """

    pruned_: PrunedEnsemble
    metric: GivenMetric | None = None  # For pickles from before there was one.

    def __init__(
        self,
        estimator: Any = None,
        method: Method = "auto",
        *,
        size: int | None = None,
        metric: GivenMetric | None = None,
        voting: VotingRule | None = None,
        method_params: dict[str, Any] | None = None,
        validation_fraction: float = 0.25,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.size = size
        self.metric = metric
        self.voting = voting
        self.method_params = method_params
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    @usual_float_errors
    def fit(self, X: Any, y: Any) -> Self:
        """Train the ensemble unless it is frozen, and prune it."""
        params = self._method_parameters()
        metric = params.pop("metric", self.metric)
        pruner, metric = prepared_method(self.method, params, self.voting, metric)
        share = self.validation_fraction
        if not (isinstance(share, Real) and 0 < share < 1):
            raise UserError(f"validation_fraction must lie between 0 and 1, but is {share!r}.")
        validation = self._checked(X, y)
        ensemble = self._ensemble()
        rng = as_rng(self.random_state)
        request = PruneRequest(pruner, self.voting, metric, rng, not _is_frozen(ensemble))
        train = None
        if _is_frozen(ensemble):
            if not isinstance(ensemble, FrozenEstimator | list | tuple):
                ensemble = clone(ensemble).fit(*validation)  # Only what surrounds the members.
            as_pool(ensemble)
            if "train" in needed_inputs(pruner):
                train, validation = _split(*validation, 0.5, rng)
        else:
            refuse_unsupported(unwrapped(ensemble)[0])
            train, validation = _split(*validation, share, rng)
            ensemble = _trained(ensemble, train, rng)
        self.pruned_ = prune_with(request, ensemble, validation, train)
        for name in ("selected_", "estimators_", "weights_", "voting_", "classes_"):
            setattr(self, name, getattr(self.pruned_, name))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes): the share of votes, or the mean of probabilities, by `voting_`."""
        check_is_fitted(self, "pruned_")
        if not self.pruned_.pool_.steps:  # A pipeline's own steps say which columns it takes.
            check_column_names(getattr(self, "feature_names_in_", None), X)
        return self.pruned_.predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        """The label for each row. Ties go to the first of `classes_`."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    def __sklearn_tags__(self) -> Tags:
        return with_input_tags(super().__sklearn_tags__(), self._ensemble())

    def _ensemble(self) -> Any:
        return RandomForestClassifier() if self.estimator is None else self.estimator

    def _method_parameters(self) -> dict[str, Any]:
        params = dict(self.method_params or {})
        for name in {"size", "metric", "voting"}.intersection(params):
            if getattr(self, name) is not None:
                raise UserError(f"{name} is given twice: take it out of method_params.")
        return params if self.size is None else {**params, "size": self.size}

    def _checked(self, X: Any, y: Any) -> Part:
        """`X` stays as it is, since only the ensemble knows which columns and types it takes."""
        if y is None:
            raise UserError("fit requires y to be passed, but the target y is None.")
        X = Rows(X).given
        validate_data(self, X, skip_check_array=True)
        one_output(y)
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        check_consistent_length(X, labels)
        return X, labels


def _is_frozen(model: Any) -> bool:
    """Whether fitting would leave every member as it is."""
    if isinstance(model, Pipeline):
        return _is_frozen(model.steps[-1][1])
    if isinstance(model, VotingClassifier):
        return _is_frozen([member for _, member in model.estimators if member != "drop"])
    if isinstance(model, list | tuple):
        return all(map(_is_frozen, model))
    return isinstance(model, FrozenEstimator)


def _split(X: Any, y: np.ndarray, share: float, rng: np.random.Generator) -> tuple[Part, Part]:
    """Training and validation rows, stratified. Every class keeps a row for training."""
    held = stratified_holdout(np.unique(y, return_inverse=True)[1], share, rng)
    if not held.any():
        raise UserError(f"too few rows to hold out {share:.0%} for pruning: n_samples={len(y)}.")
    train, validation = np.flatnonzero(~held), np.flatnonzero(held)
    return (take_rows(X, train), y[train]), (take_rows(X, validation), y[validation])


def _trained(model: Any, train: Part, rng: np.random.Generator) -> Any:
    if isinstance(model, list | tuple):
        return [_trained(member, train, rng) for member in model]
    if isinstance(model, FrozenEstimator):
        return model
    model = clone(model)
    unset = [name for name, value in model.get_params().items() if value is None]
    model.set_params(**{name: draw_seed(rng) for name in unset if name.endswith("random_state")})
    return model.fit(*train)
