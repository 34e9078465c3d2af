"""The check on entry for pools: our walk of the trees must give scikit-learn's own answers."""

import warnings
from typing import Any

import numpy as np
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier

from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.pools.adapters import checked_rows
from workflow_lib.pools.members import Member, Pool, Rows
from workflow_lib.sequential.stopping import StoppingTable
from workflow_lib.trees.checks import check_wrappers, misread
from workflow_lib.trees.early_walk import PackedTrees, pack_trees, poll_trees
from workflow_lib.trees.libraries.forests import Forest
from workflow_lib.trees.probes import (
    beside_thresholds,
    changed_tables,
    sample_of,
    with_gaps,
)
from workflow_lib.trees.rows import as_numbers, transformed
from workflow_lib.trees.sklearn_forests import encoding_steps, first_members, without_workers
from workflow_lib.trees.sklearn_trees import category_counts
from workflow_lib.trees.wrappers import has_foreign_wrapper, unwrapped

CHECKED_ROWS = 64
CHECKED_MEMBERS = 8
"""All of a forest's trees are stored alike, and asking each takes longer than most pruning."""

_FORESTS = (RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier)


@usual_float_errors
def check_on_entry(ensemble: Any, pool: Pool, X: Any) -> None:
    """Refuse an ensemble whose trees, as `pool` walks them, do not give its own probabilities.

    It is tried on some rows of `X`, and on those rows with gaps and with unseen categories. The
    walk is scikit-learn's own, so thresholds need no check here; `checked_packing` has that one.
    """
    forest, steps = unwrapped(ensemble)
    trees = [member for member in pool.members if member.is_tree]
    if not trees:
        return
    with warnings.catch_warnings(action="ignore"):  # The real work repeats those that matter.
        sample = sample_of(X, CHECKED_ROWS)
        rows = checked_rows(pool, sample)
        if isinstance(forest, _FORESTS) and pool.is_forest:
            reached = transformed(steps, sample)
            _check_forest(forest, pool, reached)
            if has_foreign_wrapper(ensemble):
                check_wrappers(ensemble, Forest(forest), sample, reached)
        elif not pool.has_categories:
            for member in trees[:CHECKED_MEMBERS]:
                _check_tree(member, rows, len(pool.classes))


def _check_tree(member: Member, rows: Rows, n_classes: int) -> None:
    try:
        given = member.estimator.predict_proba(member.view(rows))
    except ValueError:  # Not every tree takes gaps.
        return
    if not np.allclose(given, member.predict_proba(rows, n_classes)[:, member.codes]):
        raise UserError(misread(member.estimator, "on the given rows"))


def _check_forest(forest: Any, pool: Pool, sample: Any) -> None:
    count = len(pool.members)
    if type(forest) in _FORESTS:  # A subclass may need all its trees.
        count = min(count, CHECKED_MEMBERS)
    few = without_workers(first_members(forest, count))
    counts = category_counts(forest.estimators_[0])
    coded = [] if counts is None else np.flatnonzero(counts).tolist()
    steps = encoding_steps(forest)
    for where, X in [("on the given rows", sample), *changed_tables(sample, coded)]:
        try:
            given = few.predict_proba(X)
        except ValueError:  # Not every forest takes such rows.
            continue
        rows = Rows(as_numbers(transformed(steps, X)))
        walked = [member.predict_proba(rows, len(pool.classes)) for member in pool.members[:count]]
        if not np.allclose(given, np.mean(walked, axis=0)):
            raise UserError(misread(forest, where))


@usual_float_errors
def checked_packing(pool: Pool, table: StoppingTable) -> PackedTrees | None:
    """The pool's trees for the compiled walk, or None if they cannot take it.

    That walk must cast the trees' own votes, on cells beside their thresholds and on gaps.
    """
    if not pool.is_forest or pool.n_features is None or pool.has_categories:
        return None
    n_classes = len(pool.classes)
    trees = [member.tree(n_classes) for member in pool.members]
    packed = pack_trees(trees, pool.n_features, n_classes)
    probes = beside_thresholds(trees[:CHECKED_MEMBERS], pool.n_features, np.float32, CHECKED_ROWS)
    rows = Rows(np.vstack([probes, with_gaps(probes)]))
    poll = poll_trees(packed, rows.float32, table)
    asked = poll.asked
    counts = np.zeros_like(poll.counts)
    for position, member in enumerate(pool.members[: asked.max()]):
        counts[np.arange(len(rows)), member.predict(rows)] += position < asked
    if not np.array_equal(counts, poll.counts):
        raise UserError(misread(pool.members[0].estimator, "beside its thresholds"))
    return packed
