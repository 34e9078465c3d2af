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


@cache
def _syntax_tree(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes(), str(path))


@cache
def _meaning(path: Path) -> str:
    """A digest of the file's code, in which comments, docstrings and formatting leave no trace."""
    tree = _syntax_tree(path)
    for node in _statements(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [line for line in body if not _is_inert(line)]
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()


def _is_inert(line: ast.AST) -> bool:
    is_constant = isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
    return is_constant or isinstance(line, ast.Pass)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """The node and all statements in it. Skipping the expressions is several times faster."""
    yield node
    for name in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, name, ()):
            yield from _statements(child)


def _imports(path: Path) -> Iterator[tuple[str, int]]:
    """Each dotted name that the file may import, with its number of leading dots."""
    for node in _statements(_syntax_tree(path)):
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

    The digest depends on the code alone, so it is the same wherever the code is installed.
    """
    seen, waiting = set(), {path.resolve()}
    while waiting:
        file = waiting.pop()
        seen.add(file)
        waiting |= _imported_files(file) - seen
    return hashlib.sha256("".join(sorted(map(_meaning, seen))).encode()).hexdigest()
