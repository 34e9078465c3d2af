"""What a user waits for before any work is done."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.harness import Row, best_seconds

FIRST_CALL = """
import time
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from workflow_lib import prune
X, y = load_wine(return_X_y=True)
forest = RandomForestClassifier(random_state=0).fit(X[::2], y[::2])
started = time.perf_counter()
prune(forest, X[1::2], y[1::2], method="dep", train=(X[::2], y[::2]), random_state=0)
print(time.perf_counter() - started)
"""
HEAVY = {"numpy", "scipy", "sklearn", "pandas", "numba", "matplotlib", "snakemake"}


def _python(*arguments: str, **env: str) -> subprocess.CompletedProcess[str]:
    command, merged = [sys.executable, *arguments], {**os.environ, **env}
    return subprocess.run(command, env=merged, capture_output=True, text=True, check=True)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (
            float(_python("-c", FIRST_CALL, ENSPRUNE_CACHE_DIR=cache).stdout) for _ in "12"
        )
    measured = f"{cold:.1f} s, {warm:.1f} s"
    yield Row("First DEP call on a machine, which compiles", "in a later process", measured)

    usage = ("-m", "workflow_lib", "--help")
    ours, bare = best_seconds(lambda: _python(*usage), lambda: _python("-c", "pass"), repeats=5)
    imports = _python("-X", "importtime", *usage).stderr.splitlines()
    loaded = HEAVY.intersection(line.rpartition("|")[2].strip() for line in imports)
    measured = f"{ours * 1000:.0f} ms, {bare * 1000:.0f} ms; loads {', '.join(loaded) or 'none'}"
    yield Row("`ensprune --help`", "bare Python", measured)
