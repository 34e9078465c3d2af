"""What the tools for parallel ensembles share: checks of their arguments, and counting votes."""

from collections.abc import Iterator
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.votes import Votes
from workflow_lib.core.voting import class_counts
from workflow_lib.estimators.out_of_bag import unseen_marks
from workflow_lib.estimators.seen_rows import (
    MEMBERS_TO_TELL_THE_ORDER,
    TESTED_ROWS,
    are_training_rows,
)
from workflow_lib.pools.adapters import as_pool, checked_rows
from workflow_lib.pools.entry_check import check_on_entry
from workflow_lib.pools.members import Pool, Rows
from workflow_lib.sequential.vote_log import NO_VOTE

# The log of a chance too small to happen: that no member drew any of the last few rows.
IMPOSSIBLE = -30


def check_between(name: str, value: Any, low: float, high: float, *, or_high: bool = False) -> None:
    """Refuse anything but a number above `low` and below `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and (low < value < high or (or_high and value == high))):
        upper = f"at most {high}" if or_high else f"below {high}"
        raise UserError(f"{name} must be above {low} and {upper}, but is {value!r}.")


def check_count(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise UserError(f"{name} must be a whole number of at least 1, but is {value!r}.")


def pool_and_rows(ensemble: Any, X: Any) -> tuple[Pool, Rows]:
    """A user's fitted ensemble and rows, after the check on entry."""
    pool = as_pool(ensemble)
    rows = checked_rows(pool, X)
    if not len(rows):
        raise UserError("X has no rows.")
    check_on_entry(ensemble, pool, Rows(X).given)
    return pool, rows


def member_votes(pool: Pool, rows: Rows) -> Iterator[np.ndarray]:
    """Each member's class codes, (rows,)."""
    return (member.predict(rows) for member in pool.members)


def unbiased_votes(ensemble: Any, pool: Pool, rows: Rows) -> Iterator[np.ndarray]:
    """`member_votes`, but if these turn out to be the training rows, only out-of-bag ones."""
    first = rows.take(np.arange(min(len(rows), TESTED_ROWS)))
    said = np.array(list(islice(member_votes(pool, first), MEMBERS_TO_TELL_THE_ORDER)))
    n_classes = len(pool.classes)
    tested = Votes(said, class_counts(said, n_classes).argmax(axis=1), n_classes)
    if not are_training_rows(ensemble, pool, rows, tested, labelled=False):
        return member_votes(pool, rows)
    unseen = unseen_marks(ensemble, len(pool.members), len(rows))
    pairs = zip(unseen, member_votes(pool, rows), strict=True)
    return (np.where(own, votes, NO_VOTE) for own, votes in pairs)


def out_of_bag_votes(ensemble: Any, pool: Pool, rows: Rows) -> Iterator[np.ndarray]:
    """`member_votes` on the training rows, with `NO_VOTE` on those that a member has seen."""
    samples = getattr(ensemble, "estimators_samples_", None)
    if samples is None or len(samples) != len(pool.members):
        raise UserError(
            f"this {type(ensemble).__name__} does not record which rows each member saw, so it "
            "has no out-of-bag votes. Give validation or unlabelled rows instead."
        )
    fitted_on = 1 + max(int(own.max()) for own in samples)
    draws = sum(map(len, samples))
    if fitted_on > len(rows) or draws * np.log(fitted_on / len(rows)) < IMPOSSIBLE:
        raise UserError(
            f"out-of-bag votes need the training rows in their order, but X has {len(rows)} rows "
            f"and the members drew from {fitted_on}."
        )
    if all(np.bincount(own, minlength=len(rows)).all() for own in samples):
        raise UserError(
            f"every member of this {type(ensemble).__name__} saw every row "
            f"(n_samples={len(rows)}), so it has no out-of-bag votes. Set bootstrap=True, or give "
            "validation or unlabelled rows."
        )
    for votes, seen in zip(member_votes(pool, rows), samples, strict=True):
        votes[seen] = NO_VOTE
        yield votes


def count_votes(votes: Iterator[np.ndarray], n_rows: int, n_classes: int) -> np.ndarray:
    """Votes per class, (rows, classes), holding one member's votes at a time."""
    counts, every_row = np.zeros((n_rows, n_classes + 1), dtype=np.int64), np.arange(n_rows)
    for codes in votes:
        counts[every_row, codes] += 1  # NO_VOTE is the spare column.
    return counts[:, :-1]
