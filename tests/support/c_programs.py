"""Compiling headers and running them, with only what a header's comment tells its user."""

import ast
import re
import shutil
import subprocess

import numpy as np
import pandas as pd

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
SANITIZED = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
CORTEX_M4 = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"]
TARGETS = [["gcc"]]
if shutil.which(CORTEX_M4[0]):
    TARGETS += [CORTEX_M4, [*CORTEX_M4, "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]]

PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
#include "{name}.h"
int main(void) {{
    float *x = (float *)malloc({name}_N_COLUMNS * sizeof(float));
    while (fread(x, sizeof(float), {name}_N_COLUMNS, stdin) == {name}_N_COLUMNS) {{
        float answer = (float){name}_predict(x);
        fwrite(&answer, sizeof answer, 1, stdout);
#ifdef {name}_N_CLASSES
        float out[{name}_N_CLASSES];
        {name}_predict_proba(x, out);
        fwrite(out, sizeof out, 1, stdout);
#endif
    }}
    free(x);
    return 0;
}}
"""


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def as_floats(header, X):
    """The rows, with the codes that the comment lists."""
    frame = pd.DataFrame(X).copy()
    for position, lines in re.findall(r"^//   x\[(\d+)].*\n((?://       .*\n)+)", header, re.M):
        listed = re.findall(r"^// +(\d+) = (.*)$", lines, re.M)
        if listed:
            codes = {ast.literal_eval(value): int(code) for code, value in listed}
            cells = frame.iloc[:, int(position)]
            frame.isetitem(
                int(position), [np.nan if pd.isna(c) else codes.get(c, -1) for c in cells]
            )
    return frame.to_numpy(np.float32)


def run_header(path, X, flags=()):
    """What `predict` gives for each row, and what `predict_proba` gives."""
    source, program = path.with_suffix(".c"), path.with_suffix(".run")
    source.write_text(PROGRAM.format(name=path.stem))
    call("g++", "-std=c++11", *STRICT, "-fsyntax-only", "-x", "c++", source)
    call("gcc", "-std=c99", *STRICT, *flags, source, "-o", program)
    rows = as_floats(path.read_text(encoding="utf-8"), X)
    given = np.frombuffer(call(program, input=rows.tobytes()), np.float32).reshape(len(rows), -1)
    return given[:, 0], given[:, 1:]


def object_bytes(path):
    """The code and data of an object file that calls `predict`, on each processor at hand."""
    kind = "int" if "_N_CLASSES" in path.read_text(encoding="utf-8") else "float"
    source, built = path.with_name("caller.c"), path.with_name("caller.o")
    body = f"{{ return {path.stem}_predict(x); }}"
    source.write_text(f'#include "{path.name}"\n{kind} caller(const float *x) {body}\n')
    sizes = []
    for target in TARGETS:
        call(*target, "-Os", "-fno-asynchronous-unwind-tables", *STRICT, "-c", source, "-o", built)
        sizes.append(int(call("size", built).split()[-3]))
    return sizes
