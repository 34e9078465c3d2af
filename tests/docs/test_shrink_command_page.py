"""The page of `ensprune shrink`, followed in one process."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from tests.support.guides import BLOCK, DOCS
from workflow_lib.cli.main import main

PAGE = (DOCS / "shrink-command.md").read_text(encoding="utf-8")


def test_every_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for language, _, code in BLOCK.findall(PAGE):
        if language == "python":
            exec(code, {})
        else:
            assert main(shlex.split(code)[1:]) == 0, capsys.readouterr().err
    said = capsys.readouterr().out
    assert "Kept 3 of 50 trees" in said and said.count("once compiled") == 1
    assert "model_predict" in Path("model.h").read_text()
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv("curve.csv")) == 2


def test_the_page_names_every_option(capsys):
    flags = {}
    for command in ("shrink", "inspect"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
        flags[command] = set(re.findall(r"--[a-z-]+[a-z]", capsys.readouterr().out))
    on_page = set(re.findall(r"--[a-z][a-z-]+", PAGE))
    assert flags["shrink"] - flags["inspect"] <= on_page <= flags["shrink"]
