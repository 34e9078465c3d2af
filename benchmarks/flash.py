"""Test error against flash, for `shrink(format="c")` and three rivals. It needs gcc.

Each result replaces its line in flash.csv. `flash:shrink` or `flash:emlearn,m2cgen`
measures only those, `flash:shrink:magic` only that task, and `flash:none` prints from the file.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier

from benchmarks.flash_programs import Compiled, from_emlearn, from_ensprune
from benchmarks.flash_rivals import RIVALS, tuned
from benchmarks.harness import Labelled, Row, catalogue_split
from workflow_lib.shrinking.api import shrink, shrink_to_budgets

TWO_CLASSES = ("diabetes", "german", "magic", "spambase", "tic-tac-toe")
MANY_CLASSES = ("letter", "optdigits", "satimage", "segment", "whitewine")
BUDGETS = (2048, 4096, 16384, 65536)
TREES = 200
MOST_TRAINING_ROWS = 5000
SEED = 0
SPAN = 30_000
"""emlearn's tables take int16, so every method gets columns of whole numbers from 0 to this."""

CLOSER_LOOK = 4096
"""At this budget, emlearn also runs our own trees, and a boosted model is shrunk too."""

METHODS = ("shrink", "shrink_boosted", *RIVALS)
RESULTS = Path(__file__).with_name("flash.csv")
KEYS = ["task", "method", "budget"]


@dataclass(frozen=True)
class FlashResult:
    """The last two are the times of emlearn's tables and of its nested conditions, on our trees."""

    task: str
    method: str
    budget: int
    error: float = np.nan
    size: float = np.nan
    leaves: float = np.nan
    nanoseconds: float = np.nan
    emlearn_tables: float = np.nan
    emlearn_inline: float = np.nan


def measure(methods: str = ",".join(METHODS), tasks: str = "") -> Iterator[Row]:
    chosen = tasks.split(",") if tasks else (*TWO_CLASSES, *MANY_CLASSES)
    for task in chosen if methods != "none" else ():
        train, test = parts_of(task)
        for method in methods.split(","):
            if method == "shrink":
                _record(list(_shrunk(task, train, test)))
            elif method == "shrink_boosted":
                _record(list(_shrunk_boosted(task, train, test)))
            else:
                _record(list(_of_rival(task, method, train, test)))
    return _summary(pd.read_csv(RESULTS))


def parts_of(task: str, seed: int = SEED) -> tuple[Labelled, Labelled]:
    """Two thirds of the rows for training, shuffled, and the rest for the test."""
    parts = catalogue_split(task, seed=seed)
    X = np.vstack([parts["train"].X, parts["validation"].X])
    y = np.concatenate([parts["train"].y, parts["validation"].y])
    kept = np.random.default_rng(seed).permutation(len(y))[:MOST_TRAINING_ROWS]
    classes, y = np.unique(y[kept], return_inverse=True)
    lowest = X[kept].min(axis=0)
    scale = SPAN / np.ptp(X[kept], axis=0).clip(min=1e-30)

    def whole(rows: np.ndarray) -> np.ndarray:
        return ((rows - lowest) * scale).clip(0, SPAN).round().astype(np.float32)

    truth = pd.Index(classes).get_indexer(parts["test"].y)
    return (whole(X[kept]), y), (whole(parts["test"].X), truth)


def _shrunk(task: str, train: Labelled, test: Labelled) -> Iterator[FlashResult]:
    forest = RandomForestClassifier(TREES, random_state=SEED).fit(*train)
    yield FlashResult(task, "full", 0, 1 - forest.score(*test))
    models = shrink_to_budgets(forest, *train, BUDGETS, format="c", random_state=SEED)
    for budget, small in zip(BUDGETS, models, strict=True):
        assert small is not None
        compiled = Compiled(from_ensprune(small, train[0]))
        labels, seconds = compiled.run(test[0])
        others = [
            1e9 * Compiled(from_emlearn(small, 4, method)).run(test[0])[1]
            for method in ("loadable", "inline")
            if budget == CLOSER_LOOK
        ]
        leaves = sum(tree.get_n_leaves() for tree in small.estimators_)
        error = np.mean(labels != test[1])
        yield FlashResult(
            task, "shrink", budget, error, compiled.size, leaves, 1e9 * seconds, *others
        )


def _shrunk_boosted(task: str, train: Labelled, test: Labelled) -> Iterator[FlashResult]:
    boosted = LGBMClassifier(n_jobs=1, verbose=-1, random_state=SEED).fit(*train)
    yield FlashResult(task, "full_boosted", 0, 1 - boosted.score(*test))
    small = shrink(boosted, *train, max_bytes=CLOSER_LOOK, format="c", random_state=SEED)
    compiled = Compiled(from_ensprune(small, train[0]))
    error = np.mean(compiled.run(test[0])[0] != test[1])
    yield FlashResult(task, "shrink_boosted", CLOSER_LOOK, error, compiled.size)


def _of_rival(task: str, method: str, train: Labelled, test: Labelled) -> Iterator[FlashResult]:
    for budget, compiled in zip(BUDGETS, tuned(method, train, BUDGETS), strict=True):
        if compiled is None:
            yield FlashResult(task, method, budget)
            continue
        labels, seconds = compiled.run(test[0])
        error = np.mean(labels != test[1])
        yield FlashResult(task, method, budget, error, compiled.size, nanoseconds=1e9 * seconds)


def _record(results: list[FlashResult]) -> None:
    table = pd.DataFrame(map(asdict, results))
    if RESULTS.exists():
        table = pd.concat([pd.read_csv(RESULTS), table]).drop_duplicates(KEYS, keep="last")
    table.sort_values(KEYS).to_csv(RESULTS, index=False, float_format="%.5g")


def _summary(table: pd.DataFrame) -> Iterator[Row]:
    if len(table) < len(TWO_CLASSES + MANY_CLASSES) * (3 + len(BUDGETS) * (1 + len(RIVALS))):
        return
    full = table[table.method == "full"].set_index("task").error
    for budget in BUDGETS:
        own = table[table.budget == budget].pivot(index="task", columns="method")
        for name, tasks in (("two classes", TWO_CLASSES), ("many classes", MANY_CLASSES)):
            work = f"{budget // 1024} kB, {name}"
            yield from _rows(work, own.loc[list(tasks)], full[list(tasks)])


def _rows(work: str, own: pd.DataFrame, full: pd.Series) -> Iterator[Row]:
    """A rival's mean is left out if it has no model for some task."""
    errors = own.error
    means = errors.mean(skipna=False)
    times = own.nanoseconds.median()
    rivals = ", ".join(f"{name} {means[name]:.1%}" for name in RIVALS).replace("nan%", "none")
    yield Row(f"{work}: error", f"{rivals}, full {full.mean():.1%}", f"{means['shrink']:.1%}")
    better = errors[["emlearn", "m2cgen"]].min(axis=1).mean()
    gap = better - full.mean()
    closed = f"{(better - means['shrink']) / gap:.0%}" if gap > 0 else "there is no gap"
    yield Row(f"{work}: gap closed", f"the better of emlearn and m2cgen, {better:.1%}", closed)
    wins = (~(errors.lightgbm <= errors.shrink)).sum()
    yield Row(f"{work}: tasks won", "lightgbm", f"{wins} of {len(errors)}")
    if "shrink_boosted" in errors:
        wins = (~(errors.lightgbm <= errors.shrink_boosted)).sum()
        measured = f"{means['shrink_boosted']:.1%}, and {wins} of {len(errors)} tasks won"
        yield Row(f"{work}: from a boosted teacher", "lightgbm", measured)
    sizes = own["size"].shrink
    per_leaf = sizes / own.leaves.shrink
    measured = f"{per_leaf.min():.1f} to {per_leaf.max():.1f}, in {sizes.min():,.0f} or more"
    yield Row(f"{work}: bytes a leaf", "", measured)
    against = ", ".join(f"{name} {times[name]:.0f}" for name in RIVALS)
    yield Row(f"{work}: median ns a row", against, f"{times['shrink']:.0f}")
    for column in ("emlearn_tables", "emlearn_inline"):
        if (ratios := own.nanoseconds.shrink / own[column].shrink).notna().all():
            measured = f"{ratios.min():.2f} to {ratios.max():.2f} times as long"
            yield Row(f"{work}: the same trees", column.replace("_", ", "), measured)
