"""Finding each data set's file before any job starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.sources import file_digest
from workflow_lib.data.catalogue import catalogue
from workflow_lib.data.spec import DatasetSpec

# These say where the file is, or how it is split. They do not change what is read from it.
NOT_READING = {"path", "url", "sha256", "openml", "parent", "splits", "shares", "sample"}


@dataclass(frozen=True)
class Source:
    """A data set, located.

    Attributes
    ----------
    path : str or None
        A local file; None for a generator.
    recipe : dict
        All that decides the loaded data set, the file's digest included, as JSON values.
    """

    path: str | None
    recipe: dict[str, Any]


def locate(name: str, datasets: Mapping[str, DatasetSpec], data_dir: str | None) -> Source:
    """Find the data set `name` of a config, or say how to supply it."""
    spec = _complete(name, datasets[name], data_dir)
    recipe = spec.model_dump(mode="json", exclude=NOT_READING, exclude_defaults=True)
    if spec.path is None:
        return Source(None, recipe)
    path = Path(spec.path).expanduser()
    if not path.is_file():
        raise UserError(f"datasets.{name}.path: there is no file {path}.")
    return Source(str(path), {**recipe, "content": file_digest(path)})


def _complete(name: str, spec: DatasetSpec, data_dir: str | None) -> DatasetSpec:
    if spec.path or spec.generator:
        return spec
    entry = spec.parent or name
    if entry not in catalogue():
        raise UserError(f"datasets.{name}: {unknown_name('data set', entry, catalogue())}")
    base = catalogue()[entry]
    supplied = Path(data_dir or ".") / f"{entry}.csv.gz"
    if base.parent or base.path or base.generator:
        base = _complete(entry, base, data_dir)
    elif data_dir and supplied.is_file():
        base = DatasetSpec(path=str(supplied), credit=base.credit)
    else:
        raise UserError(f"datasets.{name} is not shipped. Put {entry}.csv.gz in data_dir.")
    return base.model_copy(update={key: getattr(spec, key) for key in spec.model_fields_set})
