"""Another workflow imports ours, and so runs it without our profile."""

import json
import subprocess
import sys

import pytest

from tests.support.plain_loop import reported_scores
from tests.support.workflow import BOTH_STREAMS, job_logs, jobs_since

pytestmark = pytest.mark.xdist_group("failures")

HOST = """
from workflow_lib.config.loading import workflow_folder

configfile: "host.json"

module ensprune:
    snakefile: str(workflow_folder() / "Snakefile")
    config: config["ensprune"]
    prefix: "pruning"

use rule * from ensprune as ensprune_*

rule copy:
    default_target: True
    input: "pruning/reports/tiny study/scores.csv"
    output: "scores.csv"
    shell: "cp {input:q} {output}"
"""


def run_host(lab):
    (lab.folder / "Snakefile").write_text(HOST)
    (lab.folder / "host.json").write_text(json.dumps({"ensprune": lab.config}))
    before = job_logs(lab.folder / "pruning")
    command = [sys.executable, "-m", "snakemake", "-c1", "--verbose"]
    done = subprocess.run(command, cwd=lab.folder, env=lab.env, **BOTH_STREAMS)
    assert done.returncode == 0, done.stdout
    assert "spawned job" not in done.stdout  # No job started Snakemake again.
    return jobs_since(before, lab.folder / "pruning")


def test_a_host_gets_the_same_scores_and_the_same_reruns(new_lab, finished):
    assert run_host(new_lab) == finished.first_run.jobs
    expected = (finished.reports / "scores.csv").read_bytes()
    assert (new_lab.folder / "scores.csv").read_bytes() == expected
    assert not run_host(new_lab)

    del new_lab.config["methods"]["window"]
    assert set(run_host(new_lab)) == {"scores", "statistics", "pruning_section", "report"}
    kept = [row for row in reported_scores(finished.reports) if row[2] != "window"]
    assert reported_scores(new_lab.folder) == kept
