"""Members' answers that were made elsewhere, from `.npz` arrays or a table."""

import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from workflow_lib.core.errors import UserError, about, unknown_name
from workflow_lib.core.votes import CLASS_CODE, Probabilities, Votes
from workflow_lib.core.words import quoted
from workflow_lib.data.dataset import Source
from workflow_lib.data.formats.detection import read_grid
from workflow_lib.data.labels import check_task
from workflow_lib.data.limits import MAX_CLASSES, check_bytes, check_shape
from workflow_lib.data.notation import spelling
from workflow_lib.data.spec import Reading
from workflow_lib.data.table import assign_roles, is_named_id

AXES = {"y": "rows,", "groups": "rows,", "classes": "classes,", "predictions": "members, rows"}
AXES["probabilities"] = "members, rows, classes"


@dataclass(frozen=True)
class VoteFile:
    """One file, in its own labels. The arrays have the `AXES` of their names."""

    y: np.ndarray
    predictions: np.ndarray
    members: list[str]
    groups: np.ndarray | None
    classes: list[str] | None = None
    probabilities: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class GivenVotes:
    """A pool's votes. `held_out` is split into validation and test rows, unless `test` is given."""

    classes: list[str]
    members: list[str]
    groups: np.ndarray | None
    notes: list[str]
    held_out: Votes
    train: Votes | None
    test: Votes | None


def load_votes(source: Source, split: int = 0) -> GivenVotes:
    """Read and check the files of votes that serve this split."""
    reading, paths = Reading.of_recipe(source.recipe), source.folds[split % len(source.folds)]
    if reading.classes and any(olds != [new] for new, olds in reading.classes.items()):
        raise UserError("the classes of votes cannot be merged. Give `classes` as a plain list.")
    files, votes = dict[str, VoteFile](), dict[str, Votes]()
    for part, path in paths.items():
        with about(path), open(path, "rb") as stream:
            is_arrays = (start := stream.read(200)).startswith(b"PK") and b".npy" in start
            files[part] = (_from_arrays if is_arrays else _from_table)(Path(path), reading)
            if part == "votes":
                check_task(files[part].y, "y" if reading.label is None else str(reading.label))
    main, more = files["votes"], [part for part in paths if part != "votes"]
    labels = reading.classes or (label for file in files.values() for label in set(file.y))
    classes = main.classes or sorted(set(map(spelling, labels)))
    for part, file in files.items():
        with about(paths[part]):
            votes[part] = _coded(file, main, classes)
    soft = "with" if main.probabilities is not None else "without"
    also = " and ".join(f"{votes[part].n_rows:,} {part} rows" for part in more)
    note = f"Votes of {len(main.members)} members, made elsewhere, {soft} probabilities"
    notes = [f"{note}{also and '; also '}{also}.", *main.notes]
    notes += [f"{part}: {own}" for part in more for own in files[part].notes]
    parts = votes["votes"], votes.get("train"), votes.get("test")
    return GivenVotes(classes, main.members, main.groups, notes, *parts)


def _coded(file: VoteFile, main: VoteFile, classes: list[str]) -> Votes:
    for kind, found in (("labels", file.y), ("votes", file.predictions)):
        if strange := sorted(set(found.ravel().tolist()) - set(classes)):
            raise UserError(
                f"the {kind} include {quoted(strange)}, but the classes are {quoted(classes)}. "
                "Write votes and labels alike. If a class has no row, list all under `classes`."
            )
    if sorted(file.members) != sorted(main.members):
        raise UserError(
            f"it has {len(file.members)} members ({quoted(file.members)}), but `votes` has "
            f"{len(main.members)} ({quoted(main.members)}). Every file needs the same ones."
        )
    if ((dense := file.probabilities) is None) != (main.probabilities is None):
        raise UserError("either every file of votes has probabilities, or none.")
    if dense is not None and file.classes != main.classes:
        raise UserError(f"its `classes` must be those of `votes`: {quoted(classes)}.")
    order = list(map(file.members.index, main.members))
    code = np.vectorize({label: at for at, label in enumerate(classes)}.get, otypes=[CLASS_CODE])
    soft = None if dense is None else Probabilities.from_dense(dense[order])
    return Votes(code(file.predictions[order]), code(file.y), len(classes), soft)


def _from_table(path: Path, reading: Reading) -> VoteFile:
    """A column per member, and the label."""
    grid = read_grid(path, reading)
    _, labels, groups, rest = assign_roles(grid, reading.model_copy(update={"classes": None}))
    kept = {grid.find(column, "keep") for column in reading.keep}
    if ids := [at for at in rest if at not in kept and is_named_id(grid, at)]:
        grid.notes.append(f"Dropped as ids: {quoted(grid.names[at] for at in ids)}.")
    members = {grid.names[at]: grid.distinct(at, spelling) for at in rest if at not in ids}
    if not members:
        raise UserError("it needs a column for each member, besides the label.")
    for name, (codes, texts) in members.items():
        for row in np.flatnonzero(np.isin(texts, list(reading.markers - {*labels}))[codes])[:1]:
            raise UserError(f"{grid.place(row)} has no vote from {name!r}. Each member needs one.")
    predictions = np.array([texts[codes] for codes, texts in members.values()])
    return VoteFile(labels, predictions, list(members), groups, notes=grid.notes)


def _from_arrays(path: Path, reading: Reading) -> VoteFile:
    for key in sorted(reading.model_dump(exclude_defaults=True).keys() - {"classes"}):
        raise UserError(f"`{key}` is for tables. The arrays' names are {', '.join(AXES)}.")
    arrays = _load_arrays(path)
    y, soft, hard = arrays["y"], arrays.get("probabilities"), arrays.get("predictions")
    classes = list(_labels(arrays["classes"])) if "classes" in arrays else None
    if classes and len(set(classes)) < len(classes):
        raise UserError(f"classes repeats a name: {quoted(classes)}.")
    if soft is not None:
        classes = _classes_of_probabilities(soft, classes, np.unique(y))
        hard = np.array(classes)[soft.argmax(axis=2)] if hard is None else hard
        if len(hard) != len(soft):
            raise UserError(f"predictions has {len(hard)} members, and probabilities {len(soft)}.")
    if hard is None:
        raise UserError("it needs an array named predictions or probabilities.")
    check_shape(len(y), len(hard))
    groups = np.unique(arrays["groups"], return_inverse=True)[1] if "groups" in arrays else None
    members = list(map(str, range(len(hard))))
    return VoteFile(_labels(y), _labels(hard), members, groups, classes, soft)


def _labels(values: np.ndarray) -> np.ndarray:
    distinct, codes = np.unique(values, return_inverse=True)
    texts = np.array(list(map(spelling, distinct.astype(str).tolist())), dtype=object)
    return texts[codes].reshape(values.shape)


def _load_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as file:
            check_bytes(sum(entry.file_size for entry in file.zip.infolist()))
            arrays = dict(file)
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        advice = "Save numbers or strings, not objects: for text, use .astype(str)."
        raise UserError(f"its arrays cannot be read ({error}). {advice}") from None
    for name in sorted(arrays.keys() - AXES):
        raise UserError(unknown_name("array", name, AXES))
    if "y" not in arrays:
        raise UserError("it needs the true labels, as an array named y.")
    rows = len(np.atleast_1d(arrays["y"]))
    for name, array in arrays.items():
        axes, shape = AXES[name].replace(",", "").split(), array.shape
        if len(shape) != len(axes) or ("rows" in axes and shape[axes.index("rows")] != rows):
            raise UserError(f"{name} is {shape}, but must be ({AXES[name]}), with {rows} rows.")
        if array.size == 0 or array.dtype.kind not in "biufSU":
            raise UserError(f"{name} must hold numbers or strings, and at least one.")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise UserError(f"{name} holds NaN or infinite values.")
    return arrays


def _classes_of_probabilities(
    soft: np.ndarray, given: list[str] | None, y: np.ndarray
) -> list[str]:
    """As given, or else the distinct labels `y` as scikit-learn sorts them, or codes from 0."""
    if (count := soft.shape[2]) > MAX_CLASSES:
        raise UserError(f"it has {count:,} classes, and the limit is {MAX_CLASSES:,}.")
    are_codes = y.dtype.kind in "iuf" and y[0] == 0 and np.isin(y, np.arange(count)).all()
    classes = given or list(_labels(np.arange(count) if are_codes else y))
    if len(classes) != count:
        fault = f"probabilities has {count} classes, not {len(classes)}."
        raise UserError(f"{fault} Add an array named classes that names each of them.")
    if soft.dtype.kind in "SU" or soft.min() < 0 or abs(soft.sum(2, dtype=float) - 1).max() > 0.02:
        raise UserError("each row of probabilities must be shares of 1. Apply softmax to logits.")
    return classes
