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


def run_host(lab, host=HOST, options=("--verbose",)):
    (lab.folder / "Snakefile").write_text(host)
    (lab.folder / "host.json").write_text(json.dumps({"ensprune": lab.config}))
    before = job_logs(lab.folder / "pruning")
    command = [sys.executable, "-m", "snakemake", "-c1", *options]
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


MAKING_HOST = """
rule own:
    input: "raw.csv"
    output: "own.csv"
    shell: "cp {input} {output}"

rule table:
    default_target: True
    input: "pruning/reports/tiny study/tables/errors.tex"
    output: "errors.tex"
    shell: "cp {input:q} {output}"
"""


def test_a_hosts_rules_make_the_data_and_take_a_table(new_lab, finished):
    host = HOST.partition("rule copy")[0] + MAKING_HOST
    data, table = new_lab.folder / "own.csv", new_lab.folder / "errors.tex"
    data.rename(new_lab.folder / "raw.csv")
    assert run_host(new_lab, host) == finished.first_run.jobs
    first = table.read_bytes()
    assert first == (finished.reports / "tables/errors.tex").read_bytes()

    # The data file exists while the Snakefile is read, but its rule is about to change it.
    raw = new_lab.folder / "raw.csv"
    raw.write_text("\n".join(raw.read_text().splitlines()[:100]))
    jobs = run_host(new_lab, host)
    assert (jobs["read"], jobs["train"], jobs["report"]) == (1, 1, 1)
    assert table.read_bytes() != first

    data.unlink()
    assert run_host(new_lab, host) == {"report": 1}

    (new_lab.folder / "pruning/results/tiny study/.made-data").unlink()
    new_lab.config["methods"]["window"]["display_name"] = "Renamed"
    assert run_host(new_lab, host) == {"pruning_section": 1, "report": 1}
    assert "Renamed" in table.read_text()

    written = table.stat().st_mtime_ns
    assert not run_host(new_lab, host) and table.stat().st_mtime_ns == written


def test_a_data_file_that_no_rule_makes_is_named(new_lab):
    (new_lab.folder / "own.csv").unlink()
    with pytest.raises(AssertionError, match=r"ensprune: .*datasets\.own: own\.csv") as failure:
        run_host(new_lab, options=())
    assert "Traceback" not in str(failure.value)
