"""A model's C from each exporter, and what gcc makes of it: its bytes, its labels and its time."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from workflow_lib.model_files.formats import format_named
from workflow_lib.trees.form import Model

CELL_TYPES = {"float": np.float32, "double": np.float64, "int16_t": np.int16}
LEAST_SECONDS = 0.05

DRIVER = """
#include <stdint.h>
#include <stdio.h>
#include <time.h>
int caller(const CELL *x);
static CELL rows[ROWS][COLUMNS];
static int labels[ROWS];
int main(void) {
    if (fread(rows, sizeof rows, 1, stdin) != 1) return 1;
    double least = 1e9;
    for (clock_t began = clock(); clock() - began < SECONDS * CLOCKS_PER_SEC;) {
        clock_t before = clock();
        for (int row = 0; row < ROWS; row++) labels[row] = caller(rows[row]);
        double seconds = (double)(clock() - before) / CLOCKS_PER_SEC;
        if (seconds < least) least = seconds;
    }
    printf("%g", least / ROWS);
    for (int row = 0; row < ROWS; row++) printf(" %d", labels[row]);
    return 0;
}
"""


@dataclass(frozen=True)
class CProgram:
    """C that defines `int caller(const cell *x)`, which gives a class's position."""

    text: str
    cell: str
    include: str = "."


def from_ensprune(model: Model, X: np.ndarray) -> CProgram:
    header = format_named("c").content(model, X[:200]).decode()
    return CProgram(header + "int caller(const float *x) { return model_predict(x); }", "float")


def from_emlearn(forest: Model, leaf_bits: int, method: str = "loadable") -> CProgram:
    """With `leaf_bits` 0 the trees vote, and else their probabilities are added."""
    with np.errstate():  # Importing it makes every floating-point error raise.
        import emlearn

        text = emlearn.convert(forest, method=method, leaf_bits=leaf_bits).save(name="model")
    call = f"int caller(const int16_t *x) {{ return model_predict(x, {forest.n_features_in_}); }}"
    return CProgram(f"{text}\n{call}", "int16_t", emlearn.includedir)


def from_m2cgen(model: Model) -> CProgram:
    import m2cgen

    count = len(model.classes_)
    call = f"""int caller(const double *x) {{
        double out[{count}];
        int best = 0;
        score((double *)x, out);
        for (int k = 1; k < {count}; k++) if (out[k] > out[best]) best = k;
        return best;
    }}"""
    return CProgram(m2cgen.export_to_c(model) + call, "double")


class Compiled:
    """An object file of `gcc -Os`, less all that `caller` does not need."""

    def __init__(self, source: CProgram) -> None:
        self._source = source
        self._folder = TemporaryDirectory()
        Path(self._folder.name, "model.c").write_text(source.text)
        self._call(
            *("gcc", "-Os", "-w", "-fno-asynchronous-unwind-tables", f"-I{source.include}"),
            *("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections,-u,caller"),
            *("-r", "-nostdlib", "model.c", "-o", "model.o"),
        )
        self.size = int(self._call("size", "model.o").split()[-3])

    def run(self, X: np.ndarray) -> tuple[np.ndarray, float]:
        """The labels, and the processor seconds for a row in the quickest pass over all."""
        Path(self._folder.name, "driver.c").write_text(DRIVER)
        values = {"CELL": self._source.cell, "ROWS": len(X), "COLUMNS": X.shape[1]}
        defines = [f"-D{name}={value}" for name, value in values.items()]
        self._call(
            "gcc", "-O1", *defines, f"-DSECONDS={LEAST_SECONDS}", "driver.c", "model.o", "-lm"
        )
        rows = X.astype(CELL_TYPES[self._source.cell]).tobytes()
        seconds, *labels = self._call("./a.out", given=rows).split()
        return np.array(labels).astype(int), float(seconds)

    def _call(self, *command: str, given: bytes = b"") -> str:
        done = subprocess.run(
            command, input=given, cwd=self._folder.name, stdout=subprocess.PIPE, check=True
        )
        return done.stdout.decode()
