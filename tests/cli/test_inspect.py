"""`ensprune inspect`."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.tables import CLEAN, with_column, write
from workflow_lib.cli.main import main


def test_json(tmp_path, capsys):
    path = write(tmp_path, with_column("id", range(14)).replace("Köln", "?"))
    assert main(["inspect", str(path), "--label", "left", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    expected = {"rows": 14, "features": 3, "classes": 2, "missing_cells": 5, "label": "left"}
    expected |= {"dropped": ["id"], "columns": ["age", "income", "city"]}
    assert {key: facts[key] for key in expected} == expected


def test_flags(tmp_path, capsys):
    path = write(tmp_path, CLEAN.replace(",", "~") + "1~2")
    flags = ["--label", "2", "--separator", "~", "--skip-lines", "16", "--drop", "age"]
    assert main(["inspect", str(path), *flags]) == 0
    out = capsys.readouterr().out
    assert "3: Köln (5), New York (4), Zürich (5)" in out and "Dropped as asked: 'age'" in out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--label", "lft"], "Did you mean 'left'?"),
        (["--label", "income"], "looks continuous"),
        (["--decimal", ";"], "--decimal"),
    ],
)
def test_a_mistake_is_one_message(tmp_path, capsys, flags, cause):
    assert main(["inspect", str(write(tmp_path, CLEAN)), "--json", *flags]) == 1
    out, err = capsys.readouterr()
    assert out == "" and cause in err and err.count("\n") == 1


def test_it_needs_neither_utf8_nor_the_heavy_libraries(tmp_path):
    path = write(tmp_path, CLEAN)
    command = [sys.executable, "-X", "importtime", "-m", "workflow_lib", "inspect", path]
    env = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*command, "--label", "city"], capture_output=True, text=True, env=env)
    assert done.returncode == 0 and r"K\xf6ln" in done.stdout
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "pandas" in imported and not imported & {"sklearn", "numba", "snakemake"}
