"""A user's faulty methods, on a pool without trees. The guide's test covers those that work."""

import re

from tests.support.workflow import run_study

METHODS = """
from workflow_lib import Pruner, Selection


class Raises(Pruner):
    def select(self, problem, rng):
        return Selection([{}["no such key"]])


class PastTheEnd(Pruner):
    def select(self, problem, rng):
        return Selection([0, problem.n_members])


def one_score(state):
    return 1.0
"""


def test_each_failure_is_named_with_its_data_set_and_split(tmp_path):
    (tmp_path / "faulty.py").write_text(METHODS)
    members = [
        {"use": "sklearn.naive_bayes:GaussianNB"},
        {"use": "sklearn.linear_model:RidgeClassifier"},
    ]
    config = {
        "splits": 1,
        "datasets": {"wine": {}},
        "pool": {"kind": "classifiers", "size": 6, "members": members},
        "methods": {
            "dep": {},
            "raises": {"use": "faulty.py:Raises"},
            "past": {"use": "faulty.py:PastTheEnd"},
            "scalar": {"use": "faulty.py:one_score"},
        },
    }
    done = run_study(tmp_path, config, "--keep-going", "--cores", "1", check=False)

    assert done.returncode != 0
    causes = {
        "dep": "diversity.*behaviour",
        "raises": "KeyError: 'no such key'",
        "past": "index 6, but members are 0 to 5",
        "scalar": "one score per member",
    }
    for method, cause in causes.items():
        place = f"method '{method}' failed on data set 'wine', split 0"
        assert re.search(f"{place}.*{cause}", done.stdout), done.stdout
    assert "Traceback" not in done.stdout
