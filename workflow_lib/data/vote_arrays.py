"""Votes as the arrays of a `.npz` file."""

import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.words import quoted
from workflow_lib.data.limits import MAX_CLASSES, check_bytes, check_shape
from workflow_lib.data.notation import spelling
from workflow_lib.data.spec import Reading

ARRAYS = ("y", "predictions", "probabilities", "classes", "groups")


@dataclass(frozen=True)
class Answers:
    """One file, in its own labels: y (rows,), predictions (members, rows), and probabilities
    (members, rows, classes) in the order of `classes`."""

    y: np.ndarray
    predictions: np.ndarray
    members: list[str]
    probabilities: np.ndarray | None = None
    classes: list[str] | None = None
    groups: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)


def listed_classes(reading: Reading) -> list[str] | None:
    if reading.classes and any(olds != [new] for new, olds in reading.classes.items()):
        raise UserError("the classes of votes cannot be merged. Give `classes` as a plain list.")
    return sorted(_labels(np.array(list(reading.classes)))) if reading.classes else None


def _labels(values: np.ndarray) -> np.ndarray:
    distinct, codes = np.unique(values, return_inverse=True)
    return np.array(list(map(spelling, distinct.astype(str).tolist())), dtype=object)[
        codes
    ].reshape(values.shape)


def read_arrays(path: Path, reading: Reading) -> Answers:
    for key in sorted(reading.model_dump(exclude_defaults=True).keys() - {"classes"}):
        raise UserError(f"`{key}` is for tables. The arrays' names are {', '.join(ARRAYS)}.")
    arrays = _load_arrays(path)
    y, soft, hard = arrays["y"], arrays.get("probabilities"), arrays.get("predictions")
    for name, axes in (
        ("y", 1),
        ("groups", 1),
        ("classes", 1),
        ("predictions", 2),
        ("probabilities", 3),
    ):
        _check_axes(name, arrays.get(name), axes, len(np.atleast_1d(y)))
    if hard is not None and soft is not None and len(hard) != len(soft):
        raise UserError(f"predictions has {len(hard)} members, and probabilities {len(soft)}.")
    classes = list(_labels(arrays["classes"])) if "classes" in arrays else None
    if classes and len(set(classes)) < len(classes):
        raise UserError(f"classes repeats a name: {quoted(classes)}.")
    if soft is not None:
        classes = classes or _implied_classes(y, soft.shape[2])
        _check_probabilities(soft, len(classes))
    if hard is not None:
        predictions = _labels(hard)
    elif soft is not None:
        predictions = np.array(classes, dtype=object)[soft.argmax(axis=2)]
    else:
        raise UserError("it needs an array named predictions or probabilities.")
    check_shape(len(y), len(predictions))
    groups = np.unique(arrays["groups"], return_inverse=True)[1] if "groups" in arrays else None
    members = [str(member) for member in range(len(predictions))]
    return Answers(
        _labels(y), predictions, members, soft, classes or listed_classes(reading), groups
    )


def _load_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_bytes(sum(entry.file_size for entry in archive.infolist()))
        with np.load(path, allow_pickle=False) as file:
            for name in file.files:
                if name not in ARRAYS:
                    raise UserError(unknown_name("array", name, ARRAYS))
            arrays = dict(file)
    except UserError:
        raise
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(
            f"its arrays cannot be read ({error}). Save numbers or strings, not objects: "
            "for text, use .astype(str)."
        ) from None
    if "y" not in arrays:
        raise UserError("it needs the true labels, as an array named y.")
    return arrays


def _check_axes(name: str, array: np.ndarray | None, axes: int, rows: int) -> None:
    if array is None:
        return
    if array.ndim != axes or (name != "classes" and array.shape[min(axes - 1, 1)] != rows):
        wanted = ("rows,", "members, rows", "members, rows, classes")[axes - 1]
        wanted = "classes," if name == "classes" else wanted
        raise UserError(
            f"{name} has shape {array.shape}, but must be ({wanted}), with {rows} rows."
        )
    if array.size == 0 or array.dtype.kind not in "biufSU":
        raise UserError(f"{name} must hold numbers or strings, and at least one.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise UserError(f"{name} holds NaN or infinite values.")


def _implied_classes(y: np.ndarray, count: int) -> list[str]:
    """The columns of the probabilities: codes from 0, or else sorted as scikit-learn sorts."""
    found = np.unique(y)
    if len(found) == count:
        return list(_labels(found))
    if y.dtype.kind in "iuf" and found[0] == 0 and np.isin(found, np.arange(count)).all():
        return [str(code) for code in range(count)]
    raise UserError(
        f"probabilities has {count} classes, and y has {len(found)}. Add an array named classes "
        "that names the columns of probabilities."
    )


def _check_probabilities(soft: np.ndarray, n_classes: int) -> None:
    if soft.shape[2] != n_classes:
        raise UserError(f"probabilities has {soft.shape[2]} classes, and classes has {n_classes}.")
    if n_classes > MAX_CLASSES:
        raise UserError(f"it has {n_classes:,} classes, and the limit is {MAX_CLASSES:,}.")
    if (
        soft.dtype.kind in "SU"
        or soft.min() < 0
        or np.abs(soft.sum(axis=2, dtype=float) - 1).max() > 0.02
    ):
        raise UserError(
            "probabilities must be numbers that are not negative and sum to 1 over the last axis. "
            "Apply softmax to logits."
        )
