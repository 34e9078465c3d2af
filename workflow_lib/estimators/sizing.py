"""`adequate_size` and `AdequateSizeClassifier`: how many members are enough."""

import warnings
from collections.abc import Iterator
from copy import copy
from itertools import chain
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.seeds import as_rng, draw_seed
from workflow_lib.core.voting import two_largest
from workflow_lib.core.words import quoted
from workflow_lib.estimators.parallel_inputs import (
    check_between,
    check_count,
    count_votes,
    member_votes,
    out_of_bag_votes,
    pool_and_rows,
    unbiased_votes,
)
from workflow_lib.estimators.tags import with_input_tags
from workflow_lib.pools.adapters import as_pool, checked_rows, class_codes
from workflow_lib.pools.refusals import refuse_unsupported
from workflow_lib.sequential.sizing import (
    BANFIELD_BLOCK,
    running_accuracy,
    size_by_banfield,
    size_by_doubling,
    size_for_rows,
)
from workflow_lib.sequential.vote_log import VoteLog
from workflow_lib.trees.wrappers import unwrapped

GROWABLE = (RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier)
SIZING_RULES = ("doubling", "banfield")
ROWS_TO_EXPECT_A_RARE_CLASS = 50


@usual_float_errors
def adequate_size(
    ensemble: Any,
    X: Any,
    confidence: float = 0.99,
    *,
    out_of_bag: bool = False,
    max_size: int = 100_000,
) -> int:
    """T*: the fewest members that give an infinite ensemble's label on this share of the rows.

    It is estimated from this ensemble's votes (Hernández-Lobato, 2009), and is odd. An answer far
    above the ensemble's own size is rough: grow the ensemble and ask again, as
    `AdequateSizeClassifier` does.

    Parameters
    ----------
    ensemble
        A fitted forest, bagging or voting classifier, or a list of fitted classifiers.
    X : (rows, features)
        Rows that the ensemble was not fitted on. They need no labels. On the training rows in
        their order, only out-of-bag votes count.
    out_of_bag : bool
        Says that `X` is the training rows, which otherwise has to be told from the votes.
    max_size : int
        Returned, with a warning, if no size up to it will do. None will while the votes are tied
        on more than 2 * (1 - confidence) of the rows.
    """
    check_between("confidence", confidence, 0.5, 1)
    check_count("max_size", max_size)
    pool, rows = pool_and_rows(ensemble, X)
    if out_of_bag:
        votes = out_of_bag_votes(unwrapped(ensemble)[0], pool, rows)
    else:
        votes = unbiased_votes(ensemble, pool, rows)
    counts = count_votes(votes, len(rows), len(pool.classes))
    _warn_of_classes_never_favoured(counts, pool.classes)
    size = size_for_rows(counts, confidence, max_size)
    if size is None:
        first, second = two_largest(counts)
        warnings.warn(
            f"no size up to max_size={max_size} reaches confidence={confidence} by the votes of "
            f"these {len(pool.members)} members, which are tied on "
            f"{np.count_nonzero((first == second) & (first > 0))} of {len(rows)} rows. Double the "
            "ensemble and ask again, or lower the confidence.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return size or int(max_size)


def _warn_of_classes_never_favoured(counts: np.ndarray, classes: np.ndarray) -> None:
    """A class that should be among the rows, by its share of the votes, yet wins on none."""
    expected_rows = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).sum(axis=0)
    wins = np.bincount(counts.argmax(axis=1), minlength=len(classes))
    constant = wins.max() == len(counts) >= ROWS_TO_EXPECT_A_RARE_CLASS
    ignored = classes[(wins == 0) & ((expected_rows >= 3) | constant)]
    if len(ignored):
        warnings.warn(
            f"The votes never favour the class {quoted(ignored)} on these {len(counts):,} rows. "
            "This size only keeps the labels stable, and may be far too small to rank rows by "
            "a rare class. For that, use prune(..., metric='roc_auc').",
            stacklevel=4,
        )


class AdequateSizeClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Grow an ensemble until it is large enough. It predicts by majority, ties to the first class.

    Parameters
    ----------
    estimator : unfitted random forest, extra trees, BaggingClassifier or None
        Its `n_estimators` is ignored. None is a default random forest.
    confidence : float
        For "doubling": the share of rows on which to match an infinite ensemble.
    rule : "doubling" or "banfield"
        Start with 100 members and grow to `adequate_size`, at most doubling each time
        (Hernández-Lobato, 2009); or grow until out-of-bag accuracy stalls (Banfield et al., 2007).
    max_size : int
        Growth ends here, with a warning.
    random_state : int, RandomState or None
        None takes the estimator's.

    Attributes
    ----------
    estimator_
        An ordinary fitted ensemble of `estimator`'s class, with `n_estimators_` members.
    n_estimators_, n_grown_ : int
        The members that were kept, and those that were judged on the way.
    converged_ : bool
        False if `max_size` ended the growth.
    """

    def __init__(
        self,
        estimator: Any = None,
        confidence: float = 0.99,
        *,
        rule: str = "doubling",
        max_size: int = 10_000,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.confidence = confidence
        self.rule = rule
        self.max_size = max_size
        self.random_state = random_state

    @usual_float_errors
    def fit(self, X: Any, y: Any, *, X_val: Any = None) -> Self:
        """Grow on `X`, `y`. Judge by out-of-bag votes, or by those on the unlabelled `X_val`."""
        self._check_parameters(X_val)
        batches: list[Any] = []
        votes = self._grow(batches, X, y, X_val)
        first_votes, pool = next(votes), as_pool(batches[0])
        log = VoteLog(chain([first_votes], votes), len(pool.classes))
        if self.rule == "banfield":
            accuracies = running_accuracy(log.running_counts(), class_codes(pool, y))
            sizing = size_by_banfield(accuracies, self.max_size)
        else:
            sizing = size_by_doubling(log.running_counts(), self.confidence, self.max_size)
        self.estimator_ = _joined(batches, sizing.size)
        self._pool, self.classes_ = as_pool(self.estimator_), pool.classes
        self.n_estimators_, self.n_grown_ = sizing.size, sizing.grown
        self.converged_ = not sizing.capped
        if sizing.capped:
            warnings.warn(
                f"the ensemble was not yet large enough at max_size={self.max_size}.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.estimator_.feature_names_in_

    @usual_float_errors
    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes): the shares of the votes."""
        check_is_fitted(self)
        rows = checked_rows(self._pool, X)
        counts = count_votes(member_votes(self._pool, rows), len(rows), len(self.classes_))
        return counts / self.n_estimators_

    def predict(self, X: Any) -> np.ndarray:
        """The majority's label for each row."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    def __sklearn_tags__(self) -> Tags:
        return with_input_tags(super().__sklearn_tags__(), self._ensemble())

    def _ensemble(self) -> Any:
        return RandomForestClassifier() if self.estimator is None else self.estimator

    def _check_parameters(self, X_val: Any) -> None:
        check_between("confidence", self.confidence, 0.5, 1)
        check_count("max_size", self.max_size)
        if self.rule not in SIZING_RULES:
            raise UserError(unknown_name("rule", self.rule, SIZING_RULES))
        if self.rule == "banfield" and X_val is not None:
            raise UserError("the rule 'banfield' uses out-of-bag accuracy, and takes no X_val.")
        if not isinstance(self._ensemble(), GROWABLE):
            refuse_unsupported(unwrapped(self._ensemble())[0])
            raise UserError(
                f"a {type(self._ensemble()).__name__} cannot be grown. Pass an unfitted random "
                "forest, extra trees or BaggingClassifier, or ask adequate_size() about it."
            )

    def _grow(self, batches: list[Any], X: Any, y: Any, X_val: Any) -> Iterator[np.ndarray]:
        """Yield new members' votes without end, adding the ensembles that hold them to `batches`.

        A warm start will not do: after one, bagging forgets which rows its earlier members saw.
        """
        template = clone(self._ensemble()).set_params(
            n_estimators=BANFIELD_BLOCK, oob_score=False, warm_start=False
        )
        rng = as_rng(template.random_state if self.random_state is None else self.random_state)
        rows = None
        while True:
            batch = clone(template).set_params(random_state=draw_seed(rng)).fit(X, y)
            batches.append(batch)
            pool = as_pool(batch)
            # Every batch is fitted on the same rows, and so encodes them alike.
            rows = rows or pool_and_rows(batch, X if X_val is None else X_val)[1]
            if X_val is None:
                yield from out_of_bag_votes(batch, pool, rows)
            else:
                yield from member_votes(pool, rows)


def _joined(batches: list[Any], size: int) -> Any:
    """One ensemble of the batches' first `size` members."""
    joined = copy(batches[0]).set_params(n_estimators=size)
    for name in ("estimators_", "estimators_features_"):
        if hasattr(joined, name):
            setattr(joined, name, [each for own in batches for each in getattr(own, name)][:size])
    return joined
