"""Rule active_learning: learning curves when the most difficult rows are labelled first."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from workflow_lib.artifacts import write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.core.voting import class_counts
from workflow_lib.data.splits import Split
from workflow_lib.pools.members import Rows
from workflow_lib.pools.training import grow_members
from workflow_lib.sequential.difficulty import hardest_rows
from workflow_lib.studies.common.inputs import job_splits
from workflow_lib.studies.vote_tests.settings import LabellingSettings

QUERIES = ("difficult", "random")


def run(job: Job[LabellingSettings]) -> None:
    rounds = job.settings.schedule.rounds
    with write_artifact(job.output) as output:
        for number, split in job_splits(job, job.settings.splitting):
            record: dict[str, np.ndarray] = {}
            for query in QUERIES:
                # The same stream for both, so that they start from the same rows and members.
                rng = named_rng(job.settings.splitting.seed, job.dataset, number, "active_learning")
                curve = _learning_curve(job.settings, split, query, rng)
                labelled, errors = zip(*islice(curve, rounds + 1), strict=True)
                record |= {"labelled": np.array(labelled), query: np.array(errors)}
            output.put(number, record)


def _first_rows(y: np.ndarray, how_many: int, rng: np.random.Generator) -> np.ndarray:
    """Flags for one random row of each class, and for random others up to `how_many`."""
    order = rng.permutation(len(y))
    chosen = np.zeros(len(y), dtype=bool)
    chosen[order[np.unique(y[order], return_index=True)[1]]] = True
    chosen[order[~chosen[order]][: max(how_many - chosen.sum(), 0)]] = True
    return chosen


def _learning_curve(
    settings: LabellingSettings, split: Split, query: str, rng: np.random.Generator
) -> Iterator[tuple[int, float]]:
    """The number of labelled rows and the test error, round by round, until no row is left."""
    spec, batch, n_classes = settings.pool, settings.schedule.batch, len(split.dataset.classes)
    train, test = split.part("train"), split.part("test")
    labelled = _first_rows(train.y, settings.schedule.start, rng)
    while True:
        waiting = np.flatnonzero(~labelled)
        rows = Rows(np.vstack([test.X, train.X[waiting]]))
        members = islice(grow_members(spec, train.X[labelled], train.y[labelled], rng), spec.size)
        counts = class_counts(np.array([member.predict(rows) for member, _ in members]), n_classes)
        on_test, on_waiting = np.split(counts, [len(test.y)])
        yield int(labelled.sum()), float(np.mean(on_test.argmax(axis=1) != test.y))
        if not len(waiting):
            return
        if query == "difficult":
            labelled[waiting[hardest_rows(on_waiting, batch, rng)]] = True
        else:
            labelled[rng.permutation(waiting)[:batch]] = True
