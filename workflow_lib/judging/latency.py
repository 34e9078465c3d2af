"""How long models take to answer."""

import time
from collections.abc import Mapping

import numpy as np
import pandas as pd

from workflow_lib.pools.members import Rows, take_rows
from workflow_lib.trees.form import Model, Table

TIMED_CALLS = 15
TIMED_BATCHES = 3
BATCH_ROWS = 1000


def latencies(models: Mapping[str, Model], X: Table) -> dict[str, dict[str, float]]:
    """For each model, the median and quartiles of a call on one row, and the median in a batch."""
    n_rows = len(Rows(X))
    ones = [take_rows(X, np.array([call % n_rows])) for call in range(TIMED_CALLS)]
    low, median, high = 1e3 * np.percentile(_seconds(models, ones), [25, 50, 75], axis=0)
    batch_rows = min(n_rows, BATCH_ROWS)
    batches = [take_rows(X, np.arange(batch_rows))] * TIMED_BATCHES
    columns = {
        "latency_ms": median,
        "latency_low_ms": low,
        "latency_high_ms": high,
        "batch_us_per_row": 1e6 * np.median(_seconds(models, batches), axis=0) / batch_rows,
    }
    return pd.DataFrame(columns, index=list(models)).to_dict("index")


def _seconds(models: Mapping[str, Model], inputs: list[Table]) -> np.ndarray:
    """(inputs, models). The models take turns, so that a slow spell hits them alike."""
    seconds = np.empty((len(inputs), len(models)))
    for call, rows in enumerate(inputs):
        for position, model in enumerate(models.values()):
            started = time.perf_counter()
            model.predict(rows)
            seconds[call, position] = time.perf_counter() - started
    return seconds
