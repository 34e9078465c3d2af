"""Replacing the report in a folder that may hold its user's own files too."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from workflow_lib.artifacts import atomic_path
from workflow_lib.core.sources import file_digest

MANIFEST = ".report-files.json"


def replace_report(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    """Write or copy `files`, and remove those of the last report that this one lacks.

    A file is removed only if the manifest lists it and nobody has changed it since.
    """
    for name, digest in _earlier(folder).items():
        path = folder / name
        if name not in files and _is_inside(path, folder) and file_digest(path) == digest:
            path.unlink()
            for parent in path.parents:
                if parent == folder or parent.is_symlink() or any(parent.iterdir()):
                    break
                parent.rmdir()
    digests = {name: _digest(content) for name, content in files.items()}
    manifest = json.dumps(digests, indent=0, sort_keys=True).encode() + b"\n"
    # The manifest goes first, so that an interrupted report leaves no file unlisted.
    for name, content in {MANIFEST: manifest, **files}.items():
        with atomic_path(folder / name) as scratch:
            if isinstance(content, Path):
                shutil.copyfile(content, scratch)
            else:
                scratch.write_bytes(content)


def _digest(content: bytes | Path) -> str:
    return (
        file_digest(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()
    )


def _earlier(folder: Path) -> dict[str, str]:
    try:
        listed = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return listed if isinstance(listed, dict) else {}


def _is_inside(path: Path, folder: Path) -> bool:
    return path.is_file() and path.resolve().is_relative_to(folder.resolve())
