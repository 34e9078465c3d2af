"""A folder or a glob as data sets, one for each file."""

import glob
import os
import re
from pathlib import Path

from workflow_lib.core.errors import UserError

_SUFFIX = re.compile(
    r"(\.(csv|tsv|txt|data?|arff|libsvm|svm|parquet|xlsx))?(\.(gz|bz2|xz|zip))?$", re.IGNORECASE
)
# What lies beside data without being any, such as Excel's lock files.
_NO_DATA = re.compile(r"\.|~\$|(readme|licen[cs]e)\b", re.IGNORECASE)


def expand_datasets(given: object) -> object:
    """A config's `datasets`, before validation, with one named entry for each file."""
    given = [given] if isinstance(given, str) else given
    if isinstance(given, list) and all(isinstance(entry, str) for entry in given):
        given = {entry: {"path": entry} if re.search(r"[/*?]", entry) else {} for entry in given}
    if not isinstance(given, dict):
        return given
    entries = {}
    for name, entry in given.items():
        path = entry.get("path") if isinstance(entry, dict) else None
        if not isinstance(path, str) or (name != path and Path(path).expanduser().is_file()):
            entries[name] = entry
            continue
        for short, file in _files(path).items() or [(name, path)]:
            own = f"{name}-{short}" if short != name and short in {*given, *entries} else short
            entries[own] = {**entry, "path": file}
    return entries


def _files(pattern: str) -> dict[str, str]:
    """The files, each named by its path below their common folder."""
    path = Path(pattern).expanduser()
    if path.is_dir():
        found = [file for file in path.iterdir() if _SUFFIX.sub("", file.name) != file.name]
    elif path.is_file() or re.search(r"[*?[]", pattern):
        found = [path] if path.is_file() else list(map(Path, glob.glob(str(path), recursive=True)))
    else:
        return {}
    found = sorted(file for file in found if file.is_file() and not _NO_DATA.match(file.name))
    if not found:
        raise UserError(f"{pattern} holds no data file. Paths start from the folder where you run.")
    top = os.path.commonpath([file.parent for file in found])
    names = ["-".join(file.relative_to(top).parts) for file in found]
    stems = [_SUFFIX.sub("", name) for name in names]
    return dict(
        zip(stems if len(set(stems)) == len(stems) else names, map(str, found), strict=True)
    )
