"""What a small model is fitted to: synthetic rows, and the teacher's answers on them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from workflow_lib.core.chunks import chunks
from workflow_lib.core.seeds import draw_seed
from workflow_lib.pools import synthetic
from workflow_lib.shrinking.progress import progress
from workflow_lib.shrinking.targets.bins import Bins, bins_for
from workflow_lib.shrinking.targets.parents import Parents
from workflow_lib.shrinking.teachers.base import Teacher

BLOCK_ROWS = 16_384
UNMIXED = 0.06
MOST_PARENTS = 500_000
MOST_ROWS = 1_000_000
MOST_MIXED_CELLS = 400_000_000
MOST_TARGET_CELLS = 20_000_000

GAPS = ((0.08, 0.5), (0.03, 0.02))
"""The share and the weight of rows that lose a cell: in a column that has gaps, and in any."""


@dataclass(frozen=True)
class Targets:
    """Synthetic rows in random order.

    Attributes
    ----------
    codes : (rows, binned columns) uint8
    answers : (rows, classes), or (rows, 1) for numbers
        What the student should say.
    weights : (rows,)
    """

    bins: Bins
    codes: np.ndarray
    answers: np.ndarray
    weights: np.ndarray


class Distillation:
    """Makes targets a block at a time. A block depends only on the seed and on its number."""

    def __init__(self, teacher: Teacher, rng: np.random.Generator) -> None:
        self._teacher = teacher
        self._parents = Parents(teacher, MOST_PARENTS, rng)
        self._seed = draw_seed(rng)
        self._bins = bins_for(teacher)
        self._binned = np.searchsorted(teacher.columns, self._bins.columns)
        self._blocks: list[tuple[np.ndarray, ...]] = []
        numbers = self._parents.numbers
        cells = (numbers[chunk] for chunk in chunks(*numbers.shape))
        gaps = sum(np.isnan(c.toarray() if sparse.issparse(c) else c).sum(axis=0) for c in cells)
        chances = np.sqrt(teacher.importance) + 1e-9
        self._gap_chances = chances * (gaps > 0), chances * teacher.takes_any_gap

    def targets(self, count: float) -> Targets:
        """At least `count` rows, or as many as time and memory allow."""
        teacher = self._teacher
        count = min(
            count,
            MOST_ROWS,
            MOST_MIXED_CELLS / teacher.numbers.shape[1],
            MOST_TARGET_CELLS / len(teacher.outline.base),
        )
        n_blocks = int(np.ceil(count / BLOCK_ROWS))
        wanted = range(len(self._blocks), n_blocks)
        with ThreadPoolExecutor(teacher.threads) as workers:
            made = workers.map(self._block, wanted)
            self._blocks += progress(made, "Asking the teacher", len(wanted))
        return Targets(self._bins, *map(np.concatenate, zip(*self._blocks[:n_blocks], strict=True)))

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
            reply = self._teacher.reply(rows)
            cells = reply.rows[:, self._binned]
            cells = np.ascontiguousarray(cells.toarray() if sparse.issparse(cells) else cells)
            parts.append((self._bins.codes(cells), reply.answers, weights))
        codes, answers, weights = map(np.concatenate, zip(*parts, strict=True))
        if parents.advice is not None:  # The parents say nothing of a row that lost a cell.
            answers = np.where(
                weights[:, None] == 1, parents.advice.targets(answers, pairs), answers
            )
        return codes, answers, weights
