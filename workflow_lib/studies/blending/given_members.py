"""Rule given_members: predictions that were made elsewhere, in the files of `fit_member`.

They are a data set of votes, or one whose columns are members. A member of several classes has a
column "member:class" for each.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from workflow_lib.artifacts import load_record, write_artifact
from workflow_lib.blending.costs import checked_costs
from workflow_lib.blending.predictions import RowOrder, checked_predictions
from workflow_lib.core.errors import UserError, about
from workflow_lib.core.job import Job
from workflow_lib.core.votes import Votes
from workflow_lib.core.words import quoted
from workflow_lib.data.dataset import Dataset
from workflow_lib.data.spec import Reading
from workflow_lib.data.table import read_table
from workflow_lib.studies.blending.settings import GivenMembersSettings
from workflow_lib.studies.common.inputs import job_dataset, job_splits
from workflow_lib.studies.common.records import given_parts


@dataclass(frozen=True)
class _Predicted:
    """Each member's predictions for some rows, and those rows' labels and groups."""

    predictions: dict[str, np.ndarray]
    y: np.ndarray
    groups: np.ndarray | None = None


Splits = Iterator[tuple[int, _Predicted, _Predicted]]
"""A split's number, the rows to blend on, and the test rows."""


def run(job: Job[GivenMembersSettings]) -> None:
    dataset = job_dataset(job)
    folds = load_record(job.input("data"), without=("X",))["folds"]
    splits = _of_votes(job, dataset, folds) if folds else _of_table(job, dataset)
    with (
        write_artifact(job.outputs["out_of_fold"]) as out_of_fold,
        write_artifact(job.outputs["test"]) as test,
    ):
        for number, known, held_back in splits:
            if job.settings.cost is not None:
                with about(f"blending.predictions.{job.dataset}.cost"):
                    checked_costs(job.settings.cost, list(known.predictions))
            more = {"cost": job.settings.cost, "classes": dataset.classes}
            out_of_fold.put(number, vars(known) | more)
            test.put(number, {"predictions": held_back.predictions, "y": held_back.y})


def _of_votes(job: Job[GivenMembersSettings], dataset: Dataset, folds: dict[str, dict]) -> Splits:
    for number in job.splits:
        fold = folds[str(number % len(folds))]
        parts = given_parts(fold, job.dataset, number, job.settings.splitting)
        votes, rows = parts["validation"]
        groups = None if fold["groups"] is None else fold["groups"][rows]
        test = parts["test"][0]
        known = _Predicted(_shares(votes, dataset.columns), votes.y, groups)
        yield number, known, _Predicted(_shares(test, dataset.columns), test.y)


def _shares(votes: Votes, names: list[str]) -> dict[str, np.ndarray]:
    """A vote without probabilities is a certainty."""
    if votes.probabilities is None:
        return dict(zip(names, np.eye(votes.n_classes)[votes.predictions], strict=True))
    return {name: votes.probabilities.of(member) for member, name in enumerate(names)}


def _of_table(job: Job[GivenMembersSettings], dataset: Dataset) -> Splits:
    for column in np.flatnonzero(dataset.categorical):
        raise UserError(
            f"the column {dataset.columns[column]!r} holds text, but a member gives probabilities "
            "or numbers. List it under `drop` if it is no member."
        )
    whole = _members_in(pd.DataFrame(dataset.X, columns=dataset.columns), dataset)
    if job.settings.test:
        yield 0, _Predicted(whole, dataset.y, dataset.groups), _test_table(job.settings, dataset)
        return
    for number, split in job_splits(job, job.settings.splitting):
        known = np.union1d(split.rows["train"], split.rows["validation"])
        parts = [
            _Predicted(
                {name: own[rows] for name, own in whole.items()},
                split.dataset.y[rows],
                None if dataset.groups is None else dataset.groups[rows],
            )
            for rows in (known, split.rows["test"])
        ]
        yield number, parts[0], parts[1]


def _test_table(settings: GivenMembersSettings, dataset: Dataset) -> _Predicted:
    table = read_table(Path(str(settings.test)), Reading.of_recipe(settings.recipe))
    with about(settings.test):
        if lacking := [column for column in dataset.columns if column not in table.features]:
            raise UserError(f"it lacks the column {quoted(lacking)}, which the data set has.")
        y = table.labels
        if not dataset.is_regression:
            if unknown := sorted(set(y) - set(dataset.classes)):
                raise UserError(f"its labels include {quoted(unknown)}, which the data set lacks.")
            y = pd.Index(dataset.classes).get_indexer(y)
        return _Predicted(_members_in(table.features[dataset.columns], dataset), y)


def _members_in(table: pd.DataFrame, dataset: Dataset) -> dict[str, np.ndarray]:
    """Checked, with the classes in the data set's order."""
    table = table.set_axis(range(1, len(table) + 1))  # As a message should count them.
    rows = RowOrder(len(table), table.index, "the table")
    if dataset.is_regression:
        return {name: checked_predictions(name, table[name], rows, None) for name in table}
    # The data set sorts its classes as texts, and scikit-learn sorts numbers by their value.
    values = pd.to_numeric(pd.Series(dataset.classes), errors="coerce")
    order = np.arange(len(values)) if values.isna().any() else np.argsort(values.to_numpy())
    classes = np.array(dataset.classes)[order]
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table:
        member, colon, label = column.rpartition(":")
        columns[member if colon else column][column] = label if colon else classes[-1]
    frames = {name: table[list(own)].rename(columns=own) for name, own in columns.items()}
    return {
        name: checked_predictions(name, frame, rows, classes)[:, np.argsort(order)]
        for name, frame in frames.items()
    }
