"""What a small model is fitted to: synthetic rows, and the full model's answers on them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from tqdm import tqdm

from workflow_lib.core.chunks import chunks
from workflow_lib.core.seeds import draw_seed
from workflow_lib.pools import synthetic
from workflow_lib.shrinking.bins import Bins, bins_of
from workflow_lib.trees.form import Model, Table, TreeSum, nodes_of
from workflow_lib.trees.out_of_bag import OutOfBag, out_of_bag
from workflow_lib.trees.routing import route, scores
from workflow_lib.trees.sklearn_forests import class_shares

LEAST_LABEL_SHARE = 0.15
BLIND_LABEL_SHARE = 0.25
"""The labels' share in the targets when there are no out-of-bag rows to choose it by."""

BOOSTED_SHARE = 0.15
"""With a leaf for each row, a boosted model is too sure between rows. The parents soften that."""

BLOCK_ROWS = 16_384
UNMIXED = 0.06
MOST_PARENTS = 500_000
MOST_MIXED_CELLS = 400_000_000
MOST_TARGET_CELLS = 20_000_000

GAPS = ((0.08, 0.5), (0.03, 0.02))
"""The share and the weight of rows that lose a cell: in a column that has gaps, and in any."""


@dataclass(frozen=True)
class Budget:
    """The `leaves` of all trees together, less `tree_cost` for each tree. `rounds` may be fixed."""

    leaves: float
    rounds: int | None = None
    tree_cost: float = 0.0

    def leaves_of(self, n_trees: int) -> int:
        """The leaves that this many trees may have together."""
        return int(self.leaves - n_trees * self.tree_cost)

    @property
    def most_trees(self) -> int:
        """How many stumps fit."""
        return int(self.leaves / (2 + self.tree_cost))


@dataclass(frozen=True)
class Targets:
    """Synthetic rows in random order.

    Attributes
    ----------
    codes : (rows, binned columns) uint8
    scores : (rows, outputs)
        What the full model says, before its link.
    labels : (rows, classes), or (rows, 1) for regression
        The mean label of each row's parents. It is the model's own answer where they have none.
        A boosted model's answers on the parents always stand for their labels.
    weights : (rows,)
    label_share : float
        How far the labels are worth trusting beside the model.
    """

    bins: Bins
    codes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    label_share: float


class Parents:
    """At most `count` real rows with their neighbours, and the `form` that goes with them.

    Columns that no tree tests are left out, which makes wide sparse rows affordable. `y` holds
    class codes, numbers or None, and `forest` is None for a boosted model.
    """

    def __init__(
        self,
        forest: Model | None,
        full: TreeSum,
        X: Table,
        y: np.ndarray | None,
        importance: np.ndarray,
        count: int,
        rng: np.random.Generator,
    ) -> None:
        sample = np.sort(rng.permutation(X.shape[0])[:count])
        self.used = np.unique(np.concatenate([[0], *(tree.column for tree in full.trees)]))
        trees = [
            replace(tree, column=np.searchsorted(self.used, tree.column).astype(np.uint32))
            for tree in full.trees
        ]
        self.form, self.X = replace(full, trees=trees), X[sample][:, self.used]
        order = np.lexsort((rng.random(len(sample)), route(trees[:1], self.X)[0]))
        self.nearest = synthetic.nearest_rows(self.X, importance[self.used], order, rng)
        self.continuous = synthetic.continuous_columns(self.X) & (full.n_categories[self.used] == 0)
        self.labels, self.label_share = None, 0.0
        if forest is None:  # Labels would undo a boosted model's class weights or its quantile.
            self.labels = self.form.answers(scores(self.form, self.X)).reshape(len(sample), -1)
            per_row = sum(len(tree.values) for tree in trees) / X.shape[0]
            self.label_share = 0 if full.classes is None else BOOSTED_SHARE * min(per_row, 1)
        if y is None or forest is None:
            return
        self.labels = y[sample, None].astype(float)
        if full.classes is not None:
            self.labels = (self.labels == np.arange(len(full.classes))).astype(float)
        if full.classes is None or not _reweighted(forest, self.labels):
            evidence = out_of_bag(forest, full.trees, X, sample)
            self.label_share = _label_share(self.labels, self.nearest, evidence)

    def mixed(self, pairs: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """A synthetic row for each of the (2, rows) pairs, a chunk at a time."""
        for chunk in chunks(pairs.shape[1], len(self.used)):
            first, second = (self.X[rows] for rows in pairs[:, chunk])
            if sparse.issparse(first):
                first, second = first.toarray(), second.toarray()
            yield synthetic.mix(first, second, self.continuous, rng)


class Distillation:
    """Makes targets a block at a time. A block depends only on the seed and on its number."""

    def __init__(
        self,
        forest: Model | None,
        full: TreeSum,
        X: Table,
        y: np.ndarray | None,
        rng: np.random.Generator,
        threads: int = 1,
    ) -> None:
        importance = _importance(full)
        self._parents = parents = Parents(forest, full, X, y, importance, MOST_PARENTS, rng)
        self._seed, self._threads = draw_seed(rng), threads
        self._bins = bins_of(full.trees, full.n_categories)
        self._binned = np.searchsorted(parents.used, self._bins.columns)
        self._blocks: list[tuple[np.ndarray, ...]] = []
        cells = (parents.X[chunk] for chunk in chunks(*parents.X.shape))
        gaps = sum(np.isnan(c.toarray() if sparse.issparse(c) else c).sum(axis=0) for c in cells)
        chances = np.sqrt(importance[parents.used]) + 1e-9
        self._gap_chances = chances * (gaps > 0), chances

    def targets(self, count: float) -> Targets:
        """At least `count` rows, or as many as time and memory allow."""
        parents = self._parents
        width = len(parents.form.base)
        count = min(count, MOST_MIXED_CELLS / len(parents.used), MOST_TARGET_CELLS / width)
        n_blocks = int(np.ceil(count / BLOCK_ROWS))
        wanted = range(len(self._blocks), n_blocks)
        with ThreadPoolExecutor(self._threads) as workers:
            self._blocks += progress(workers.map(self._block, wanted), "Mixing rows", len(wanted))
        blocks = self._blocks[:n_blocks]
        codes, said, labels, weights = map(np.concatenate, zip(*blocks, strict=True))
        return Targets(self._bins, codes, said, labels, weights, parents.label_share)

    def _block(self, number: int) -> tuple[np.ndarray, ...]:
        parents, rng = self._parents, np.random.default_rng([self._seed, number])
        pairs = synthetic.draw_parents(parents.nearest, BLOCK_ROWS, rng, UNMIXED)
        pairs, parts = pairs[:, rng.permutation(BLOCK_ROWS)], []
        for rows in parents.mixed(pairs, rng):
            weights = np.ones(len(rows))
            for chances, (share, weight) in zip(self._gap_chances, GAPS, strict=True):
                if chances.any():
                    hit = np.flatnonzero(rng.random(len(rows)) < share)
                    columns = rng.choice(len(chances), len(hit), p=chances / chances.sum())
                    rows[hit, columns], weights[hit] = np.nan, weight
            cells = np.ascontiguousarray(rows[:, self._binned])
            parts.append((self._bins.codes(cells), scores(parents.form, rows), weights))
        codes, said, weights = map(np.concatenate, zip(*parts, strict=True))
        labels = parents.form.answers(said).reshape(BLOCK_ROWS, -1)
        if parents.labels is not None:
            labels = np.where(weights[:, None] == 1, parents.labels[pairs].mean(axis=0), labels)
        return codes, said, labels, weights


def progress(steps: Iterable, doing: str, total: int | None = None) -> tqdm:
    """The steps, with a bar on standard error once they have taken five seconds."""
    return tqdm(steps, doing, total, leave=False, delay=5, mininterval=1)


def _importance(full: TreeSum) -> np.ndarray:
    """Each column's share of what the first rounds' splits gain."""
    total = np.zeros(full.n_columns)
    for tree in full.trees[: 30 * (1 if full.averaged else len(full.base))]:
        np.add.at(total, tree.column, nodes_of(tree).gain)
    return total / max(total.sum(), 1e-300)


def _reweighted(forest: Model, labels: np.ndarray) -> bool:
    """Whether the trees saw the classes in other shares than the labels have.

    That comes from class weights, sample weights or resampling, which raw labels would undo.
    """
    seen, given = class_shares(forest), labels.mean(axis=0)
    chance = 4 * np.sqrt(given / (len(labels) * min(len(forest.estimators_), 10)))
    return bool((np.abs(seen - given) > 0.25 * given + chance).any())


def _label_share(labels: np.ndarray, nearest: np.ndarray, evidence: OutOfBag | None) -> float:
    """Grows with the weight that neighbours' votes earn beside the forest's, out of bag.

    The forest is unsure between its training rows, where their labels often still know better.
    """
    if evidence is None:
        return BLIND_LABEL_SHARE
    weights = 1 / np.arange(1, nearest.shape[1] + 1)
    votes = sum(weight * labels[rows] for weight, rows in zip(weights, nearest.T, strict=True))
    judged, means = evidence.judged, evidence.means()
    step = (votes / weights.sum() - means)[judged]
    earned = ((labels - means)[judged] * step).sum() / max((step**2).sum(), 1e-12)
    return LEAST_LABEL_SHARE + float(np.clip(earned, 0, 1)) / 2
