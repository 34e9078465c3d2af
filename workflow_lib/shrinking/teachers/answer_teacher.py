"""The teacher that is known by its answers alone."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor

from workflow_lib.core.chunks import chunks
from workflow_lib.core.errors import UserError
from workflow_lib.core.seeds import draw_seed
from workflow_lib.core.words import quoted
from workflow_lib.shrinking.labels import GivenRows
from workflow_lib.shrinking.teachers.base import Reply
from workflow_lib.shrinking.teachers.cells import Cells
from workflow_lib.shrinking.teachers.guarantees import guarantees_of
from workflow_lib.shrinking.teachers.members import as_predictor, column_positions, members_of
from workflow_lib.trees.calibrated import innermost
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.models import read, rows_of
from workflow_lib.trees.rows import column_names
from workflow_lib.trees.students import blank_model, family_name

DEFAULT_FAMILY = "hist_gradient_boosting"

USUAL_ROUNDS = 500
BOOSTED_LEAVES = 31
FOREST_LEAVES = 256
"""A teacher without trees counts as that many rounds of trees with that many leaves."""

SKETCH_TREES = 8
SKETCH_ROWS = 2000
MOST_PROBED_COLUMNS = 512
PROBED_ROWS = (16, 1000)
"""A column that changes no answer on the few rows is tried again on the many."""


class AnswerTeacher:
    """A `Teacher` that is asked about rows of the user's own table, which its student takes too.

    The student is of the family `into`, or of the class that the models share, or else histogram
    boosting, which needs no other library.
    """

    takes_any_gap = False
    threads = 1  # Nothing says that a foreign model may be called from two threads.

    def __init__(
        self, model: Model, given: GivenRows, into: str | None, rng: np.random.Generator
    ) -> None:
        members = members_of(model)
        self.given = given
        self._predictor = as_predictor(model, given.X, given.y)
        _refuse_spare_columns(self._predictor.column_names, given.X)
        self._cells = Cells(given.X)
        self.numbers = self._cells.numbers
        self.coded = self._cells.coded
        every = self._answers(self.numbers)
        drawn = rng.permutation(len(given))[:SKETCH_ROWS]
        sample, answers = self.numbers[drawn], every[drawn]

        classes = self._predictor.classes
        family, like = _likeness(members, into)
        ranking = every[:, 0] if classes is None else every
        self.shell = blank_model(family, given.X, classes, like, ranking)
        self.rows = rows_of(self.shell, given.X)
        kept = guarantees_of(members, given.X, self._cells)
        self.outline = replace(
            read(self.shell), trees=[], monotonic=kept.monotonic, interactions=kept.interactions
        )
        self.answer_range = kept.answer_range
        self.n_rounds = sum(form.n_rounds for form in kept.forms) or USUAL_ROUNDS
        self.n_leaves = int(self.n_rounds * _leaves_per_round(self.outline, kept.forms))

        self._sketch = ExtraTreesRegressor(SKETCH_TREES, min_samples_leaf=3, max_features=0.5)
        self._sketch.set_params(random_state=draw_seed(rng))
        self._sketch.fit(_finite(sample), answers.squeeze(1) if answers.shape[1] == 1 else answers)
        self.columns = self._heeded_columns(sample, answers)
        self.importance = np.zeros(self.numbers.shape[1])
        self.importance[self.columns] = self._sketch.feature_importances_[self.columns]

    def reply(self, numbers: Table, block: int | None = None) -> Reply:
        table = self._cells.table(numbers)
        answers = self._predictor.answers(table).reshape(numbers.shape[0], -1)
        return Reply(rows_of(self.shell, table)[:, self.columns], answers)

    def groups(self, numbers: Table) -> np.ndarray:
        return self._sketch.estimators_[0].apply(_finite(numbers))

    def leaves_of(self, size: int) -> float:
        return size * self.n_leaves / self.n_rounds

    def _answers(self, numbers: Table) -> np.ndarray:
        parts = (self._cells.table(numbers[chunk]) for chunk in chunks(*numbers.shape))
        said = np.concatenate([self._predictor.answers(part) for part in parts])
        return said.reshape(len(said), -1)

    def _heeded_columns(self, sample: Table, answers: np.ndarray) -> np.ndarray:
        """The student must not learn from a column that the teacher ignores, as a pipeline may."""
        n_columns = sample.shape[1]
        if sparse.issparse(sample) or n_columns > MOST_PROBED_COLUMNS:
            return np.arange(n_columns)
        heeded = np.zeros(n_columns, dtype=bool)
        noise = 1e-7 * np.ptp(answers)  # Sums in float32 can depend on a row's place in its batch.
        for count in PROBED_ROWS:
            rows, doubted = sample[:count], np.flatnonzero(~heeded)
            for chunk in chunks(len(doubted), rows.size):
                changed = np.repeat(rows[None], len(doubted[chunk]), axis=0)
                for own, column in zip(changed, doubted[chunk], strict=True):
                    own[:, column] = np.roll(own[:, column], 1)
                    # The ends too, since a column may be constant on all but a few rows.
                    own[::4, column] = np.resize(self._cells.ends[column], len(own[::4]))
                said = self._answers(changed.reshape(-1, n_columns))
                moves = np.abs(said.reshape(len(changed), len(rows), -1) - answers[:count])
                heeded[doubted[chunk]] = moves.max(axis=(1, 2)) > noise
        return np.flatnonzero(heeded | ~heeded.any())


def _likeness(members: list[Model], into: str | None) -> tuple[str, Model | None]:
    """The student's family, and a model whose very class it should have."""
    family = family_name(members[0])
    if into is not None or family is None or any(family_name(one) != family for one in members):
        return into or DEFAULT_FAMILY, None
    one_class = len({type(innermost(member)[0]) for member in members}) == 1
    return family, members[0] if one_class else None


def _leaves_per_round(outline: TreeSum, forms: list[TreeSum]) -> float:
    alike = [form for form in forms if form.averaged == outline.averaged]
    sizes = [len(tree.values) for form in alike for tree in form.trees]
    usual = FOREST_LEAVES if outline.averaged else BOOSTED_LEAVES
    return max(float(np.mean(sizes or [usual])), 2) * (1 if outline.averaged else len(outline.base))


def _refuse_spare_columns(names: list[str] | None, X: Table) -> None:
    """The student would ask for them, and could learn from them."""
    if names is None or column_names(X) is None:
        return
    try:
        taken = set(column_positions(names, X))
    except UserError:  # The teacher names the model that lacks a column, once it is asked.
        return
    spare = [name for position, name in enumerate(X.columns) if position not in taken]
    if spare:
        raise UserError(f"X has the columns [{quoted(spare, 20)}], which no model was fitted on.")


def _finite(numbers: Table) -> Table:
    """As scikit-learn's trees take them."""
    rows = sparse.csr_matrix(numbers, copy=True) if sparse.issparse(numbers) else numbers.copy()
    cells = rows.data if sparse.issparse(rows) else rows
    cells[...] = np.clip(np.nan_to_num(cells), -1e30, 1e30)
    return rows
