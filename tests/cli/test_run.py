"""A user's mistake ends in one message, whichever way the workflow was started."""

import subprocess
import sys

import pytest

from tests.support.workflow import BOTH_STREAMS, CHECKOUT, ENSPRUNE_RUN

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", CHECKOUT / "Snakefile"]
# Snakemake prints these before it reads the workflow.
PREAMBLE = ("Using workflow specific profile", "Assuming unrestricted")


def run(folder, *command):
    return subprocess.run(command, cwd=folder, **BOTH_STREAMS)


@pytest.mark.parametrize("command", [ENSPRUNE_RUN, SNAKEMAKE], ids=["ensprune", "snakemake"])
@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            "methods: {depp: {}}",
            "my.yaml: methods.depp: unknown method 'depp'. Did you mean 'dep'?",
        ),
        ("seed: 1\nseed: 2", "my.yaml: line 2 repeats the key 'seed'"),
    ],
)
def test_a_bad_config_gives_one_line_and_no_job(tmp_path, command, config, message):
    (tmp_path / "my.yaml").write_text(config)
    done = run(tmp_path, *command, "--configfile", "my.yaml")
    (line,) = [line for line in done.stdout.splitlines() if not line.startswith(PREAMBLE)]
    assert done.returncode == 1 and message in line
    assert not (tmp_path / "results").exists()


def test_a_bad_option_is_named_without_the_usage(tmp_path):
    done = run(tmp_path, *ENSPRUNE_RUN, "--coers", "2")
    assert done.returncode == 1 and "--coers" in done.stdout
    assert len(done.stdout.splitlines()) == 2


def test_the_folders_own_config_is_used_and_the_command_line_replaces_its_keys(tmp_path):
    config = "name: café\nsplits: 1\ndatasets: {wine: {}}\nmethods: {all: {}}\n"
    (tmp_path / "config.yaml").write_text(config, encoding="utf-16")
    (tmp_path / "profiles" / "default").mkdir(parents=True)
    (tmp_path / "profiles" / "default" / "config.yaml").write_text("of: another workflow")
    done = run(tmp_path, *ENSPRUNE_RUN, "--dry-run", "--config", "datasets={iris: {}}")
    assert done.returncode == 0, done.stdout
    assert "Using config.yaml" in done.stdout and "results/café/iris/" in done.stdout
    assert "wine" not in done.stdout and "Report:" not in done.stdout
    assert not (tmp_path / "results").exists()
