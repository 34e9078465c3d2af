"""`ensprune init`: a starter config and an example method."""

import argparse
import os
import shlex
from pathlib import Path

from workflow_lib.core.errors import UserError

STARTER = Path(__file__).parent / "starter"
FILES = ("config.yaml", "my_method.py")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="ensprune init",
        description=f"Write {' and '.join(FILES)}, which run as they are. Nothing is overwritten.",
    )
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(), help="made if needed (default: this one)"
    )
    folder = parser.parse_args(arguments).folder
    if os.path.lexists(folder) and not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name another: ensprune init FOLDER")
    for name in FILES:
        if os.path.lexists(folder / name):
            raise UserError(
                f"{folder / name} already exists, so nothing was written. "
                "Move it, or name another folder: ensprune init FOLDER"
            )
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        with (folder / name).open("xb") as file:
            file.write((STARTER / name).read_bytes())
        print(f"Wrote {folder / name}")
    change = "" if folder.samefile(".") else f"cd {shlex.quote(str(folder))} && "
    print(f"Next: {change}ensprune run --configfile {FILES[0]}")
    return 0
