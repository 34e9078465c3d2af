import graphlib
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.workflow import run_study
from workflow_lib.artifacts import save_record
from workflow_lib.config.loading import load_config
from workflow_lib.plan.graph import Plan
from workflow_lib.plan.pools import data_stages
from workflow_lib.plan.study import Study
from workflow_lib.runtime.resources import Demands


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def job(stage, block=None):
    return SimpleNamespace(key=stage.key, block=block or stage.blocks[0])


def asked(rule, rows=1000, attempt=1, **config):
    """The memory and the run time of one job, once a data set of this many rows is read."""
    study = Study(load_config({"datasets": ["iris"], "methods": ["all"], **config}))
    data = {"X": np.zeros((rows, 20)), "classes": ["a", "b"]}
    save_record(Path(data_stages(study)["iris"].paths()[0]), data)
    stage = next(stage for stage in study.stages.values() if stage.rule == rule)
    demands = Demands(study)
    return np.array([demands.mem_mb(job(stage), attempt), demands.runtime(job(stage), attempt)])


@pytest.mark.parametrize("rule", ["train", "votes", "prune", "evaluate"])
def test_demands_grow_with_the_data_the_pool_and_each_retry(rule):
    small = asked(rule)
    assert all(asked(rule, rows=100_000) > small)
    assert all(asked(rule, pool={"size": 10_000}) > small)
    assert all(asked(rule, attempt=3) == 4 * small)


def test_the_papers_study_takes_one_submission_for_each_block():
    shipped = set(load_config({"preset": "dep-paper"}).datasets) - {"australian", "phishing"}
    config = load_config({"preset": "dep-paper", "datasets": sorted(shipped), "methods": ["all"]})
    demands = Demands(Study(config))
    assert len(demands.groups()) == 3 * (len(shipped) + 1)  # One step makes its own data.
    assert not demands.submitted_rules & {"read", "scores", "statistics", "report"}


def test_no_submission_waits_for_itself():
    plan = Plan(load_config({}))
    blocks = plan.blocks(20)
    before = plan.add("train", "a", {}, dataset="d", blocks=blocks)
    gathered = plan.add("votes", "b", {}, {"all": before}, dataset="d")
    after = plan.add("prune", "c", {}, {"x": before, "y": gathered}, dataset="d", blocks=blocks)
    demands, waits_for = Demands(plan), defaultdict(set)
    for upstream, stage in ((before, gathered), (gathered, after), (before, after)):
        waits_for[demands.group(job(stage))].add(demands.group(job(upstream)))
    assert len(list(graphlib.TopologicalSorter(waits_for).static_order())) == 3


def test_snakemake_gets_the_groups_and_a_users_own_demands_win(tmp_path):
    config = {"splits": 20, "datasets": ["iris"], "methods": ["all", "random"]}
    options = ["--dry-run", "--resources", "slots=2", "--set-resources", "train:mem_mb=12345"]
    output = run_study(tmp_path, config, *options).stdout
    assert output.count("Group job iris-splits-") == output.count("Group job") == 2
    assert output.count(" mem_mb=12345") == 2
    assert output.count("runtime=") == 14  # Train, votes, retrain and each method's two, twice.
