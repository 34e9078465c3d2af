"""`shrink_curve`: what a model loses at each of several sizes."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.seeds import as_rng, draw_seed
from workflow_lib.judging.contenders import Retrainer
from workflow_lib.judging.curve_budgets import checked_budgets, usual_budgets
from workflow_lib.judging.held_out import HeldOut
from workflow_lib.judging.measuring import Measurer
from workflow_lib.judging.tuning import Training
from workflow_lib.judging.verdict_text import LABELS, as_cells
from workflow_lib.model_files.export import check_destination, write_whole
from workflow_lib.scorers import GivenMetric, as_metric
from workflow_lib.shrinking.api import shrink_to_budgets
from workflow_lib.shrinking.labels import count_rows, weights_of
from workflow_lib.shrinking.teachers.members import as_predictor
from workflow_lib.trees.form import Model, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".pdf", ".svg")
DOTS_PER_INCH = 150
INTERVAL = ["difference", "low", "high"]


@dataclass(frozen=True)
class _UntrainedRivals:
    """All that it takes to train and measure the rivals, which waits until they are asked for."""

    retrainer: Retrainer
    measurer: Measurer


@dataclass(repr=False, eq=False)
class ShrinkCurve:
    """A small model for each budget, and its figures on the test rows. Print it to read it.

    Attributes
    ----------
    table : DataFrame
        A row per budget: budget, bytes and the columns of a verdict's table. difference is the
        `measure` less the full model's, and low and high are its paired 95% interval.
    models : list
        The model of each row.
    full : Series
        The full model's figures.
    measure : str
        The column that leads, and is plotted.
    rows : int
        How many test rows were used.
    """

    table: pd.DataFrame
    models: list[Model]
    full: pd.Series
    measure: str
    rows: int
    format: str | None
    notes: list[str]
    _rivals: _UntrainedRivals | pd.DataFrame

    @property
    @usual_float_errors
    def retrained(self) -> pd.DataFrame:
        """The same table for the rival: the small models' family, tuned and trained on the labels.

        It is trained on first use, which takes longer than shrinking did. It has no rows without
        labels, and none for a budget in which no rival fits.
        """
        if isinstance(self._rivals, _UntrainedRivals):
            rivals = {}
            for budget, small in zip(self.table["budget"], self.models, strict=True):
                try:
                    rivals[budget] = self._rivals.retrainer.within(budget, small)
                except UserError as error:
                    self.notes += [] if str(error) in self.notes else [str(error)]
            measurer = self._rivals.measurer
            self._rivals = _table(measurer, rivals) if rivals else self.table.iloc[:0]
        return self._rivals

    @usual_float_errors
    def plot(self, path: str | Path | None = None, *, retrained: bool = True) -> "Figure":
        """The `measure` against bytes, which is also written to a .png, .pdf or .svg `path`.

        `retrained=False` leaves out the rival, and so saves the time of training it.
        """
        from workflow_lib.plots.verdict import Captions, curve_figure  # Slow to import.

        if path is not None:
            path = Path(path).expanduser()
            if path.suffix.lower() not in PICTURES:
                raise UserError(f"{path}: end the name in .png, .pdf or .svg.")
            check_destination(path)
        lines = {"Shrunk": self.table, "Retrained": self.retrained if retrained else self.table[:0]}
        captions = Captions(LABELS.get(self.measure, self.measure), self.rows, self.format)
        figure = curve_figure(lines, self.full, self.measure, captions)
        if path is not None:
            picture = io.BytesIO()
            figure.savefig(picture, format=path.suffix[1:].lower(), dpi=DOTS_PER_INCH)
            write_whole(path, picture.getvalue())
        return figure

    def __repr__(self) -> str:
        changes = [name for name in ("agreement", "rms_change") if name in self.table]
        shown = ["budget", "bytes", "trees", self.measure, *INTERVAL, *changes, "latency_ms"]
        table = pd.concat([self.table, self.full.to_frame().T], ignore_index=True)
        cells = as_cells(table[list(dict.fromkeys(shown))].dropna(axis=1, how="all"))
        cells["budget"] = cells["budget"].fillna("full")
        lines = [f"On {self.rows:,} test rows:", cells.to_string(index=False, na_rep="-")]
        if "difference" in cells:
            lines.append("The difference is from the full model, with a paired 95% interval.")
        return "\n".join([*lines, *self.notes])

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the rivals' figures, and never the rows that they are trained on."""
        return {**vars(self), "_rivals": self.retrained}


@usual_float_errors
def shrink_curve(
    model: Model,
    X: Table,
    y: Table | None = None,
    *,
    test: tuple[Table, Table | None],
    budgets: Iterable[float] | None = None,
    metric: GivenMetric | None = None,
    sample_weight: Table | None = None,
    into: str | None = None,
    format: str | None = None,
    regrow: bool = True,
    refit: bool = True,
    n_jobs: int | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
) -> ShrinkCurve:
    """Shrink a model to several budgets, and measure each result. The model is asked only once.

    The other arguments are those of `shrink`. docs/any-ensemble.md has an example.

    Parameters
    ----------
    test : (X, y)
        Rows that no model has seen. They measure the results, and guide nothing. With None for
        `y`, only the changed answers are measured.
    budgets : numbers
        Each is a `max_bytes`. By default there are up to six, below the model's own size.
    metric : name or scikit-learn scorer
        The measure that leads, and by which the rival is tuned. By default the error, or RMSE.
    """
    if not (isinstance(test, tuple | list) and len(test) == 2):
        raise UserError("test must be the pair (X_test, y_test).")
    count_rows(X)
    classes = as_predictor(model, X, y).classes
    leading = as_metric(metric, classes)
    weights = weights_of(sample_weight, count_rows(X))
    wanted = usual_budgets(model, X, format) if budgets is None else checked_budgets(budgets)
    held_out = HeldOut.checked(test[0], test[1], classes).unseen_by(model, [X])
    measurer = Measurer(model, held_out, leading, format)

    shrunk = partial(
        shrink_to_budgets,
        model,
        X,
        y,
        metric=metric,
        sample_weight=sample_weight,
        into=into,
        format=format,
        regrow=regrow,
        refit=refit,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    results = dict(zip(wanted, shrunk(wanted), strict=True))
    models = {budget: small for budget, small in results.items() if small is not None}
    if budgets is not None and len(models) < len(wanted):
        shrunk([min(results.keys() - models.keys())])  # It is refused, with the least size.
    table = _table(measurer, models)
    full = measurer.table({"full": model}, {"full": measurer.full_answers}).loc["full"]
    rivals: _UntrainedRivals | pd.DataFrame = table.iloc[:0]
    if y is not None:
        rng = np.random.default_rng(draw_seed(as_rng(random_state)))
        training = Training(X, y, rng, leading, weights)
        retrainer = Retrainer(model, training, measurer.weigh, classes is not None)
        rivals = _UntrainedRivals(retrainer, measurer)
    return ShrinkCurve(
        table=table,
        models=list(models.values()),
        full=full,
        measure=measurer.measure,
        rows=len(held_out),
        format=format,
        notes=[*held_out.notes, *measurer.about_bytes()],
        _rivals=rivals,
    )


def _table(measurer: Measurer, by_budget: dict[float, Model]) -> pd.DataFrame:
    models = {str(budget): model for budget, model in by_budget.items()}
    answers = {name: measurer.test.answers(model) for name, model in models.items()}
    table = measurer.table(models, answers).reset_index(drop=True)
    table.insert(0, "budget", list(by_budget))
    table.insert(1, "bytes", table.pop("bytes"))
    table[INTERVAL] = [measurer.less_full(own) for own in answers.values()]
    return table
