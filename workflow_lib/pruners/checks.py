"""`check_pruner`: the contract that every pruning method keeps, tried on small pools."""

import pickle
import random
from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.problem import Problem
from workflow_lib.pools.members import Rows
from workflow_lib.pools.problems import build_problem
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pools.training import train_pool
from workflow_lib.pruners.base import Pruner, needed_inputs, run_pruner, wanted_inputs
from workflow_lib.pruners.given import Method, as_pruner, takes_parameter

MEMBERS = 20
TRIAL_SIZE = 3
ROWS = 90


@dataclass(frozen=True)
class Case:
    """A pool of random trees on noisy classes, and what is unusual about it."""

    description: str
    n_classes: int = 2
    n_members: int | None = None
    identical: bool = False
    perfect: bool = False
    absent_class: bool = False


ORDINARY = (Case("two classes"), Case("four classes", n_classes=4))
UNUSUAL = (
    Case("a class that no validation row has", n_classes=3, absent_class=True),
    Case("members that are all alike", identical=True),
    Case("members that are never wrong", identical=True, perfect=True),
    Case("a pool of two members", n_members=2),
    Case("a pool of one member", n_members=1),
)


def check_pruner(method: Method, **params: Any) -> None:
    """Raise `AssertionError`, naming the fault and the case, unless `method` keeps the contract.

    A method must return distinct members of the pool, exactly `size` of them if it has a size;
    draw random numbers from `rng` alone; change nothing in the problem; remember nothing between
    calls; and work with what it declares in `needs`, on degenerate pools too. How well it prunes
    is not judged.

    Parameters
    ----------
    method : str, Pruner, Pruner subclass or function
        As for `prune`.
    **params
        Its parameters.
    """
    name = method if isinstance(method, str) else getattr(method, "__name__", type(method).__name__)
    try:
        pruner = as_pruner(method, params)
        wanted = wanted_inputs(pruner)
        needed = needed_inputs(pruner)
        untried = takes_parameter(method, "size") and "size" not in params
        sized = as_pruner(method, {**params, "size": TRIAL_SIZE}) if untried else None
    except UserError as error:
        raise AssertionError(f"{name} cannot be built: {error}") from error

    trial = PrunerUnderTest(name, pruner, wanted, _size(pruner))
    trial.repeatable(*ORDINARY)
    # A method without `size` may have a count of its own under another name.
    least = (trial.size or 1) if hasattr(pruner, "size") else MEMBERS
    for case in UNUSUAL:
        if case.n_members is None or case.n_members >= least:
            trial.run(case)
    if needed != wanted:
        described = f"none of the optional inputs {sorted(wanted - needed)}"
        replace(trial, inputs=needed, may_refuse=True).run(Case(described))
    if sized is not None:
        for case in (ORDINARY[1], UNUSUAL[1]):
            PrunerUnderTest(f"{name} with size={TRIAL_SIZE}", sized, wanted, TRIAL_SIZE).run(case)


@dataclass(frozen=True)
class PrunerUnderTest:
    """One pruner under test, and the inputs that it is given."""

    name: str
    pruner: Pruner
    inputs: frozenset[str]
    size: int | None
    may_refuse: bool = False

    def fault(self, case: Case, what: str) -> AssertionError:
        return AssertionError(f"{self.name}, on a problem with {case.description}: {what}")

    def repeatable(self, earlier: Case, case: Case) -> None:
        """An unused copy must answer as the pruner does after it has seen another problem."""
        try:
            unused = replace(self, pruner=deepcopy(self.pruner))
        except TypeError:  # It holds something that cannot be copied, such as an open file.
            unused = self
        self.run(earlier)
        first = unused.run(case)
        if first != self.run(case):
            raise self.fault(
                case,
                "the same problem and seed gave two different selections. Draw random numbers "
                "from rng alone, and keep no state between calls.",
            )

    def run(self, case: Case) -> tuple[Any, ...]:
        """Check one call, and return its answer in a form that can be compared."""
        n_members = case.n_members or max(MEMBERS, 2 * (self.size or 0))
        original = _problem(case, n_members, self.inputs)
        problem, before = deepcopy(original), _global_random_state()
        try:
            selection = run_pruner(self.pruner, problem, np.random.default_rng(0))
        except UserError as error:
            if self.may_refuse:
                return ()
            raise self.fault(case, str(error)) from error
        except Exception as error:
            what = f"it raised {type(error).__name__}: {error}{_hint(error)}"
            raise self.fault(case, what) from error
        if _global_random_state() != before:
            raise self.fault(case, "it used or seeded a global random generator. Use rng alone.")
        for part in _changed_parts(original, problem, "problem"):
            raise self.fault(case, f"it changed {part}. Work on a copy.")
        if self.size is not None and selection.size != self.size:
            raise self.fault(case, f"size is {self.size}, but it kept {selection.size} members.")
        weights = None if selection.weights is None else selection.weights.tolist()
        return selection.indices.tolist(), weights, selection.voting


def _size(pruner: Pruner) -> int | None:
    size = getattr(pruner, "size", None)
    return int(size) if isinstance(size, int | np.integer) else None


def _hint(error: Exception) -> str:
    if "NoneType" not in str(error):
        return ""
    return ". Training votes, probabilities and trees can be None unless `needs` names them."


def _global_random_state() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def _changed_parts(original: Any, used: Any, path: str) -> Iterator[str]:
    """The arrays that differ, including those that were derived and cached on first use."""
    if is_dataclass(original):
        cached = (name for name in vars(used) if hasattr(type(original), name))
        for name in dict.fromkeys([*(field.name for field in fields(original)), *cached]):
            pair = getattr(original, name), getattr(used, name)
            yield from _changed_parts(*pair, f"{path}.{name}")
    elif not np.array_equal(original, used):
        yield path


@cache
def _problem(case: Case, n_members: int, inputs: Collection[str]) -> Problem:
    rng = np.random.default_rng(0)
    y = np.arange(2 * ROWS) % case.n_classes
    X = (rng.normal(size=(len(y), 5)) + 1.5 * np.eye(5)[y]).astype(np.float32)
    train, held = np.arange(ROWS), np.arange(ROWS, 2 * ROWS)
    if case.absent_class:
        held = held[y[held] != 1]
    if case.perfect:
        X[:] = y[:, None]
    spec = PoolSpec(kind="random_forest", size=1 if case.identical else n_members)
    pool, _ = train_pool(spec, X[train], y[train], case.n_classes, rng)
    if case.identical:
        pool = replace(pool, members=pool.members * n_members)
    return build_problem(pool, (Rows(X[held]), y[held]), (Rows(X[train]), y[train]), inputs)
