"""`check_pruner` passes sound methods, and names each way to break the contract."""

import random

import numpy as np
import pytest

from workflow_lib import Pruner, Selection, check_pruner


class Best(Pruner):
    def __init__(self, size=None):
        self.size = size

    def select(self, problem, rng):
        return Selection(np.argsort(problem.validation.errors)[: self.size or 4])


def fewest_errors(state, sign=-1):
    return sign * state.votes.errors


def method(select, **attributes):
    """A pruner class around `select(self, problem, rng)`."""
    return type("Mine", (Pruner,), {"select": select, **attributes})


@pytest.mark.parametrize(
    ("given", "params"),
    [
        (Best, {}),
        (Best, {"size": 30}),
        (Best(5), {}),
        (fewest_errors, {"sign": 1}),
        ("reduce_error", {"size": 2}),
        (method(lambda _, problem, rng: rng.choice(problem.n_members, 5, replace=False)), {}),
        (method(lambda _, problem, rng: [len(problem.trees.roots) - 1], needs=("trees",)), {}),
    ],
)
def test_sound_methods_pass(given, params):
    assert check_pruner(given, **params) is None


def overwrites_labels(_, problem, rng):
    problem.validation.y[:] = 0
    return [0]


def sorts_in_place(_, problem, rng):
    problem.validation.errors.sort()
    return [0]


def keeps_its_first_answer(self, problem, rng):
    return vars(self).setdefault("answer", np.argsort(problem.validation.errors)[:5])


def unseeded(_, problem, rng):
    return np.random.default_rng().permutation(problem.n_members)


def divides_by_the_errors(_, problem, rng):
    return [0 * int(1 / float(problem.validation.errors.max()))]


FAULTS = [
    (lambda *_: [0, 0], "repeats an index"),
    (lambda *_: [-1], "index -1"),
    (lambda *_: [], "non-empty"),
    (lambda *_: None, "must return a Selection"),
    (lambda _, problem, rng: problem.validation.errors < 1, "flatnonzero"),
    (lambda *_: Selection([0, 1], weights=[1, 0]), "positive weight"),
    (lambda *_: Selection([0], voting="average"), "averaging needs probabilities"),
    (lambda *_: Selection([0], diagnostics={"order": [0, 99]}), 'diagnostic "order"'),
    (lambda _, problem, rng: [problem.train.errors.argmin()], "AttributeError.*`needs`"),
    (lambda *_: [np.random.randint(2)], "global random generator"),  # noqa: NPY002
    (lambda *_: [random.randrange(2)], "global random generator"),
    (unseeded, "two different selections"),
    (keeps_its_first_answer, "keep no state"),
    (overwrites_labels, r"changed problem\.validation\.y"),
    (sorts_in_place, r"changed problem\.validation\.errors"),
    (divides_by_the_errors, "never wrong: it raised ZeroDivisionError"),
]


@pytest.mark.parametrize(("select", "message"), FAULTS)
def test_faults_are_named(select, message):
    with pytest.raises(AssertionError, match=f"^Mine, on a problem with .*{message}"):
        check_pruner(method(select))


def test_a_size_that_is_ignored_is_found_without_being_given():
    deaf = type("Deaf", (Best,), {"select": lambda *_: [0]})
    with pytest.raises(AssertionError, match="size is 3, but it kept 1"):
        check_pruner(deaf)


def test_an_optional_input_must_be_optional():
    careless = method(lambda _, problem, rng: [problem.train.errors.argmin()], uses=("train",))
    with pytest.raises(AssertionError, match=r"none of the optional inputs \['train'\]"):
        check_pruner(careless)


@pytest.mark.parametrize(
    ("given", "params", "message"),
    [
        ("reduce_eror", {}, "Did you mean 'reduce_error'"),
        (Best, {"sise": 3}, "Did you mean 'size'"),
        (Best(), {"size": 3}, "already built"),
        (dict, {}, "subclass"),
        (method(lambda *_: [0], needs=("test",)), {}, "unknown need 'test'"),
    ],
)
def test_what_cannot_be_built_is_an_assertion_too(given, params, message):
    with pytest.raises(AssertionError, match=f"cannot be built.*{message}"):
        check_pruner(given, **params)
