"""A metric of one's own, as "file.py:function"."""

import numpy as np
import pytest

from workflow_lib.core.errors import UserError
from workflow_lib.metrics import Answers, metric_named
from workflow_lib.studies.registry import load_config

SOURCE = """
import numpy as np

def accuracy(y, predicted):
    return np.mean(y == predicted)

def doubt(y, probabilities, power=1):
    probabilities **= power
    return 1 - probabilities[np.arange(len(y)), y].mean()

def declared(y, predicted):
    predicted[:] = y
    return np.inf
declared.higher_is_better = True
declared.label = "As declared"

def fit(y, predicted):
    return -np.abs(y - predicted).max()
fit.for_regression = True

def broken(y):
    return {}["<key>"]

def vague(y_true, y_pred): ...
def error(y): return 0
"""

ANSWERS = Answers(np.array([0, 1]), np.array([0, 0]), np.array([[0.8, 0.2], [0.6, 0.4]]))


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("mine.py", "twin.py"):
        (tmp_path / name).write_text(SOURCE)


def test_it_gets_what_it_names_and_its_direction_is_declared_or_found():
    accuracy, doubt, declared, fit = (
        metric_named(f"mine.py:{name}") for name in ("accuracy", "doubt", "declared", "fit")
    )
    assert (accuracy.score(ANSWERS), doubt.score(ANSWERS)) == pytest.approx((0.5, 0.4))
    assert accuracy.higher_is_better and not accuracy.needs_probabilities
    assert doubt.needs_probabilities and not doubt.higher_is_better
    assert declared.higher_is_better and (declared.name, declared.label) == (
        "declared",
        "As declared",
    )
    assert fit.for_regression and fit.higher_is_better
    assert np.isnan(declared.score(ANSWERS)) and ANSWERS.predicted.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("metrics", "said"),
    [
        (["mine.py:broken"], r"(?s)mine.py:broken failed with KeyError.*broken.higher_is_better"),
        (["mine.py:vague"], "takes 'y_true'. A metric's parameters are named from y, predicted"),
        (["mine.py:error"], "name of a built-in metric"),
        (["mine.py:acuracy"], "Did you mean 'accuracy'"),
        (["mine.py:np"], "is no function"),
        (["gone.py:doubt"], "there is no file"),
        (["mine.py:doubt", "twin.py:doubt"], "would share a column"),
    ],
)
def test_a_bad_one_is_refused_with_its_cause(metrics, said):
    with pytest.raises(UserError, match=said):
        load_config({"metrics": metrics})
