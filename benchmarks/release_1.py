"""Whole runs on two cores: the last commit beside release 1. Both are taken from git."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import Row

COMMITS = ("HEAD", "9761345")
TARGET = 1.5


@contextmanager
def checkouts() -> Iterator[list[Path]]:
    """A scratch folder for each of `COMMITS`, with its files in `code/`."""
    with tempfile.TemporaryDirectory() as temporary:
        folders = [Path(temporary, commit) for commit in COMMITS]
        for folder in folders:
            folder.mkdir()
            archive = subprocess.check_output(["git", "archive", "--prefix=code/", folder.name])
            subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        yield folders


def python_call(checkout: Path, name: str, *arguments: str) -> dict[str, Any]:
    """`Popen`'s keywords for Python with that checkout's code, in its new folder `name`."""
    (folder := checkout / name).mkdir()
    # With -S, Python skips the path of an editable install, which holds today's code.
    path = os.pathsep.join([str(checkout / "code"), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": path, "ENSPRUNE_CACHE_DIR": str(checkout / "cache")}
    command = [sys.executable, "-S", *arguments]
    return {"args": command, "cwd": folder, "env": environment, "stdout": sys.stderr}


def _run(folder: Path, name: str, *config: str) -> tuple[float, str]:
    """The seconds that a run takes, and those that its slowest rules logged."""
    call = python_call(folder, name, "-m", "workflow_lib", "run", "--cores=2", *config)
    started = time.perf_counter()
    subprocess.run(**call, check=True)
    seconds = time.perf_counter() - started
    by_rule = Counter[str]()
    for log in (folder / name).glob("results/**/*.log"):
        rule, _, _, spent, _ = log.read_text().splitlines()[-1].split()
        by_rule.update({rule: round(1000 * float(spent))})
    return seconds, ", ".join(f"{rule} {ms / 1000:.0f}" for rule, ms in by_rule.most_common(6))


def measure(splits: str = "", data_dir: str = "") -> Iterator[Row]:
    """`release_1:30` adds the preset with 30 splits, and `release_1:30:FOLDER` its `data_dir`."""
    runs: dict[str, list[str]] = {"The first run, which compiles": []}
    if splits:
        data = [f"data_dir={Path(data_dir).resolve()}"] * bool(data_dir)
        preset = ["--config", "preset=dep-paper", f"splits={splits}", *data]
        runs[f"`dep-paper` with {splits} splits"] = preset
    with checkouts() as folders:
        for number, (work, config) in enumerate(runs.items()):
            (now, rules), (before, old_rules) = (_run(at, str(number), *config) for at in folders)
            measured = f"{before / now:.2f}× faster ({now:.0f} s, {before:.0f} s)"
            yield Row(work, "release 1", measured, f"{TARGET}×", before >= TARGET * now)
            yield Row(f"{work}: seconds by rule", "release 1", f"{rules}; {old_rules}")
