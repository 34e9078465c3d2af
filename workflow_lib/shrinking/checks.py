"""The checks on the way in and on the way out, and the one write that every result passes."""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from workflow_lib.core.chunks import chunks
from workflow_lib.core.errors import UserError
from workflow_lib.pools.members import take_rows
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.shrinking.teachers.predictors import Predictor
from workflow_lib.trees.form import Model, Table, Tree, TreeSum
from workflow_lib.trees.models import first_rounds, library_of, read_checked, write
from workflow_lib.trees.routing import route
from workflow_lib.trees.sklearn_forests import subforest
from workflow_lib.trees.wrappers import rewrapped, unwrapped

CHECKED_ROWS = 2000
FEWEST_TO_TELL = 50


def no_better_than_chance(predictor: Predictor, X: Table, truth: np.ndarray) -> bool:
    """Whether the answers suit the labels no better than shuffled ones, on a sample of rows.

    Numbers are compared by their ranks, so that a few huge ones do not drown the rest.
    """
    if len(truth) < FEWEST_TO_TELL or not np.ptp(truth):
        return False
    sample = np.arange(0, len(truth), max(len(truth) // CHECKED_ROWS, 1))
    if predictor.classes is not None:  # A rare class must be among them.
        order = np.argsort(truth, kind="stable")
        place = np.arange(len(truth)) - np.searchsorted(truth[order], truth[order])
        sample = np.union1d(sample, order[place < CHECKED_ROWS // len(predictor.classes)])
    truth, answers = truth[sample], predictor.answers(take_rows(X, sample))
    if predictor.classes is None:
        said, known = rankdata(answers)[:, None], rankdata(truth)[:, None]
    else:
        said, known = answers, truth[:, None] == np.arange(answers.shape[1])
    said, known = said - said.mean(axis=0), known - known.mean(axis=0)
    # The mean and the variance of this sum over all orders of the labels are known exactly.
    variance = ((said.T @ said) * (known.T @ known)).sum() / (len(truth) - 1)
    return bool((said * known).sum() <= 2 * variance**0.5)


def checked_student(teacher: Teacher, form: TreeSum) -> Model:
    """The model of `form`, which its library answers as we do, and which keeps the guarantees."""
    own = {id(tree): position for position, tree in enumerate(teacher.outline.trees)}
    kept = [own[id(tree)] for tree in form.trees if id(tree) in own]
    if len(kept) == len(form.trees):
        student = _untouched(teacher, kept)
        read_checked(student, take_rows(teacher.given.X, np.arange(min(len(teacher.given), 100))))
    else:
        check_guarantees(form, teacher.outline, teacher.answer_range)
        student = write(teacher.shell, _counted(form, teacher.rows))
    _check_names(student, teacher.shell)
    return student


def check_guarantees(
    form: TreeSum, outline: TreeSum, answer_range: tuple[float, float] | None
) -> None:
    """Refuse trees that could break a guarantee on any row. A fit never should."""
    broken = []
    if answer_range is not None and not _stays_within(form, *answer_range):
        broken.append("range of answers")
    if outline.monotonic.any() and not all(_rises(tree, outline.monotonic) for tree in form.trees):
        broken.append("monotonic constraints")
    sets = outline.interactions
    if sets is not None and not all(_stays_apart(tree, sets) for tree in form.trees):
        broken.append("interaction constraints")
    if broken:
        raise UserError(f"the small model would not keep the full one's {' and '.join(broken)}.")


def _untouched(teacher: Teacher, kept: list[int]) -> Model:
    """The library's own trees, with all that it stores of them."""
    if teacher.outline.averaged:
        return rewrapped(teacher.shell, subforest(unwrapped(teacher.shell)[0], kept))
    return first_rounds(teacher.shell, len(kept) // len(teacher.outline.base))


def _counted(form: TreeSum, rows: Table) -> TreeSum:
    """With the given rows in each leaf, by which SHAP values and importances are weighed."""
    trees = []
    for chunk in chunks(len(form.trees), rows.shape[0] // 8):
        batch = form.trees[chunk]
        for tree, leaves in zip(batch, route(batch, rows, dtype=form.dtype), strict=True):
            trees.append(replace(tree, rows=np.bincount(leaves, minlength=len(tree.values))))
    return replace(form, trees=trees)


def _check_names(student: Model, shell: Model) -> None:
    ours, theirs = library_of(student), library_of(shell)
    if not np.array_equal(ours.classes, theirs.classes):  # type: ignore[arg-type]
        raise UserError("the small model would not keep the full one's classes.")
    if ours.column_names != theirs.column_names:
        raise UserError("the small model would not keep the full one's column names.")


def _stays_within(form: TreeSum, lowest: float, highest: float) -> bool:
    ends = np.array([(tree.values.min(), tree.values.max()) for tree in form.trees])
    low, high = form.base[0] + (ends.mean(axis=0) if form.averaged else ends.sum(axis=0))
    rounding = 1e-12 * max(abs(lowest), abs(highest))
    return bool(lowest - rounding <= low and high <= highest + rounding)


def _rises(tree: Tree, monotonic: np.ndarray) -> bool:
    """Whether at each constrained split, every leaf on one side is at most any on the other."""
    children, n_splits = tree.child_nodes, len(tree.column)
    lowest = np.concatenate([np.zeros(n_splits), tree.values[:, -1]])
    highest = lowest.copy()
    for split in reversed(range(n_splits)):
        lowest[split] = lowest[children[split]].min()
        highest[split] = highest[children[split]].max()
    signs = monotonic[tree.column]
    lower, upper = np.where(signs[:, None] > 0, children, children[:, ::-1])[signs != 0].T
    return bool((highest[lower] <= lowest[upper]).all())


def _stays_apart(tree: Tree, sets: tuple[frozenset[int], ...]) -> bool:
    """Whether the columns on each path are all in one of the sets."""
    allowed = {0: sets}
    for split, column in enumerate(tree.column.tolist()):
        left = tuple(one for one in allowed.pop(split) if column in one)
        if not left:
            return False
        allowed |= {child: left for child in tree.children[split].tolist() if child >= 0}
    return True
