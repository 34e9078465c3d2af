"""Whole runs on two cores: the last commit beside release 1. Both are taken from git."""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row

COMMITS = ("HEAD", "9761345")
TARGET = 1.5


def _run(folder: Path, name: str, *config: str) -> tuple[float, str]:
    """The seconds that a run takes, and those that its slowest rules logged."""
    (folder / name).mkdir()
    environment = {"PYTHONPATH": str(folder / "code"), "ENSPRUNE_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-m", "workflow_lib", "run", "--cores=2", *config]
    started = time.perf_counter()
    subprocess.run(
        command, cwd=folder / name, env=os.environ | environment, check=True, stdout=sys.stderr
    )
    seconds, by_rule = time.perf_counter() - started, Counter[str]()
    for log in (folder / name).glob("results/**/*.log"):
        rule, _, _, spent, _ = log.read_text().splitlines()[-1].split()
        by_rule.update({rule: round(1000 * float(spent))})
    return seconds, ", ".join(f"{rule} {ms / 1000:.0f}" for rule, ms in by_rule.most_common(6))


def measure(splits: str = "30", data_dir: str = "") -> Iterator[Row]:
    """`release_1:5` gives the preset 5 splits, and `release_1:5:FOLDER` its two other data sets."""
    preset = ["--config", "preset=dep-paper", f"splits={splits}"]
    preset += [f"data_dir={Path(data_dir).resolve()}"] * bool(data_dir)
    runs = {"The first run, which compiles": [], f"`dep-paper` with {splits} splits": preset}
    with tempfile.TemporaryDirectory() as temporary:
        folders = [Path(temporary, commit) for commit in COMMITS]
        for folder in folders:
            folder.mkdir()
            archive = subprocess.check_output(["git", "archive", "--prefix=code/", folder.name])
            subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        for number, (work, config) in enumerate(runs.items()):
            (now, rules), (before, old_rules) = (_run(at, str(number), *config) for at in folders)
            measured = f"{before / now:.2f}× faster ({now:.0f} s, {before:.0f} s)"
            yield Row(work, "release 1", measured, f"{TARGET}×", before >= TARGET * now)
            yield Row(f"{work}: seconds by rule", "release 1", f"{rules}; {old_rules}")
