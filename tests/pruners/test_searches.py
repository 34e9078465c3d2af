"""The evolutionary methods against enumeration, and what each stage of DEP may see."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from tests.support import naive
from tests.support.problems import (
    as_lists,
    fitted_trees,
    noisy_rows,
    random_votes,
    select,
    tree_problem,
)
from workflow_lib.core.errors import UserError
from workflow_lib.core.problem import Problem


def subsets_of(members):
    return [s for size in range(1, len(members) + 1) for s in combinations(members, size)]


@cache
def enumerated(classes):
    votes = random_votes(5, 12, 30, classes, accuracy=(0.1, 0.4))
    answers, y = as_lists(votes)
    return votes, {subset: naive.error(answers, y, subset) for subset in subsets_of(range(12))}


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("method", "params", "smallest"),
    [
        ("ea", {}, False),
        ("pep", {}, True),
        ("pep", {"search": "generational"}, True),
        ("mdep", {}, True),
    ],
    ids=str,
)
def test_a_pool_of_12_is_searched_to_the_optimum(method, params, smallest, classes):
    votes, errors = enumerated(classes)
    selection = select(method, votes, **params)
    lowest = min(errors.values())
    assert errors[tuple(selection.indices)] == lowest
    if smallest:
        assert selection.size == min(len(subset) for subset in errors if errors[subset] == lowest)
    assert 12 < selection.diagnostics["evaluations"] <= 50_000


@pytest.mark.parametrize("method", ["dep", "dep_rho", "ea", "pep", "mdep"])
def test_the_evolutionary_methods_spend_the_same_budget(method):
    params = {"diversity": "behaviour"} if method.startswith("dep") else {}
    selection = select(method, random_votes(0, 100), **params)
    assert selection.diagnostics["evaluations"] == 50_000


@pytest.mark.parametrize("classes", [2, 3])
def test_both_stages_of_dep_find_what_enumeration_finds(classes):
    problem, (X, y) = tree_problem(1, 12, classes), noisy_rows(1, classes=classes)
    vectors = np.array(
        [
            [naive.contribution_vector(tree, *row) for row in zip(X, y, strict=True)]
            for tree in fitted_trees(1, 12, classes)
        ]
    )
    train, halves = as_lists(problem.train), list(combinations(range(12), 6))
    points = np.array(
        [
            (float(sum(naive.margins(*train, h)) / len(y)), vectors[[*h]].std(0, ddof=1).mean())
            for h in halves
        ]
    )
    optimal = [
        i for i, p in enumerate(points) if ((points >= p).all(1) & (points > p).any(1)).sum() == 0
    ]
    front = points[optimal]
    scaled = (front - front.min(axis=0)) / np.ptp(front, axis=0)

    selection = select("dep", problem)
    half = tuple(selection.diagnostics["first_stage"])
    assert selection.diagnostics["front"] == pytest.approx(np.unique(front, axis=0), rel=2e-4)
    assert half == halves[optimal[scaled.sum(axis=1).argmax()]]
    validation = as_lists(problem.validation)
    errors = {subset: naive.error(*validation, subset) for subset in subsets_of(half)}
    assert errors[tuple(selection.indices)] == min(errors.values())
    assert errors[tuple(select("dep_rho", problem).indices)] == min(errors.values())

    for method, params, axis in [
        ("dep", {"pick": "margin"}, 0),
        ("dep", {"pick": "diversity"}, 1),
        ("dep_margin", {}, 0),
        ("dep_div", {}, 1),
    ]:
        found = tuple(select(method, problem, **params).diagnostics["first_stage"])
        assert points[halves.index(found), axis] == pytest.approx(points[:, axis].max(), rel=2e-4)


@pytest.mark.parametrize("method", ["dep", "dep_rho", "dep_random", "dep_margin", "dep_div"])
def test_validation_labels_reach_stage_2_only(method):
    problem = tree_problem(2, 40)
    flipped = replace(problem, validation=replace(problem.validation, y=1 - problem.validation.y))
    one, other = (select(method, each, evaluations=2000) for each in (problem, flipped))
    assert one.diagnostics["first_stage"].tolist() == other.diagnostics["first_stage"].tolist()
    assert len(one.diagnostics["first_stage"]) == 20
    assert one.indices.tolist() != other.indices.tolist()


def test_diversity_is_pluggable():
    votes = random_votes(0, 10)
    with pytest.raises(UserError, match="behaviour"):
        select("dep", Problem(votes, votes))
    position = np.arange(10.0)[:, None] ** 3
    found = select("dep_div", votes, diversity=lambda problem, rows: position, evaluations=4000)
    widest = max(combinations(range(10), 5), key=lambda half: position[[*half]].std())
    assert tuple(found.diagnostics["first_stage"]) == widest
    with pytest.raises(UserError, match="shape"):
        select("dep", votes, diversity=lambda problem, rows: position[:3])
