"""`ensprune run`: Snakemake on the packaged workflow, writing below the current folder."""

import os
import sys

from workflow_lib.config.loading import workflow_folder


def main(arguments: list[str]) -> int:
    folder = workflow_folder()
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(folder / "Snakefile")]
    os.execv(sys.executable, [*command, *arguments])
