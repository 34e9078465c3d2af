"""Loading what a config names as "file.py:Name" or "package.module:Name"."""

import hashlib
import importlib
import inspect
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.sources import PACKAGE, file_digest, source_digest


def is_reference(text: object) -> bool:
    """Whether `text` has the form of a reference."""
    return isinstance(text, str) and bool(re.fullmatch(r"(.+\.py|[\w.]+):[^\W\d]\w*", text))


def load_reference(reference: str) -> Any:
    """Import the module or file, and return the named object."""
    module = _module(reference)
    name = reference.rpartition(":")[2]
    if not hasattr(module, name):
        public = (known for known in vars(module) if not known.startswith("_"))
        raise UserError(f"{reference}: {unknown_name('name', name, public)}")
    return getattr(module, name)


def reference_digest(reference: str) -> str:
    """A digest that changes when the code behind the reference does."""
    module = _module(reference)
    path = Path(inspect.getfile(module)).resolve()
    installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    if not installed or path.is_relative_to(PACKAGE) or ".py:" in reference:
        return source_digest(path)
    # Following an installed package's imports would parse most of the environment.
    top = sys.modules[module.__name__.partition(".")[0]]
    inside = (file for root in getattr(top, "__path__", ()) for file in Path(root).rglob("*.py"))
    return hashlib.sha256("".join(sorted(map(file_digest, {path, *inside}))).encode()).hexdigest()


def _module(reference: str) -> ModuleType:
    if not is_reference(reference):
        raise UserError(f"{reference!r} must read 'file.py:Name' or 'package.module:Name'.")
    location = reference.rpartition(":")[0]
    try:
        if location.endswith(".py"):
            return _module_from_file(Path(location).expanduser().resolve())
        return importlib.import_module(location)
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"cannot import {location}: {type(error).__name__}: {error}") from error


def _module_from_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise UserError(f"there is no file {path}. Paths count from the working folder.")
    source = path.read_bytes()
    name = f"ensprune_user_{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # It may import the files beside it.
        module = ModuleType(name)
        module.__file__ = str(path)
        sys.modules[name] = module
        try:
            # Not through a loader: cached bytecode misses a same-length edit within one second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
