"""Running the real workflow in a folder, as a user would."""

import subprocess
import sys

import yaml


def run_study(folder, config, *options, check=True, **popen):
    """Write `config` to study.yaml and run it. The result's `stdout` holds both streams."""
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    command = [sys.executable, "-m", "workflow_lib", "run", "--configfile", "study.yaml", *options]
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen
    )
    assert done.returncode == 0 or not check, done.stdout
    return done
