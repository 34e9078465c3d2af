"""A tiny study, run once. Each test goes on from its own copy of the finished folder."""

import copy
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from tests.support.workflow import copy_checkout, job_logs, jobs_since, run_study

METHODS = """
import os
import time
from pathlib import Path

from workflow_lib import Pruner, Selection


class Window(Pruner):
    def __init__(self, start: int = 0, size: int = 3):
        self.start, self.size = start, size

    def select(self, problem, rng):
        order = rng.permutation(problem.n_members)
        return Selection(order[self.start : self.start + self.size])


class Obedient(Window):
    '''Does what a file in the working folder says, and so fails without a change of code.'''

    def select(self, problem, rng):
        print("printed by the method")
        if Path("raise").exists() and problem.validation.n_classes == 3:
            raise ZeroDivisionError("<b>as told</b>")
        if Path("wait").exists():
            Path(f"{os.getpid()}.pid").touch()
            while Path("wait").exists():
                time.sleep(0.05)
        return super().select(problem, rng)
"""

CONFIG = {
    "name": "tiny study",
    "seed": 0,
    "splits": 10,
    "splits_per_job": 10,
    "datasets": {"iris": {}, "own": {"path": "own.csv", "label": "label"}},
    "pool": {"kind": "random_trees", "size": 7},
    "methods": {
        "all": {},
        "greedy": {"use": "reduce_error", "params": {"size": 3}},
        "window": {"use": "methods.py:Window", "params": {"start": 1, "size": 3}},
        "retrained_forest": {},
    },
}


@dataclass
class Lab:
    """A working folder, the copy of the checkout that runs there, and the config to change."""

    folder: Path
    checkout: Path
    env: dict
    config: dict

    @property
    def results(self):
        return self.folder / "results" / self.config["name"]

    @property
    def reports(self):
        return self.folder / "reports" / self.config["name"]

    def run(self, *options, **keywords):
        """The finished process, with the counts of the jobs that ran as `jobs`."""
        before = job_logs(self.folder)
        done = run_study(self.folder, self.config, "-c1", *options, env=self.env, **keywords)
        done.jobs = jobs_since(before, self.folder)
        assert "Traceback" not in done.stdout, done.stdout
        return done

    def write_data(self, seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(150, 4)).round(3)
        labels = np.where(X[:, 0] + X[:, 1] + rng.normal(size=150) > 0, "up", "down")
        rows = [",".join([*map(str, row), label]) for row, label in zip(X, labels, strict=True)]
        (self.folder / "own.csv").write_text("\n".join(["a,b,c,d,label", *rows, ""]))

    def write_inputs(self):
        self.folder.mkdir(exist_ok=True)
        self.write_data(seed=0)
        (self.folder / "methods.py").write_text(METHODS)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Do not change it: use `lab`."""
    root = tmp_path_factory.mktemp("finished")
    lab = Lab(root / "work", root / "checkout", copy_checkout(root / "checkout"), CONFIG)
    lab.write_inputs()
    lab.first_run = lab.run()
    return lab


@pytest.fixture
def lab(finished, tmp_path):
    """The finished study, in another folder and under another copy of the code."""
    shutil.copytree(finished.folder, tmp_path / "work")
    checkout = shutil.copytree(finished.checkout, tmp_path / "checkout")
    env = {**finished.env, "PYTHONPATH": str(checkout)}
    return Lab(tmp_path / "work", checkout, env, copy.deepcopy(CONFIG))


@pytest.fixture
def new_lab(finished, tmp_path):
    """The same study, not yet run."""
    lab = Lab(tmp_path / "new", finished.checkout, finished.env, copy.deepcopy(CONFIG))
    lab.write_inputs()
    return lab
