"""One whole `prune` by DEP, EA and MDEP, beside the same search in pymoo."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from pymoo.indicators.hv import HV

from benchmarks import pymoo_baseline as baseline
from benchmarks.harness import Row, catalogue_split, paper_trees
from workflow_lib import prune

DATASETS = ("sonar", "spambase", "segment")
METHODS = ("dep", "ea", "mdep")
SEEDS = range(5)


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    result = call()
    return time.process_time() - started, result


def _front_values(*fronts: np.ndarray) -> list[dict[str, float]]:
    """Each front's best margin and diversity, and the share of their common box that it covers."""
    both = np.concatenate(fronts)
    volume = HV(ref_point=np.zeros(2))
    return [
        {
            "margin": front[:, 0].max(),
            "diversity": front[:, 1].max(),
            "hypervolume": volume((both.min(axis=0) - front) / np.ptp(both, axis=0)),
        }
        for front in fronts
    ]


def _compare(method: str, dataset: str) -> Iterator[Row]:
    parts = catalogue_split(dataset)
    trees = paper_trees(parts["train"])
    train, validation = ((parts[name].X, parts[name].y) for name in ("train", "validation"))
    ours = partial(prune, trees, *validation, method=method, train=train)
    theirs = partial(getattr(baseline, method), trees, validation, *[train] * (method == "dep"))
    on_validation = baseline.Tally(trees, validation)  # The baseline's code judges both sides.

    def error(members: np.ndarray) -> dict[str, float]:
        flags = np.isin(np.arange(len(trees)), members)[None]
        return {"error": on_validation.margins_and_errors(flags)[1][0]}

    ours(random_state=0)  # Compiles.
    seconds, values = [], []
    for seed in SEEDS:
        our_time, model = _timed(partial(ours, random_state=seed))
        their_time, found = _timed(partial(theirs, seed))
        seconds.append((our_time, their_time))
        if method == "dep":  # With one seed, both draw the same rows for diversity.
            our_front, their_front = _front_values(model.diagnostics_["front"], found[1])
            values.append((error(model.selected_) | our_front, error(found[0]) | their_front))
        else:
            values.append((error(model.selected_), error(found)))
    our_time, their_time = np.median(seconds, axis=0)
    ratio, work = their_time / our_time, f"{method.upper()} on {dataset}"
    measured = f"{ratio:.1f}× faster ({our_time:.3f} s, {their_time:.2f} s)"
    yield Row(work, "pymoo and NumPy", measured)
    yield _objectives_row(work, values)


def _objectives_row(work: str, values: list[tuple[dict[str, float], dict[str, float]]]) -> Row:
    """Both searches are random, so each pair comes with two standard errors of its difference."""
    texts = []
    for name in values[0][0]:
        pairs = np.array([(ours[name], theirs[name]) for ours, theirs in values])
        ours, theirs = pairs.mean(axis=0)
        noise = 2 * np.sqrt(pairs.var(axis=0, ddof=1).sum() / len(pairs))
        texts.append(f"{name} {ours:.4f}, {theirs:.4f} (± {noise:.4f})")
    return Row(f"{work}: objectives", "the same", "; ".join(texts))


def measure(*methods: str) -> Iterator[Row]:
    """`evolutionary:dep` measures that method alone."""
    for method in methods or METHODS:
        for dataset in DATASETS:
            yield from _compare(method, dataset)
