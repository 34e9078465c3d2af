"""`EarlyStoppingClassifier`: a majority vote that asks only as many members as each row needs."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.estimators.parallel_inputs import (
    check_between,
    count_votes,
    member_votes,
    pool_and_rows,
)
from workflow_lib.estimators.tags import with_input_tags
from workflow_lib.pools.adapters import checked_rows
from workflow_lib.pools.entry_check import checked_packing
from workflow_lib.pools.members import Rows
from workflow_lib.sequential.stopping import RULES, Poll, poll_members, stopping_table
from workflow_lib.trees.early_walk import poll_trees


class EarlyStoppingClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Ask an ensemble's members in their order, and stop once a row's majority is clear.

    The rules are those of Hernández-Lobato, Martínez-Muñoz and Suárez (2009 and 2011). They assume
    members that were made independently and alike, so boosting is refused. Each member casts one
    vote, whatever its probabilities, and a tie goes to the first of `classes_`. Only `predict`
    stops early.

    Parameters
    ----------
    estimator : ensemble, list of fitted classifiers or None
        A forest, bagging or voting classifier, or a pipeline that ends in one. A clone is fitted,
        unless it is in a `FrozenEstimator`. None is a default random forest.
    confidence : float
        How probable it must be that the leader stays the leader. Above 0.5 and at most 1.
    rule : "infinite" or "finite"
        Whether the leader must match an infinite ensemble, or the vote of all members at hand.
        "finite" stops no later, and at a confidence of 1 always gives that vote.

    Attributes
    ----------
    estimator_
        The fitted ensemble.
    classes_ : (classes,)
    """

    def __init__(
        self, estimator: Any = None, confidence: float = 0.99, *, rule: str = "infinite"
    ) -> None:
        self.estimator = estimator
        self.confidence = confidence
        self.rule = rule

    @usual_float_errors
    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Fit the ensemble unless it is frozen, and precompute the stopping table."""
        check_between("confidence", self.confidence, 0.5, 1, or_high=True)
        if self.rule not in RULES:
            raise UserError(unknown_name("rule", self.rule, RULES))
        ensemble = self._ensemble()
        if not isinstance(ensemble, FrozenEstimator | list | tuple):
            ensemble = clone(ensemble).fit(X, y, **fit_params)
        pool, _ = pool_and_rows(ensemble, X)
        self._table = stopping_table(len(pool.members), float(self.confidence), self.rule)
        self._trees = checked_packing(pool, self._table)
        self._pool = pool
        self.estimator_ = ensemble
        self.classes_ = pool.classes
        return self

    @property
    def n_features_in_(self) -> int:
        return self._first_step().n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self._first_step().feature_names_in_

    def predict(self, X: Any) -> np.ndarray:
        """The leading label for each row."""
        codes = self._poll(X).predictions
        return self.classes_[codes]

    @usual_float_errors
    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes): the whole ensemble's probabilities. Every member is asked.

        Stopping favours lopsided counts, which would be too rough and too extreme to rank rows by.
        A list gives the mean of its members' probabilities. Without any, it is the share of votes.
        """
        check_is_fitted(self)
        if hasattr(self.estimator_, "predict_proba"):
            return self.estimator_.predict_proba(X)
        pool = self._pool
        rows = checked_rows(pool, X)
        n_classes = len(self.classes_)
        if isinstance(self.estimator_, list | tuple) and pool.has_probabilities:
            totals = sum(member.predict_proba(rows, n_classes) for member in pool.members)
        else:
            totals = count_votes(member_votes(pool, rows), len(rows), n_classes)
        return np.asarray(totals) / len(pool.members)

    def votes_used(self, X: Any) -> np.ndarray:
        """How many members are asked about each row."""
        return self._poll(X).asked

    def __sklearn_tags__(self) -> Tags:
        return with_input_tags(super().__sklearn_tags__(), self._ensemble())

    def _ensemble(self) -> Any:
        return RandomForestClassifier() if self.estimator is None else self.estimator

    def _first_step(self) -> Any:
        """What knows the input columns. Before `fit` there is none, and so no such attributes."""
        return self.estimator_[0] if isinstance(self.estimator_, list | tuple) else self.estimator_

    def _plain_rows(self, X: Any) -> np.ndarray | None:
        """`X` as float32, if it is an array that the full checks would pass without a word.

        Those checks take many times as long as the prediction of one row.
        """
        pool = self._pool
        if pool.steps or pool.feature_names is not None:
            return None
        if type(X) is not np.ndarray or X.dtype.kind not in "fiub" or not X.size:
            return None
        rows = X.astype(np.float32, copy=False)
        is_valid = rows.shape[1:] == (pool.n_features,) and not np.count_nonzero(np.isinf(rows))
        return rows if is_valid else None

    @usual_float_errors
    def _poll(self, X: Any) -> Poll:
        trees = getattr(self, "_trees", None)
        if trees is not None and (plain := self._plain_rows(X)) is not None:
            return poll_trees(trees, plain, self._table)
        check_is_fitted(self)
        rows = checked_rows(self._pool, X)
        if trees is not None and not sparse.issparse(rows.given):
            return poll_trees(trees, rows.float32, self._table)
        still_open: Rows = rows

        def ask(member: int, positions: np.ndarray) -> np.ndarray:
            nonlocal still_open
            if len(positions) < len(still_open):
                still_open = rows.take(positions)
            return self._pool.members[member].predict(still_open)

        return poll_members(ask, len(rows), len(self.classes_), self._table)
