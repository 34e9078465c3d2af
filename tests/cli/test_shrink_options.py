"""What `ensprune shrink` takes, and refuses before it loads anything."""

import re
import subprocess
import sys
from argparse import ArgumentTypeError

import pytest

from workflow_lib.cli.byte_sizes import byte_sizes
from workflow_lib.cli.main import main
from workflow_lib.model_files.formats import FORMATS
from workflow_lib.trees.students import FAMILY_NAMES

SIZES = {
    "80000": [80_000],
    "512B": [512],
    "500kB": [500_000],
    "500 KB": [500_000],
    "4k": [4000],
    "2M": [2_000_000],
    "1gb": [10**9],
    "4KiB": [4096],
    "4Ki": [4096],
    " 1.5 Mi ": [1_572_864],
    "2 kibibytes": [2048],
    "4kB, 16kB": [4000, 16_000],
    "4096,16384": [4096, 16_384],
}


@pytest.mark.parametrize("text", SIZES)
def test_sizes(text):
    assert byte_sizes(text) == SIZES[text]


@pytest.mark.parametrize(
    "text", ["", "kB", "-4kB", "4,096", "1,5kB", "1.000.000", "4 096", "32kbit", "1e6", "4kB,"]
)
def test_what_is_no_size_or_could_be_two(text):
    with pytest.raises(ArgumentTypeError, match=re.escape(repr(text))):
        byte_sizes(text)


def test_the_help_lists_both_tables_and_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "workflow_lib", "shrink", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    words = set(re.split(r"[\s,;]+", done.stdout))
    assert {*FAMILY_NAMES, *(one.endings[0] for one in FORMATS)} <= words
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"sklearn", "pandas", "numba", "matplotlib", "lightgbm", "xgboost"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "with --out, or ask for a --curve"),
        ("--out s.skops --into lightgmb", "Did you mean 'lightgbm'"),
        ("--out s.skops --max-bytes 4kB,8kB", "points of a --curve"),
        ("--curve c.png", "--curve needs --test"),
        ("--curve c.txt --test t.csv", "c.txt: end the name in .png, .pdf, .svg or .csv"),
        ("--curve c.png --test t.csv --tolerance 0.1", "so it needs --out"),
        ("--curve p.png --test t.csv --out s.skops --plot ./p.png", "both name p.png"),
        ("--curve t.csv --test t.csv", "--curve t.csv is an input"),
        ("--out t.csv/s.skops", "t.csv/s.skops cannot be written"),
        ("--out s.skops --test t.csv --plot t.csv/p.png", "t.csv/p.png cannot be written"),
        ("--curve t.csv/c.csv --test t.csv", "t.csv/c.csv cannot be written"),
        ("--out folder.skops", "folder.skops is a folder"),
    ],
)
def test_a_mistake_is_refused_before_the_model_is_opened(
    tmp_path, monkeypatch, capsys, line, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("rows")
    (tmp_path / "folder.skops").mkdir()
    assert main(["shrink", "absent.skops", "absent.csv", *line.split()]) == 1
    assert message in capsys.readouterr().err
