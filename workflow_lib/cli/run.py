"""`ensprune run`: Snakemake on the packaged workflow, writing below the current folder."""

import hashlib
import io
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

from workflow_lib.artifacts import atomic_path
from workflow_lib.config.loading import PRESETS, workflow_folder
from workflow_lib.config.reading import read_assignments, read_config
from workflow_lib.core.errors import UserError

HELP = """\
usage: ensprune run [--configfile FILE] [--config KEY=VALUE ...] [options] [TARGET]

Run a study. Its files go to results/<name>/, and its report to reports/<name>/index.html.
Only what changed since the last run is computed.

  TARGET                pools, selections or tables: stop after voting, pruning or the statistics;
                        or a file, such as reports/<name>/tables/errors.tex
  --configfile FILE     your study (default: ./config.yaml, which `ensprune init` writes)
  --config KEY=VALUE    replace one key, as in splits=30
  --config preset=NAME  a ready study: {presets}
  --cores N             how many cores to use (default: all)
  --dry-run, -n         list the jobs, and run none
  --profile slurm       submit the jobs to a SLURM cluster
  --verbose             show Snakemake's own output

`snakemake --help` lists the other options."""


def main(arguments: list[str]) -> int:
    if {"-h", "--help"} & set(arguments):
        print(HELP.format(presets=", ".join(sorted(path.stem for path in PRESETS.glob("*.yaml")))))
        return 0
    from snakemake.cli import args_to_api  # Most of a second, which `--help` need not wait for.

    parser, options = _parse(arguments)
    folder = Path(options.directory or ".")
    options.configfile = config_files(options.configfile or [], options.config or [], folder)
    options.config = None
    return 0 if args_to_api(options, parser) else 1


def config_files(named: Sequence[str | Path], assignments: list[str], folder: Path) -> list[Path]:
    """Copies of the config files that were named, or else of the folder's own.

    The keys of `--config` follow as a file too, as Snakemake garbles some on their way to a node.
    """
    assigned = read_assignments(assignments)
    if not named and "preset" not in assigned and _has_own_config(folder):
        print(f"Using {folder / 'config.yaml'}", file=sys.stderr)
        named = [folder / "config.yaml"]
    files = [_snapshot(read_config(path), path.name, folder) for path in map(Path, named)]
    return [*files, _snapshot(assigned, "--config", folder)] if assigned else files


def _has_own_config(folder: Path) -> bool:
    """In a checkout, `config.yaml` holds the defaults, and is read in any case."""
    return (folder / "config.yaml").is_file() and not folder.samefile(workflow_folder())


def _parse(arguments: list[str]) -> tuple[ArgumentParser, Namespace]:
    from snakemake.cli import get_argument_parser, parse_args
    from snakemake.exceptions import CliException, WorkflowError

    folder = workflow_folder()
    own = ["--snakefile", str(folder / "Snakefile")]
    # Named, or a `profiles/default` of another workflow in this folder would take its place.
    own += ["--workflow-profile", str(folder / "profiles" / "default")]
    words, said = [*own, *_with_packaged_profiles(arguments)], io.StringIO()
    try:
        with redirect_stderr(said):  # It names our profile, or prints two screens of usage.
            return parse_args(words)
    except (CliException, WorkflowError, ValueError) as error:
        raise UserError(str(error)) from None
    except SystemExit as stop:
        if not stop.code:
            raise
    parser = get_argument_parser()
    parser.error = _refuse
    parser.parse_args(words)
    raise UserError(f"a profile has a bad setting.\n{said.getvalue().splitlines()[-1]}")


def _refuse(reason: str) -> NoReturn:
    raise UserError(f"{reason}\nSee `ensprune run --help`.")


def _with_packaged_profiles(arguments: list[str]) -> list[str]:
    """Let `--profile slurm` and `--profile profiles/slurm` work outside a checkout."""
    words = [
        word
        for argument in arguments
        for word in (argument.split("=", 1) if argument.startswith("--profile=") else [argument])
    ]
    for index, word in enumerate(words[1:], 1):
        is_ours = words[index - 1] == "--profile" and word in ("slurm", "profiles/slurm")
        if (is_ours or words[index - 1 : index + 1] == ["--executor", "slurm"]) and not find_spec(
            "snakemake_executor_plugin_slurm"
        ):
            raise UserError("for SLURM, run: pip install snakemake-executor-plugin-slurm")
        if is_ours and not Path(word).exists():
            words[index] = str(workflow_folder() / "profiles" / "slurm")
    return words


def _snapshot(keys: dict[str, Any], name: str, folder: Path) -> Path:
    """A copy that Snakemake can read whatever the encoding, and that no later edit changes."""
    content = json.dumps(keys).encode()
    digest = hashlib.sha256(content).hexdigest()[:12]
    copy = folder.absolute() / ".snakemake" / "ensprune" / digest / name
    with atomic_path(copy) as scratch:
        scratch.write_bytes(content)
    return copy
