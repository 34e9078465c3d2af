"""Rule scores: every evaluation of one pool, in one table.

The output's "scores" holds columns, for `pandas.DataFrame`. Its "curves" maps each ordering
method to its mean test error at sizes 1, 2, ..., with every data set weighted equally.
"""

from collections import defaultdict

import numpy as np

from workflow_lib.artifacts import Artifact, save_record
from workflow_lib.core.job import Job


def run(job: Job) -> None:
    rows = []
    curves: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for path in job.inputs["scores"]:
        with Artifact(path) as artifact:
            for record in map(artifact.get, artifact.names):
                rows.append(row := record["row"])
                if record["curve"] is not None:
                    curves[row["method"]][row["dataset"]].append(record["curve"])
    rows.sort(key=lambda row: (row["dataset"], row["split"], row["method"]))
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    means = {name: _mean(list(map(_mean, own.values()))) for name, own in curves.items()}
    save_record(job.output, {"scores": columns, "curves": means})


def _mean(curves: list[np.ndarray]) -> np.ndarray:
    shortest = min(map(len, curves))
    return np.mean([curve[:shortest] for curve in curves], axis=0)
