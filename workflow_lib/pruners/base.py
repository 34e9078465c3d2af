"""The one interface of all pruning methods."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import replace
from typing import Annotated, ClassVar, get_args

import numpy as np
from pydantic import Field

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection, VotingRule

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, le=1)]

INPUTS = ("train", "probabilities", "trees", "mixed", "metric")


class Pruner(ABC):
    """A pruning method. Its parameters are its constructor's arguments.

    Attributes
    ----------
    needs : collection of "train", "probabilities", "trees", "mixed", "metric"
        What the `Problem` must hold besides validation votes.
    uses : collection of the same
        What it should hold as well, where that is available.
    source : str
        A citation, for `ensprune methods` and the report.
    """

    needs: ClassVar[Collection[str]] = ()
    uses: ClassVar[Collection[str]] = ()
    source: ClassVar[str] = ""

    @abstractmethod
    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        """Choose members. All randomness must come from `rng`, and `problem` must not change."""


def needed_inputs(pruner: Pruner) -> frozenset[str]:
    """The optional parts of a `Problem` that this pruner cannot do without."""
    return _inputs(pruner, pruner.needs)


def wanted_inputs(pruner: Pruner) -> frozenset[str]:
    """The optional parts of a `Problem` to prepare for this pruner."""
    return needed_inputs(pruner) | _inputs(pruner, pruner.uses)


def _inputs(pruner: Pruner, declared: Collection[str]) -> frozenset[str]:
    names = {declared} if isinstance(declared, str) else set(declared)
    for name in names.difference(INPUTS):
        raise UserError(f"{type(pruner).__name__}: {unknown_name('need', name, INPUTS)}")
    # The trees' nodes come with the training votes, and their class shares are the probabilities.
    return frozenset(names | ({"train", "probabilities"} if "trees" in names else set()))


def run_pruner(pruner: Pruner, problem: Problem, rng: np.random.Generator) -> Selection:
    """Call `select`, checking what goes in and what comes out."""
    _check_problem(pruner, problem)
    answer = pruner.select(problem, rng)
    if isinstance(answer, list | tuple | range | np.ndarray):
        answer = Selection(np.asarray(answer))
    if not isinstance(answer, Selection):
        raise UserError(f"select() must return a Selection, but returned {answer!r}.")
    _check_selection(answer, problem)
    return replace(answer, indices=answer.indices.astype(np.intp))


def _check_problem(pruner: Pruner, problem: Problem) -> None:
    name = type(pruner).__name__
    if "train" in pruner.needs and problem.train is None:
        raise UserError(f"{name} needs the pool's training rows: pass train=(X_train, y_train).")
    if "probabilities" in pruner.needs and problem.validation.probabilities is None:
        raise UserError(f"{name} needs class probabilities, and some members give none.")
    if "trees" in pruner.needs and problem.trees is None:
        raise UserError(f"{name} needs every member to be a scikit-learn decision tree.")
    if "mixed" in pruner.needs and problem.mixed is None:
        raise UserError(
            f"{name} needs mixed rows, which are made only for scikit-learn decision trees, and "
            "not for many validation rows or columns. Name them in `uses` to go on without them."
        )
    size = getattr(pruner, "size", None)
    if isinstance(size, int) and size > problem.n_members:
        raise UserError(f"size is {size}, but the pool has only {problem.n_members} members.")


def _check_selection(selection: Selection, problem: Problem) -> None:
    indices, weights = selection.indices, selection.weights
    if indices.ndim != 1 or len(indices) == 0:
        raise UserError(f"the selection must be a non-empty list of members, not {indices!r}.")
    if indices.dtype.kind not in "iu":
        hint = " Use np.flatnonzero(mask)." if indices.dtype == bool else ""
        raise UserError(f"the selection's indices must be integers, not {indices.dtype}.{hint}")
    outside = indices[(indices < 0) | (indices >= problem.n_members)]
    if len(outside):
        raise UserError(
            f"the selection has index {outside[0]}, but members are 0 to {problem.n_members - 1}."
        )
    if len(np.unique(indices)) < len(indices):
        raise UserError("the selection repeats an index. List it once, and give it a weight.")
    if weights is not None and not (
        weights.shape == indices.shape and np.all(np.isfinite(weights) & (weights > 0))
    ):
        raise UserError("the selection needs one finite, positive weight for each index.")
    order = np.asarray(selection.diagnostics.get("order", indices))
    in_pool = order.dtype.kind in "iu" and np.isin(order, np.arange(problem.n_members)).all()
    if order.ndim != 1 or not (len(order) and in_pool):
        raise UserError('the diagnostic "order" must be a list of members of the pool.')
    if selection.voting not in get_args(VotingRule):
        raise UserError(unknown_name("voting rule", selection.voting, get_args(VotingRule)))
    if selection.voting == "average" and problem.validation.probabilities is None:
        raise UserError(
            "averaging needs probabilities: every member must give them, and the pruner must "
            "declare needs = ('probabilities',)."
        )
