"""Small seeded pruning problems."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from workflow_lib.core.problem import Problem
from workflow_lib.core.votes import Probabilities, Votes
from workflow_lib.pools.adapters import as_pool
from workflow_lib.pools.members import Rows
from workflow_lib.pools.problems import build_problem
from workflow_lib.pruners.base import run_pruner
from workflow_lib.pruners.building import build_pruner
from workflow_lib.pruners.registry import method_reference


def random_votes(seed, members=12, rows=40, classes=2, accuracy=(0.2, 0.7)):
    """Each member copies the label with a chance of its own, and guesses otherwise."""
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    knows = rng.random((members, rows)) < rng.uniform(*accuracy, size=(members, 1))
    predictions = np.where(knows, y, rng.integers(classes, size=(members, rows)))
    shares = 0.45 * rng.dirichlet(np.ones(classes), (members, rows))
    shares += 0.55 * np.eye(classes)[predictions]
    return Votes(predictions, y, classes, Probabilities.from_dense(shares))


def certain_votes(predictions, y, classes=2):
    return Votes(predictions, y, classes, Probabilities.from_dense(np.eye(classes)[predictions]))


def as_lists(votes):
    return votes.predictions.tolist(), votes.y.tolist()


def noisy_rows(seed, rows=90, classes=2):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    return (rng.normal(size=(rows, 5)) + 0.7 * y[:, None]).astype(np.float32), y


def fitted_trees(seed, members=12, classes=2):
    X, y = noisy_rows(seed, classes=classes)
    return [
        DecisionTreeClassifier(max_features=2, max_depth=1 + n % 6, random_state=n).fit(X, y)
        for n in range(members)
    ]


def problem_of(trees, validation, train):
    labelled = [(Rows(X), y) for X, y in (validation, train)]
    return build_problem(as_pool(trees), *labelled, {"train", "probabilities", "trees"})


def tree_problem(seed, members=12, classes=2):
    rows = [noisy_rows(each, classes=classes) for each in (seed + 1000, seed)]
    return problem_of(fitted_trees(seed, members, classes), *rows)


def select(method, problem, seed=0, **params):
    problem = Problem(problem, problem) if isinstance(problem, Votes) else problem
    pruner = build_pruner(method_reference(method), params)
    return run_pruner(pruner, problem, np.random.default_rng(seed))
