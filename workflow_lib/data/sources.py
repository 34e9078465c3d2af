"""Finding each data set's file before any job starts."""

from collections.abc import Mapping
from pathlib import Path

from workflow_lib.core.errors import UserError, about, unknown_name
from workflow_lib.core.sources import file_digest
from workflow_lib.core.words import quoted
from workflow_lib.data.catalogue import catalogue
from workflow_lib.data.dataset import Source
from workflow_lib.data.downloads import DownloadError, fetch, fetch_openml
from workflow_lib.data.generators import GENERATORS
from workflow_lib.data.limits import checked_file
from workflow_lib.data.spec import ORIGINS, DatasetSpec, Reading

GENERATED_ROWS = 1300
SPLITTING = {"splits", "shares", "sample"}


class StandInSpec(DatasetSpec):
    """A file in `data_dir` in the place of a download. By convention, its label is last."""


def locate_all(
    datasets: Mapping[str, DatasetSpec], data_dir: str | None, seed: int = 0
) -> dict[str, Source]:
    """Every data set in the order of the names, or one error about all that cannot be had."""
    sources, lacking = {}, []
    for name in sorted(datasets):
        try:
            sources[name] = locate(name, datasets, data_dir, seed)
        except DownloadError as error:
            lacking.append(f"  {name}: {error}, or remove {name} from `datasets`.")
    if lacking:
        state = "is not set" if data_dir is None else f"is {data_dir}"
        if data_dir is not None and not Path(data_dir).expanduser().is_dir():
            state += ", which is no folder"
        advice = f"data_dir {state}. A file there is a table with a header, and its label last."
        if sources and sources.keys() <= catalogue().keys():
            advice += "\nYour `datasets` replaces a preset's, so this leaves them out:"
            advice += f"\n  datasets: [{', '.join(sources)}]"
        raise UserError("\n".join(["these data sets are not available:", *lacking, advice]))
    return sources


def locate(
    name: str, datasets: Mapping[str, DatasetSpec], data_dir: str | None, seed: int = 0
) -> Source:
    """Find the data set `name` of a config, downloading it if need be."""
    spec = _resolved(name, datasets, data_dir)
    kept = {*Reading.model_fields, "generator", "rows", "credit"}
    recipe = spec.model_dump(mode="json", include=kept, exclude_defaults=True)
    if spec.generator:
        if spec.generator not in GENERATORS:
            fault = unknown_name("generator", spec.generator, GENERATORS)
            raise UserError(f"datasets.{name}.generator: {fault}")
        for key in sorted(recipe.keys() & Reading.model_fields.keys()):
            raise UserError(f"datasets.{name}.{key}: this key is for files, not for a generator.")
        return Source(None, {"rows": GENERATED_ROWS, **recipe, "seed": seed})
    if spec.votes:
        folds = [{part: str(_file(name, own[part])) for part in own} for own in spec.vote_files]
        recipe["votes"] = [{part: file_digest(Path(own[part])) for part in own} for own in folds]
        return Source(folds[0]["votes"], recipe, folds)
    path = _file(name, spec.path or "")
    digest = file_digest(path)
    if spec.sha256 not in (None, digest):
        raise UserError(f"datasets.{name}.sha256: {path} has {digest}, not {spec.sha256}.")
    if isinstance(spec, StandInSpec):
        recipe["label_is_last"] = True
    return Source(str(path), {**recipe, "content": digest})


def _file(name: str, given: str) -> Path:
    with about(f"datasets.{name}: {given}"):
        return checked_file(Path(given).expanduser())


def _resolved(
    name: str, datasets: Mapping[str, DatasetSpec], data_dir: str | None, *children: str
) -> DatasetSpec:
    """Follow `from`, the catalogue, `data_dir` and downloads to a local file or a generator."""
    spec = datasets[name]
    if spec.path or spec.generator or spec.votes:
        return spec
    if spec.url and not spec.sha256:
        raise UserError(f"datasets.{name}: add sha256, as `sha256sum FILE` prints it.")
    if spec.url or spec.openml:
        supplied = _supplied(name, data_dir, StandInSpec)
        return _derived(supplied, spec) if supplied else _downloaded(name, spec)
    if (parent := spec.parent or name) in children:
        circle = " -> ".join([*children, name, parent])
        raise UserError(f"datasets.{name}.from goes round in a circle: {circle}.")
    if parent != name and parent in datasets:
        return _derived(_resolved(parent, datasets, data_dir, *children, name), spec, name)
    base = _of_catalogue(parent, data_dir) if parent in catalogue() else _supplied(parent, data_dir)
    if base is None:
        fault = unknown_name("data set", parent, {*catalogue(), *datasets} - {name})
        raise UserError(f"datasets.{name}: {fault} For a file of your own, set `path`.")
    return _derived(base, spec, name)


def _of_catalogue(name: str, data_dir: str | None) -> DatasetSpec:
    entry = catalogue()[name]
    if entry.parent:
        return _derived(_of_catalogue(entry.parent, data_dir), entry)
    if entry.path or entry.generator:
        return entry
    # The entry's reading keys describe only the download.
    own = _supplied(name, data_dir, StandInSpec)
    return own.model_copy(update={"credit": entry.credit}) if own else _downloaded(name, entry)


def _supplied(
    name: str, data_dir: str | None, kind: type[DatasetSpec] = DatasetSpec
) -> DatasetSpec | None:
    paths = (Path(data_dir or "").expanduser() / f"{name}{end}" for end in (".csv.gz", ".csv"))
    return next((kind(path=str(own)) for own in paths if data_dir and own.is_file()), None)


def _downloaded(name: str, spec: DatasetSpec) -> DatasetSpec:
    try:
        if spec.url:
            return spec.model_copy(update={"path": str(fetch(spec.url, spec.sha256))})
        path, targets, ignored, credit = fetch_openml(spec.openml or 0)
    except DownloadError as error:
        raise DownloadError(f"{error}. Put it in data_dir as {name}.csv.gz") from None
    if spec.label is None and len(targets) > 1:
        raise UserError(f"datasets.{name} has several targets, {quoted(targets)}. Set `label`.")
    label = next(iter(targets), None) if spec.label is None else spec.label
    # Targets that come together may give each other away.
    unwanted = [*ignored, *(targets if len(targets) > 1 else ())]
    drop = [column for column in unwanted if column not in {label, spec.group, *spec.keep}]
    found = {"path": str(path), "label": label, "drop": [*spec.drop, *drop]}
    return spec.model_copy(update={**found, "credit": spec.credit or credit})


def _derived(base: DatasetSpec, spec: DatasetSpec, name: str = "") -> DatasetSpec:
    """`spec`'s keys laid over its parent's. Lists of columns add up, and `classes` compose."""
    own = spec.model_fields_set - {*ORIGINS, "sha256"} - SPLITTING
    update = {key: getattr(spec, key) for key in own}
    for key in own & {"drop", "keep", "categorical"}:
        update[key] = [*getattr(base, key), *update[key]]
    if "label" in own and spec.label != base.label:
        update.setdefault("classes", None)
    elif spec.classes and base.classes:
        update["classes"] = {new: [] for new in spec.classes}
        for new, old in ((new, old) for new, olds in spec.classes.items() for old in olds):
            if old not in (known := base.classes):
                raise UserError(f"datasets.{name}.classes: {unknown_name('class', old, known)}")
            update["classes"][new] += known[old]
    if not base.generator and own & {"classes", "label"}:
        update.setdefault("rows", None)  # The parent's count no longer holds.
    return base.model_copy(update=update)
