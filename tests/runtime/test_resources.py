import re
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.workflow import run_study
from workflow_lib.runtime.resources import Resources
from workflow_lib.studies.registry import plan_study


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def asked(rule, rows=1000, attempt=1, **config):
    """The memory and the run time of one job on a data set of this many rows."""
    datasets = {"d": {"generator": "twonorm", "rows": rows}}
    plan = plan_study({"datasets": datasets, "methods": ["all"], **config})
    (stage,) = plan.of_rule(rule)
    plan.place(stage, {})
    job = SimpleNamespace(fingerprint=stage.fingerprint, block=stage.blocks[0])
    own = Resources(plan, ()).estimated(seconds=1, per_million_votes=2)
    return np.array([own["mem_mb"](job, attempt), own["runtime"](job, attempt)])


@pytest.mark.parametrize("rule", ["train", "votes", "prune", "evaluate"])
def test_demands_grow_with_the_data_the_pool_and_each_retry(rule):
    small = asked(rule)
    assert all(asked(rule, rows=100_000) > small)
    assert all(asked(rule, pool={"size": 10_000}) > small)
    assert all(asked(rule, attempt=3) == 4 * small)


def test_snakemake_gets_the_groups_and_a_users_own_demands_win(tmp_path):
    config = {"splits": 20, "datasets": ["iris"], "methods": ["all", "random"]}
    options = ["--dry-run", "--resources", "slots=2", "--set-resources", "train:mem_mb=12345"]
    output = run_study(tmp_path, config, *options).stdout
    assert output.count("Group job iris-splits-") == output.count("Group job") == 2
    assert output.count(" mem_mb=12345") == 2
    assert output.count("runtime=") == 14  # Train, votes, retrain and each method's two, twice.


def test_default_resources_are_honoured_and_summaries_are_not_submitted(tmp_path):
    config = {"datasets": ["iris"], "methods": ["all"], "studies": ["dep_paper"]}
    options = ["--dry-run", "--default-resources", "mem_mb=9000", "runtime=300"]
    output = run_study(tmp_path, config, *options, "--set-resources", "train:mem=2G").stdout
    assert output.count("Group job") == 2  # One step makes its own data.
    submitted = re.findall(r"^ +rule (\w+):\n(?:.+\n)*? +resources: (.*)", output, re.MULTILINE)
    assert len(submitted) == 6
    for rule, resources in submitted:
        assert "runtime=300" in resources
        assert f"mem_mb={2000 if rule == 'train' else 9000}," in resources
