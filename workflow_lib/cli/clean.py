"""`ensprune clean`: remove the results that a config no longer needs."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import Any

from humanfriendly import format_size

from workflow_lib.cli.run import config_files
from workflow_lib.config.loading import workflow_folder
from workflow_lib.core.errors import UserError
from workflow_lib.core.words import counted
from workflow_lib.runtime.folders import lock_folder
from workflow_lib.runtime.snakemake_shim import read_plan
from workflow_lib.studies.stale import stage_folders, stale_files


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    files = config_files(options.configfile, options.config, Path())
    plan = read_plan(workflow_folder() / "Snakefile", files)
    folder = options.prefix / plan.results
    if not folder.is_dir():
        print(f"There is no {folder}, so nothing was removed.")
        return 0
    if folder.is_symlink():
        raise UserError(f"{folder} is a link, and clean follows none. Nothing was removed.")
    lock = None if options.dry_run else lock_folder(folder)
    stale = stale_files(plan, folder)
    freed = format_size(sum(path.stat().st_size for path in stale))
    if options.dry_run:
        print(*stale, sep="\n", end="\n" * bool(stale))
        print(f"Would remove {counted(len(stale), 'file')} from {folder}, and free {freed}.")
        return 0
    for path in stale:
        path.unlink()
    _remove_empty_folders(folder)
    if lock:
        lock.release()
    print(f"Removed {counted(len(stale), 'file')} from {folder}, and freed {freed}.")
    return 0


def _remove_empty_folders(folder: Path) -> None:
    for stage in list(stage_folders(folder)):
        with suppress(OSError):  # At the first one that still holds something.
            for own in (stage, stage.parent, stage.parent.parent):
                own.rmdir()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ensprune clean",
        description="Remove the files in results/<name>/ that this config no longer needs. Give "
        "the config just as you give it to `ensprune run`. Reports, other studies and your own "
        "files stay.",
    )
    many: dict[str, Any] = {"nargs": "+", "action": "extend"}
    parser.add_argument(
        "--configfile", **many, default=[], metavar="FILE", help="default: ./config.yaml"
    )
    parser.add_argument("--config", **many, default=[], metavar="KEY=VALUE", help="replace one key")
    parser.add_argument(
        "--prefix", type=Path, default=Path(), metavar="FOLDER", help="that of your module, if any"
    )
    parser.add_argument("-n", "--dry-run", action="store_true", help="list them, and remove none")
    return parser
