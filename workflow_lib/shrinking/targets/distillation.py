"""What a small model is fitted to: synthetic rows, and the teacher's answers on them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from workflow_lib.core.chunks import chunks
from workflow_lib.core.seeds import draw_seed
from workflow_lib.shrinking.progress import progress
from workflow_lib.shrinking.targets.binned_rows import BinnedRows
from workflow_lib.shrinking.targets.bins import bins_for
from workflow_lib.shrinking.targets.mixing import columns_with_gaps, with_gaps
from workflow_lib.shrinking.targets.parents import Parents
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.trees.form import Table

BLOCK_ROWS = 8192
UNMIXED = 0.06
MOST_PARENTS = 500_000
MOST_ROWS = 1_000_000
MOST_MIXED_CELLS = 400_000_000
MOST_BINNED_CELLS = 100_000_000
MOST_TARGET_CELLS = 20_000_000

GAPS = ((0.08, 0.5), (0.03, 0.02))
"""The share and the weight of rows that lose a cell: in a column that has gaps, and in any."""


@dataclass(frozen=True)
class Targets:
    """Synthetic rows in random order.

    Attributes
    ----------
    answers : (rows, classes) float32, or (rows, 1) float64 for numbers
        What the student should say.
    weights : (rows,) float32
    """

    rows: BinnedRows
    answers: np.ndarray
    weights: np.ndarray

    def first(self, count: int) -> "Targets":
        return Targets(self.rows.first(count), self.answers[:count], self.weights[:count])


class Distillation:
    """Makes targets a block at a time. A block depends only on the seed and on its number."""

    def __init__(self, teacher: Teacher, rng: np.random.Generator) -> None:
        self._teacher = teacher
        self._parents = Parents(teacher, MOST_PARENTS, rng)
        self._seed = draw_seed(rng)
        self._bins = bins_for(teacher)
        self._binned = np.searchsorted(teacher.columns, self._bins.columns)
        self._made: Targets | None = None
        chances = np.sqrt(teacher.importance) + 1e-9
        self._gap_chances = (
            chances * columns_with_gaps(self._parents.numbers),
            chances * teacher.takes_any_gap,
        )

    def targets(self, count: float) -> Targets:
        """`count` rows, or as many as time and memory allow."""
        most = min(
            MOST_ROWS,
            MOST_MIXED_CELLS // self._parents.cells_per_row,
            MOST_BINNED_CELLS // len(self._binned),
            MOST_TARGET_CELLS // len(self._teacher.outline.base),
        )
        count = int(min(count, most))
        if self._made is None or len(self._made.rows) < count:
            self._made = self._extended(-(-count // BLOCK_ROWS))
        return self._made.first(count)

    def _extended(self, n_blocks: int) -> Targets:
        made = [] if self._made is None else [self._made]
        wanted = range(sum(len(part.rows) for part in made) // BLOCK_ROWS, n_blocks)
        usual = made[0].rows.usual if made else None
        with ThreadPoolExecutor(self._teacher.threads) as workers:
            # A foreign model is asked from the caller's own thread, as it may have to be.
            blocks = (workers.map if self._teacher.threads > 1 else map)(self._block, wanted)
            try:
                for codes, answers, weights in progress(blocks, "Asking the teacher", len(wanted)):
                    made.append(Targets(BinnedRows.of(self._bins, codes, usual), answers, weights))
                    usual = made[0].rows.usual
            finally:
                workers.shutdown(cancel_futures=True)
        return Targets(
            BinnedRows.joined([part.rows for part in made]),
            np.concatenate([part.answers for part in made]),
            np.concatenate([part.weights for part in made]),
        )

    @np.errstate(all="ignore")
    def _block(self, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        parents, rng = self._parents, np.random.default_rng([self._seed, number])
        pairs = parents.draw(BLOCK_ROWS, UNMIXED, rng)
        codes, said, weighed = [], [], []
        for rows in parents.mixed(pairs, rng):
            rows, weights = self._with_gaps(rows, rng)
            reply = self._teacher.reply(rows, number)
            codes += self._codes(reply.rows)
            said.append(reply.answers)
            weighed.append(weights)
        answers, weights = np.concatenate(said), np.concatenate(weighed)
        if self._teacher.outline.classes is not None:
            answers = answers.astype(np.float32)
        if parents.advice is not None:  # The parents say nothing of a row that lost a cell.
            answers = parents.advice.targets(answers, pairs, weights == 1)
        return np.hstack(codes), answers, weights

    def _with_gaps(self, rows: Table, rng: np.random.Generator) -> tuple[Table, np.ndarray]:
        """Rows that lose a cell show the student where the teacher sends gaps."""
        weights = np.ones(rows.shape[0], dtype=np.float32)
        for chances, (share, weight) in zip(self._gap_chances, GAPS, strict=True):
            if chances.any():
                hit = np.flatnonzero(rng.random(len(weights)) < share)
                columns = rng.choice(len(chances), len(hit), p=chances / chances.sum())
                rows = with_gaps(rows, hit, columns)
                weights[hit] = weight
        return rows, weights

    def _codes(self, rows: Table) -> list[np.ndarray]:
        if len(self._binned) < rows.shape[1]:
            rows = rows[:, self._binned]
        parts = (rows[chunk] for chunk in chunks(*rows.shape))
        return [
            self._bins.codes(part.toarray() if sparse.issparse(part) else part) for part in parts
        ]
