"""Digests of source code, so that an edit invalidates exactly what depends on it."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def file_digest(path: Path) -> str:
    """SHA-256 of a file's bytes."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def module_file(name: str, root: Path = PACKAGE.parent) -> Path | None:
    """The file below `root` that holds the dotted module `name`, if there is one."""
    stem = root.joinpath(*name.split("."))
    candidates = (stem.with_name(stem.name + ".py"), stem / "__init__.py")
    return next((path for path in candidates if path.is_file()), None)


def _import_root(path: Path) -> Path:
    root = path.parent
    while (root / "__init__.py").is_file():
        root = root.parent
    return root


def _imports(path: Path) -> Iterator[tuple[str, int]]:
    """Each dotted name that the file may import, with its number of leading dots."""
    for node in ast.walk(ast.parse(path.read_bytes(), str(path))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [node.module] if node.module else []
            yield from ((name, node.level) for name in base)
            yield from ((".".join([*base, alias.name]), node.level) for alias in node.names)


@cache
def _imported_files(path: Path) -> frozenset[Path]:
    """The files of this package, and those beside `path`, that `path` imports."""
    found = set()
    for name, level in _imports(path):
        if level:
            found.add(module_file(name, path.parents[level - 1]))
        elif name.partition(".")[0] == PACKAGE.name:
            found.add(module_file(name))
        elif not path.is_relative_to(PACKAGE):
            found.add(module_file(name, path.parent) or module_file(name, _import_root(path)))
    # The package's front page holds the version, which alone changes no result.
    return frozenset(file for file in found if file and file != PACKAGE / "__init__.py")


@cache
def source_digest(path: Path) -> str:
    """Digest a source file and all that it imports from this package or from its own folder.

    The digest depends on contents only, so it is the same wherever the code is installed.
    """
    seen, waiting = set(), {path.resolve()}
    while waiting:
        file = waiting.pop()
        seen.add(file)
        waiting |= _imported_files(file) - seen
    return hashlib.sha256("".join(sorted(map(file_digest, seen))).encode()).hexdigest()
