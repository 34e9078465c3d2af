"""Running the real workflow in a folder, as a user would."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).resolve().parents[2]
ENSPRUNE_RUN = [sys.executable, "-m", "workflow_lib", "run"]
BOTH_STREAMS = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def write_study(folder, config):
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")


def run_study(folder, config, *options, check=True, command=ENSPRUNE_RUN, **popen):
    """Write `config` to study.yaml and run it. The result's `stdout` holds both streams."""
    write_study(folder, config)
    arguments = [*command, "--configfile", "study.yaml", *options]
    done = subprocess.run(arguments, cwd=folder, **BOTH_STREAMS, **popen)
    assert done.returncode == 0 or not check, done.stdout
    return done


def copy_checkout(target):
    """Copy the workflow and the package, and return the environment that runs the copy."""
    for folder in (
        "ensprune",
        "workflow_lib",
        "snakemake_logger_plugin_ensprune",
        "rules",
        "profiles",
    ):
        shutil.copytree(CHECKOUT / folder, target / folder)
    for file in ("Snakefile", "config.yaml"):
        shutil.copy2(CHECKOUT / file, target / file)
    return {**os.environ, "PYTHONPATH": str(target)}


def job_logs(folder):
    """When each job under `folder` last wrote its log."""
    return {log: log.stat().st_mtime_ns for log in folder.glob("results/**/*.log")}


def jobs_since(before, folder):
    """How many jobs of each rule ran since `before = job_logs(folder)`."""
    ran = [log for log, time in job_logs(folder).items() if before.get(log) != time]
    return Counter(log.stem if "report" in log.stem else log.parts[-3] for log in ran)
