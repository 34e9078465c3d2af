"""Reading a large CSV file, as a whole process, against `pandas.read_csv`."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row

ROWS, COLUMNS = 500_000, 30
OURS = "from workflow_lib.cli.main import main; assert not main(['inspect', sys.argv[1]])"
PANDAS = "import pandas; pandas.read_csv(sys.argv[1])"
# Linux hands a parent's peak on to getrusage in its child, but not to this file.
PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
# A virtual machine may hand freed memory back within seconds, and is then slow to get it again.
# Without a pause, the quicker program alone would run in the memory that the other just freed.
PAUSE = 6


def _tables() -> Iterator[tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(ROWS, COLUMNS - 1))).add_prefix("x")
    table["class"] = rng.choice(["no", "yes"], ROWS)
    yield "17 digits", table
    table = table.round(4)
    yield "4 decimals", table
    for name in table.columns[:10]:
        table[name] = rng.choice(["red", "dark blue", "green, pale", "Größe"], ROWS)
    for name in table.columns[5:20]:
        table[name] = table[name].mask(rng.random(ROWS) < 0.05)
    yield "ten columns of words, and gaps", table


def _cost(program: str, path: Path) -> tuple[float, float, float]:
    """Seconds on the clock, CPU seconds outside the kernel, and the peak of memory in kB."""
    command = [sys.executable, "-c", f"import sys; {program}; {PEAK}", str(path)]
    time.sleep(PAUSE)
    started, used = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    used = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - used
    return time.perf_counter() - started, used, int(printed.split()[-1])


def measure() -> Iterator[Row]:
    for kind, table in _tables():
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(path := Path(folder, "table.csv"), index=False)
            runs = [[_cost(program, path) for program in (OURS, PANDAS)] for _ in range(3)]
        ours, theirs = np.min(runs, axis=0)
        slower, busier, larger = ours / theirs
        yield Row(
            f"`ensprune inspect`, {ROWS:,} × {COLUMNS}, {kind}",
            "`pandas.read_csv`",
            f"{slower:.1f}× the time ({ours[0]:.1f} s), {busier:.1f}× the user CPU time, "
            f"{larger:.1f}× the memory",
        )
