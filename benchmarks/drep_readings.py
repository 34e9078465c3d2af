"""Ways to extend DREP to more than two classes, against the DEP paper's Table 3.

The splits and pools are the first of the preset dep-paper.
"""

from collections.abc import Callable, Iterator
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from benchmarks.harness import Row, select
from workflow_lib.core.metric import ERROR
from workflow_lib.core.problem import Problem, answers_of
from workflow_lib.core.seeds import named_rng
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.data.loading import load_dataset
from workflow_lib.data.resampling import Splitting
from workflow_lib.data.sources import locate
from workflow_lib.data.splits import make_split
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Rows
from workflow_lib.pools.training import train_pool
from workflow_lib.pruners.drep import RHO_GRID
from workflow_lib.search.greedy import GreedyState, best_member
from workflow_lib.studies.dep_paper.published import published_tables
from workflow_lib.studies.registry import load_config


def _signs(totals: np.ndarray) -> np.ndarray:
    """A total of 0 takes the commoner sign of its row of `totals`."""
    signs = np.sign(totals)
    return np.where(signs, signs, np.where(signs.sum(axis=-1, keepdims=True) < 0, -1, 1))


def _order_by_sign(votes: Votes, rho: float, stops: bool) -> list[int]:
    """As in PyEnsemble, the class numbers are centred, and a set votes by the sign of their mean.

    It `stops` there once that vote's error rises, or `rho` of the pool has been added.
    """
    said = votes.predictions - votes.n_classes // 2
    y = votes.y - votes.n_classes // 2
    chosen = [best_member(votes)]
    totals = said[chosen[0]].astype(int)
    remaining = np.delete(np.arange(votes.n_members), chosen)
    while len(remaining) and not (stops and len(chosen) > ceil(rho * votes.n_members)):
        vote = _signs(totals)
        least_alike = np.argsort((said[remaining] == vote).sum(axis=1), kind="stable")
        shortlist = remaining[least_alike[: ceil(rho * len(remaining))]]
        errors = (_signs(totals + said[shortlist]) != y).sum(axis=1)
        if stops and errors.min() > (vote != y).sum():
            break
        chosen.append(int(shortlist[errors.argmin()]))
        totals += said[chosen[-1]]
        remaining = remaining[remaining != chosen[-1]]
    return chosen


def _by_sign(votes: Votes, stops: bool) -> Selection:
    """The value of rho, and the prefix unless it `stops`, go by the majority's error."""
    candidates = []
    for rho in RHO_GRID:
        state = GreedyState(votes, _order_by_sign(votes, rho, stops))
        size = len(state.chosen) if stops else int(np.argmin(state.costs)) + 1
        candidates.append((state.costs[size - 1], rho, state.chosen[:size]))
    return Selection(np.array(min(candidates)[2]))


READINGS: dict[str, Callable[[Votes], Selection]] = {
    "ours, by equal labels": lambda votes: select("drep", Problem(votes)),
    "by the sign, with the best prefix": partial(_by_sign, stops=False),
    "by the sign, with PyEnsemble's stop": partial(_by_sign, stops=True),
}


def _votes(task: str, splits: int) -> Iterator[list[Votes]]:
    """Each split's validation and test votes."""
    config = load_config({"preset": "dep-paper"})
    dataset = load_dataset(locate(task, config.datasets, None))
    for split in range(splits):
        made = make_split(dataset, task, split, Splitting(config.seed, config.shares))
        train, *others = map(made.part, ("train", "validation", "test"))
        rng = named_rng(config.seed, task, split, "pool", config.pool.kind)
        pool, _ = train_pool(config.pool, train.X, train.y, len(dataset.classes), rng)
        yield [Collector(pool, False).votes(Rows(part.X), part.y) for part in others]


def measure(splits: str = "10") -> Iterator[Row]:
    table = published_tables()["3"]
    published = table.cells.query("method == 'drep'").set_index("dataset")["error"]
    size = table.summary.set_index("method")["size"]["drep"]
    rows = []
    for task in table.datasets:
        for validation, test in _votes(task, int(splits)):
            for name, reading in READINGS.items():
                kept = reading(validation)
                rows.append((name, task, ERROR.score(answers_of(test, kept)), kept.size))
    scores = pd.DataFrame(rows, columns=["reading", "task", "error", "size"])
    for name, own in scores.groupby("reading", sort=False):
        gap = (own.groupby("task")["error"].mean() - published).abs().mean()
        yield Row(
            f"DREP {name}",
            f"the published error of {published.mean():.3f} with {size} members",
            f"{own['error'].mean():.3f} with {own['size'].mean():.1f}; gap {gap:.3f}",
        )
