"""Members' answers that were made elsewhere, from `.npz` arrays or a table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workflow_lib.core.errors import UserError, about
from workflow_lib.core.votes import CLASS_CODE, Probabilities, Votes
from workflow_lib.core.words import quoted
from workflow_lib.data.dataset import Dataset, Source
from workflow_lib.data.formats.detection import read_grid
from workflow_lib.data.identifiers import is_named_id
from workflow_lib.data.labels import check_task
from workflow_lib.data.notation import spelling
from workflow_lib.data.spec import Reading
from workflow_lib.data.table import assign_roles
from workflow_lib.data.unpacking import ZIP
from workflow_lib.data.vote_arrays import Answers, listed_classes, read_arrays


@dataclass(frozen=True)
class GivenVotes:
    """A pool's votes on rows that it never saw, and perhaps on its training rows.

    Attributes
    ----------
    held_out : Votes
        Split into validation and test rows, unless `test` is given.
    """

    held_out: Votes
    train: Votes | None
    test: Votes | None
    classes: list[str]
    members: list[str]
    groups: np.ndarray | None
    notes: list[str]

    def as_dataset(self, credit: str) -> Dataset:
        """The held-out rows, with a categorical column per member."""
        X, categorical = self.held_out.predictions.T.astype(float), np.ones(len(self.members), bool)
        return Dataset(
            X,
            self.held_out.y,
            self.classes,
            self.members,
            categorical,
            self.groups,
            credit,
            self.notes,
        )


def load_votes(source: Source, split: int = 0) -> GivenVotes:
    """Read and check the files of votes that serve this split."""
    reading = Reading.of_recipe(source.recipe)
    paths = source.folds[split % len(source.folds)]
    files: dict[str, Answers] = {}
    for part, path in paths.items():
        with about(path):
            is_arrays = _is_arrays(Path(path))
            files[part] = (
                read_arrays(Path(path), reading) if is_arrays else _from_table(Path(path), reading)
            )
    main = files["votes"]
    with about(paths["votes"]):
        check_task(main.y, "y" if reading.label is None else str(reading.label))
    classes = main.classes or sorted({label for file in files.values() for label in file.y})
    votes = {}
    for part, file in files.items():
        with about(paths[part]):
            _check_classes(file, classes)
            votes[part] = _coded(file, main, classes)
    soft = "with" if main.probabilities is not None else "without"
    more = [f"{votes[part].n_rows:,} {part} rows" for part in source.more_paths]
    note = f"Votes of {len(main.members)} members, made elsewhere, {soft} probabilities"
    notes = [note + (f"; also {' and '.join(more)}." if more else ".")]
    notes += main.notes + [f"{part}: {n}" for part in source.more_paths for n in files[part].notes]
    return GivenVotes(
        votes["votes"],
        votes.get("train"),
        votes.get("test"),
        classes,
        main.members,
        main.groups,
        notes,
    )


def _is_arrays(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    return start.startswith(ZIP) and b".npy" in start


def _check_classes(file: Answers, classes: list[str]) -> None:
    """Refuse answers that are no class: mostly they are codes where the labels are names."""
    for kind, found in (("labels", file.y), ("votes", file.predictions)):
        if strange := sorted(set(found.ravel().tolist()) - set(classes)):
            raise UserError(
                f"the {kind} include {quoted(strange)}, but the classes are {quoted(classes)}. "
                "Write votes and labels alike. If a class has no row, list all under `classes`."
            )


def _coded(file: Answers, main: Answers, classes: list[str]) -> Votes:
    if sorted(file.members) != sorted(main.members):
        raise UserError(
            f"it has {len(file.members)} members ({quoted(file.members)}), but `votes` has "
            f"{len(main.members)} ({quoted(main.members)}). Every file needs the same ones."
        )
    if (file.probabilities is None) != (main.probabilities is None):
        raise UserError("either every file of votes has probabilities, or none.")
    if file.probabilities is not None and file.classes != main.classes:
        raise UserError(f"its `classes` must be those of `votes`: {quoted(classes)}.")
    position = {member: at for at, member in enumerate(file.members)}
    order = [position[member] for member in main.members]
    code = np.vectorize({label: at for at, label in enumerate(classes)}.get, otypes=[CLASS_CODE])
    soft = (
        None if file.probabilities is None else Probabilities.from_dense(file.probabilities[order])
    )
    return Votes(code(file.predictions[order]), code(file.y), len(classes), soft)


def _from_table(path: Path, reading: Reading) -> Answers:
    """A column per member, and the label."""
    grid = read_grid(path, reading)
    _, labels, groups, rest = assign_roles(grid, reading.model_copy(update={"classes": None}))
    kept = {grid.find(column, "keep") for column in reading.keep}
    ids = [at for at in rest if at not in kept and is_named_id(grid, at)]
    members = [at for at in rest if at not in ids]
    if ids:
        grid.notes.append(f"Dropped as ids: {quoted(grid.names[at] for at in ids)}.")
    if not members:
        raise UserError("it needs a column for each member, besides the label.")
    columns = (grid.distinct(at, spelling) for at in members)
    predictions = np.array([texts[codes] for codes, texts in columns])
    for member, row in np.argwhere(np.isin(predictions, list(reading.markers)))[:1]:
        raise UserError(
            f"{grid.place(row)} has no vote from {grid.names[members[member]]!r}. "
            "Every member must answer on every row."
        )
    names = [grid.names[at] for at in members]
    return Answers(labels, predictions, names, None, listed_classes(reading), groups, grid.notes)
