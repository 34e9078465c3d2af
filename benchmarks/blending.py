"""`blend` on 100 members of two classes, beside a plain Caruana. `blending:ROWS` takes one size."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks.harness import Row
from workflow_lib.blending.api import blend
from workflow_lib.blending.methods.caruana import ROUNDS

MEMBERS = 100
FAMILIES = 8


def _pool(rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Predictions, labels and costs. A family shares errors, and better members cost more."""
    rng = np.random.default_rng(0)
    truth = 2 * rng.normal(size=rows)
    shared = rng.normal(size=(FAMILIES, rows))
    noise = rng.uniform(0.3, 1.5, MEMBERS)
    predictions = np.empty((MEMBERS, rows, 2))
    for member, own in enumerate(predictions):
        errors = 0.7 * shared[member % FAMILIES] + noise[member] * rng.normal(size=rows)
        own[:, 1] = expit(truth + errors)
        own[:, 0] = 1 - own[:, 1]
    y = (rng.random(rows) < expit(truth)).astype(int)
    return predictions, y, rng.lognormal(size=MEMBERS) / noise**2


def plain_caruana(predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The weights for the log loss. It looks up the true classes once, and checks nothing."""
    shares = [own[np.arange(len(y)), y] for own in predictions]
    total = np.zeros(len(y))
    picks = []
    lowest = []
    for count in range(1, ROUNDS + 1):
        losses = [-np.log(np.maximum((total + own) / count, 1e-15)).mean() for own in shares]
        picks.append(int(np.argmin(losses)))
        lowest.append(min(losses))
        total += shares[picks[-1]]
    kept = picks[: np.argmin(lowest) + 1]
    return np.bincount(kept, minlength=len(shares)) / len(kept)


def _seconds_and_megabytes(call: Callable[[], object]) -> tuple[float, float]:
    """Processor time, and the most memory held on top of the predictions."""
    tracemalloc.start()
    started = time.process_time()
    call()
    seconds = time.process_time() - started
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def _on(rows: int) -> Iterator[Row]:
    predictions, y, cost = _pool(rows)
    blend(predictions[:2, :100], y[:100])  # Compiles the kernels.
    results: dict[str, np.ndarray] = {}

    def plain() -> None:
        results["plain"] = plain_caruana(predictions, y)

    def caruana() -> None:
        weights = blend(predictions, y, method="caruana").weights
        results["ours"] = weights.reindex(range(MEMBERS), fill_value=0).to_numpy()

    calls: dict[str, Callable[[], object]] = {
        "`caruana`": caruana,
        "`caruana` with `cv_loss`": lambda: blend(predictions, y, method="caruana").cv_loss,
        "`auto` with costs": partial(blend, predictions, y, cost=cost),
    }
    plain_seconds, plain_megabytes = _seconds_and_megabytes(plain)
    against = f"plain NumPy, {plain_seconds:.1f} s and {plain_megabytes:,.0f} MB"
    for name, call in calls.items():
        seconds, megabytes = _seconds_and_megabytes(call)
        measured = f"{seconds:.2f} s and {megabytes:,.0f} MB"
        if call is caruana:
            weights = "the same" if np.allclose(results["ours"], results["plain"]) else "other"
            measured += f": {plain_seconds / seconds:.1f} times as fast, with {weights} weights"
        yield Row(f"{name}, {MEMBERS} members × {rows:,} rows × 2 classes", against, measured)


def measure(*sizes: str) -> Iterator[Row]:
    for rows in map(int, sizes) if sizes else (100_000, 1_000_000):
        yield from _on(rows)
