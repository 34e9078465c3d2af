"""One whole `prune` by DEP, EA and MDEP, beside the same search in pymoo."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks import pymoo_baseline as baseline
from benchmarks.harness import Row, catalogue_split, paper_trees
from workflow_lib import prune

DATASETS = ("sonar", "spambase", "segment")
TARGETS = {"dep": 15, "ea": 20, "mdep": 10}
SEEDS = range(5)


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    result = call()
    return time.process_time() - started, result


def _compare(method: str, dataset: str) -> Iterator[Row]:
    parts = catalogue_split(dataset)
    trees = paper_trees(parts["train"])
    train, validation = ((parts[name].X, parts[name].y) for name in ("train", "validation"))
    ours = partial(prune, trees, *validation, method=method, train=train)
    theirs = partial(getattr(baseline, method), trees, validation, *[train] * (method == "dep"))
    # The baseline's own code judges both sides, and diversity is judged on all training rows.
    on_validation, on_train = baseline.Tally(trees, validation), baseline.Tally(trees, train)
    diversity = baseline.Diversity(trees, train)

    def objectives(members: np.ndarray, half: np.ndarray | None = None) -> dict[str, float]:
        flags = np.isin(np.arange(len(trees)), members)[None]
        values = {"error": on_validation.margins_and_errors(flags)[1][0]}
        if half is not None:
            flags = np.isin(np.arange(len(trees)), half)[None]
            values["margin"] = on_train.margins_and_errors(flags)[0].mean()
            values["diversity"] = diversity(flags)[0]
        return values

    ours(random_state=0)  # Compiles.
    seconds, values = [], []
    for seed in SEEDS:
        our_time, model = _timed(partial(ours, random_state=seed))
        their_time, found = _timed(partial(theirs, seed))
        seconds.append((our_time, their_time))
        our_values = objectives(model.selected_, model.diagnostics_.get("first_stage"))
        values.append((our_values, objectives(*found) if method == "dep" else objectives(found)))
    our_time, their_time = np.median(seconds, axis=0)
    ratio, work = their_time / our_time, f"{method.upper()} on {dataset}"
    measured = f"{ratio:.1f}× faster ({our_time:.3f} s, {their_time:.2f} s)"
    yield Row(work, "pymoo and NumPy", measured, f"{TARGETS[method]}×", ratio >= TARGETS[method])
    yield _objectives_row(work, values)


def _objectives_row(work: str, values: list[tuple[dict[str, float], dict[str, float]]]) -> Row:
    """Both searches are random, so "no worse" allows two standard errors of the difference."""
    texts, met = [], True
    for name in values[0][0]:
        pairs = np.array([(ours[name], theirs[name]) for ours, theirs in values])
        ours, theirs = pairs.mean(axis=0)
        noise = 2 * np.sqrt(pairs.var(axis=0, ddof=1).sum() / len(pairs))
        met &= bool((ours - theirs) * (1 if name == "error" else -1) <= noise + 1e-9)
        texts.append(f"{name} {ours:.4f}, {theirs:.4f}")
    return Row(f"{work}: objectives", "the same", "; ".join(texts), "no worse", met)


def measure() -> Iterator[Row]:
    for method in TARGETS:
        for dataset in DATASETS:
            yield from _compare(method, dataset)
