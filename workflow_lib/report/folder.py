"""Replacing the report in a folder that may hold its user's own files too."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from itertools import count
from os.path import lexists
from pathlib import Path

from workflow_lib.artifacts import atomic_path
from workflow_lib.core.sources import file_digest
from workflow_lib.report.manifest import MANIFEST, check_free, written_files


def replace_report(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    """Write or copy `files`, and remove those of the last report that this one lacks.

    Nothing of the user's is lost. A file that no report wrote stops the report if it is in the way.
    One that a report wrote and the user has changed is renamed if it is in the way, and else stays.
    """
    digests = {name: _digest(content) for name, content in files.items()}
    new = [name for name in files if not _holds(folder / name, digests[name])]
    check_free(folder, new)
    # In this order, an interrupted report leaves each of its files listed with the right digest.
    for name, digest in written_files(folder).items():
        path = folder / name
        is_unchanged = _holds(path, digest)
        if name not in files:
            if is_unchanged and path.resolve().is_relative_to(folder.resolve()):
                _remove(path, folder)
        elif is_unchanged and digest != digests[name]:
            path.unlink()
        elif lexists(path) and not _holds(path, digests[name]):
            _set_aside(path)
    manifest = json.dumps(digests, indent=0, sort_keys=True).encode() + b"\n"
    _write(folder / MANIFEST, manifest)
    for name in new:
        _write(folder / name, files[name])


def _digest(content: bytes | Path) -> str:
    if isinstance(content, Path):
        return file_digest(content)
    return hashlib.sha256(content).hexdigest()


def _holds(path: Path, digest: str) -> bool:
    return path.is_file() and file_digest(path) == digest


def _write(path: Path, content: bytes | Path) -> None:
    with atomic_path(path) as scratch:
        if isinstance(content, Path):
            shutil.copyfile(content, scratch)
        else:
            scratch.write_bytes(content)


def _remove(path: Path, folder: Path) -> None:
    """Remove the file, and the folders below `folder` that this empties."""
    path.unlink()
    for parent in path.parents:
        if parent == folder or parent.is_symlink() or any(parent.iterdir()):
            break
        parent.rmdir()


def _set_aside(path: Path) -> None:
    """`errors.tex` becomes `errors.edited-1.tex`."""
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in count(1))
    path.rename(next(name for name in names if not lexists(name)))
