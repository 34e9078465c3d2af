"""What is measured of any fitted model: its answers, its bytes and its speed."""

import pickle
import time
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.core.metric import Answers
from workflow_lib.model_files.pickles import PROTOCOL
from workflow_lib.pools.members import Rows, take_rows

COMPRESSION = 3  # As joblib.dump(..., compress=True).
TIMED_CALLS = 15
TIMED_BATCHES = 3
BATCH_ROWS = 1000


def changed(answers: Answers, full: Answers) -> dict[str, float]:
    """The share of equal labels, or for numbers the root mean square of their differences."""
    if full.predicted.dtype.kind == "f":
        return {"rms_change": float(np.mean((answers.predicted - full.predicted) ** 2) ** 0.5)}
    return {"agreement": float(np.mean(answers.predicted == full.predicted))}


def sizes_in_bytes(model: Any) -> dict[str, float]:
    """Pickled, and then compressed. NaN for a model that cannot be pickled."""
    try:
        pickled = pickle.dumps(model, protocol=PROTOCOL)
    except (pickle.PicklingError, AttributeError, TypeError):
        return {"bytes": np.nan, "compressed_bytes": np.nan}
    return {"bytes": len(pickled), "compressed_bytes": len(zlib.compress(pickled, COMPRESSION))}


def latencies(models: Mapping[str, Any], X: Any) -> dict[str, dict[str, float]]:
    """For each model, the median and quartiles of a call on one row, and the median in a batch."""
    n_rows = len(Rows(X))
    ones = [take_rows(X, np.array([call % n_rows])) for call in range(TIMED_CALLS)]
    batch = take_rows(X, np.arange(min(n_rows, BATCH_ROWS)))
    low, median, high = 1e3 * np.percentile(_seconds(models, ones), [25, 50, 75], axis=0)
    per_row = 1e6 * np.median(_seconds(models, [batch] * TIMED_BATCHES), axis=0) / len(Rows(batch))
    columns = {
        "latency_ms": median,
        "latency_low_ms": low,
        "latency_high_ms": high,
        "batch_us_per_row": per_row,
    }
    return pd.DataFrame(columns, index=list(models)).to_dict("index")


def _seconds(models: Mapping[str, Any], inputs: list[Any]) -> np.ndarray:
    """(inputs, models). The models take turns, so that a slow spell hits them alike."""
    seconds = np.empty((len(inputs), len(models)))
    for call, rows in enumerate(inputs):
        for position, model in enumerate(models.values()):
            started = time.perf_counter()
            model.predict(rows)
            seconds[call, position] = time.perf_counter() - started
    return seconds
