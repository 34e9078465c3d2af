"""The contract, and the faults that users report in other tools' selections."""

import inspect
from dataclasses import replace

import numpy as np
import pytest

from tests.support.problems import certain_votes, random_votes, select, tree_problem
from workflow_lib import Problem, Pruner, Selection, check_pruner
from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import load_reference
from workflow_lib.pruners.base import run_pruner
from workflow_lib.pruners.registry import BUILT_IN, method_reference

# These keep everything, or keep members by chance, so they need not find a good one.
BLIND = {"all", "all_averaged", "random", "dep_random", "dep_div", "pool_order"}
RANDOM = {"random", "ea", "pep", "mdep", "qp", "lazarevic", *(m for m in BUILT_IN if "dep" in m)}


def parameters(method):
    return inspect.signature(load_reference(method_reference(method))).parameters


def quick(method, **more):
    small = {"evaluations": 3000, "diversity": "behaviour", **more}
    return {name: value for name, value in small.items() if name in parameters(method)}


def with_trees(votes):
    return Problem(votes, votes, tree_problem(0, votes.n_members).trees)


@pytest.mark.parametrize("method", BUILT_IN)
def test_the_contract(method):
    check_pruner(method, **({"evaluations": 600} if "evaluations" in parameters(method) else {}))
    assert load_reference(method_reference(method)).source


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", sorted(set(BUILT_IN) - BLIND))
def test_one_perfect_member_among_wrong_ones_is_kept_alone(method, classes):
    y = np.arange(30) % classes
    predictions = np.array([(y + 1) % classes] * 5)
    predictions[3] = y
    problem = with_trees(certain_votes(predictions, y, classes))
    assert select(method, problem, **quick(method)).indices.tolist() == [3]


# The others seek disagreement, which coin flips have most of.
@pytest.mark.parametrize(
    "method", sorted(set(BUILT_IN) - BLIND - {"kappa", "giacinto", "lazarevic", "tree_matching"})
)
def test_good_members_come_before_coin_flips(method):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    wrong = rng.random((10, 2000)) < np.tile([0.5, 0.15], 5)[:, None]
    # MD aims at a margin of 0.075, which its first member already overshoots.
    params = quick(method, size=1 if method == "md" else 3, pick="margin")
    chosen = select(method, certain_votes(y ^ wrong, y), **params).indices
    assert set(chosen) <= {1, 3, 5, 7, 9}


@pytest.mark.parametrize("method", [name for name in BUILT_IN if not name.startswith("all")])
def test_a_size_gives_that_many_distinct_members(method):
    problem = tree_problem(3, 12, classes=3)
    for size in (1, 2, 7, 12):
        assert len(set(select(method, problem, **quick(method, size=size)).indices)) == size
    with pytest.raises(UserError, match="only 12 members"):
        select(method, problem, size=13)


@pytest.mark.parametrize("method", sorted(set(BUILT_IN) - RANDOM))
def test_shuffling_a_pool_without_ties_changes_no_selection(method):
    order = np.random.default_rng(0).permutation(9)
    problem = with_trees(random_votes(7, 9, 5000, classes=4))
    trees = replace(problem.trees, roots=problem.trees.roots[order])
    shuffled = Problem(*[problem.validation.of_members(order)] * 2, trees)
    params = quick(method, rho=1.0) if method == "tree_matching" else {}  # Its distances tie.
    chosen = select(method, problem, **params).indices
    assert set(order[select(method, shuffled, **params).indices]) == set(chosen)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "must return a Selection"),
        ([], "non-empty"),
        ([0, 12], "index 12"),
        ([-1], "index -1"),
        ([1, 1], "repeats"),
        ([0.5], "integers"),
        (np.ones(12, dtype=bool), "flatnonzero"),
        (Selection([0, 1], [1, 0]), "positive weight"),
        (Selection([0], voting="averge"), "Did you mean 'average'"),
        (Selection([0], diagnostics={"order": [0, 99]}), "order"),
    ],
)
def test_a_bad_answer_is_named(answer, message):
    class Fixed(Pruner):
        def select(self, problem, rng):
            return answer

    with pytest.raises(UserError, match=message):
        run_pruner(Fixed(), Problem(random_votes(0)), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("depp", {}, "Did you mean 'dep'"),
        ("dep", {"evaluation": 5}, "Did you mean 'evaluations'"),
        ("dep", {"diversity": "behavior"}, "Did you mean 'behaviour'"),
        ("cp", {"size": 0}, "size.*greater than or equal to 1"),
        ("cp", {"size": 2.5}, "size.*integer"),
        ("cp", {"size": True}, "size.*expected a number"),
        ("md", {"divisor": "n"}, "'pool' or 'chosen'"),
    ],
)
def test_a_bad_name_or_parameter_is_refused(method, params, message):
    with pytest.raises(UserError, match=message):
        select(method, random_votes(0), **params)
