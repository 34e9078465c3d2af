"""The list of the files that a report wrote. Any other file in its folder is the user's."""

import json
from collections.abc import Iterable
from os.path import lexists
from pathlib import Path

from workflow_lib.core.errors import UserError

MANIFEST = ".report-files.json"


def written_files(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file of the last report, by its path in the folder."""
    try:
        listed = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return listed if isinstance(listed, dict) else {}


def is_whole(folder: Path) -> bool:
    """Whether a report was written here, and still has all its files."""
    written = written_files(folder)
    return bool(written) and all((folder / name).is_file() for name in written)


def check_free(folder: Path, names: Iterable[str]) -> None:
    """Refuse if a file that no report wrote has one of these names."""
    written = written_files(folder)
    for name in names:
        if name not in written and lexists(folder / name):
            raise UserError(
                f"{folder / name} is not listed as a report's file in {MANIFEST}, so it is not "
                "replaced. Move it, or give the study another name."
            )
