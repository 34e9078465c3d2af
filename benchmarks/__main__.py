"""Print the manual's figures. Run it on a quiet machine, from a checkout."""

import argparse
import os
from importlib import import_module
from pathlib import Path

BENCHMARKS = [
    path.stem
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))
    if "\ndef measure(" in path.read_text(encoding="utf-8")
]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only: {', '.join(BENCHMARKS)}")
    names = parser.parse_args().names or BENCHMARKS
    for name in {name.partition(":")[0] for name in names}.difference(BENCHMARKS):
        parser.error(f"there is no benchmark {name!r}")
    # Before NumPy loads: both sides of every ratio get one thread.
    for limit in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[limit] = "1"
    print("| Work | Against | Measured |\n|---|---|---|")
    for name in names:
        module, *arguments = name.split(":")
        for row in import_module(f"benchmarks.{module}").measure(*arguments):
            print(f"| {row.work} | {row.against} | {row.measured} |", flush=True)


if __name__ == "__main__":
    main()
