"""What a smaller model lost and gained, and how it stands to its rivals, on rows that none saw."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.seeds import as_rng
from workflow_lib.judging.contenders import (
    FirstParts,
    Retrainer,
    check_rivals,
    constant_model,
    shared_classes,
)
from workflow_lib.judging.held_out import HeldOut
from workflow_lib.judging.measuring import Measurer
from workflow_lib.judging.reasons import Reasons, compare_reasons
from workflow_lib.judging.tuning import Training
from workflow_lib.judging.verdict_text import VerdictText
from workflow_lib.scorers import GivenMetric, as_metric
from workflow_lib.shrinking.account import how_judged
from workflow_lib.shrinking.labels import count_rows, truth_of, weights_of
from workflow_lib.trees.form import Model, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ASKED_FOR_REASONS = ("full", "shrunk", "retrained")


@dataclass(frozen=True, repr=False)
class Verdict:
    """Print it to read it. docs/verdict.md explains each figure.

    Attributes
    ----------
    table : DataFrame
        A row for each model: "full", "shrunk", each rival, and those of "first", "retrained" and
        "constant" that there are. The columns are its size, its measures and its speed.
    differences : DataFrame
        The shrunk model less each other, indexed by (against, measure), with the columns
        difference, low and high: a paired 95% interval.
    rows : int
        How many test rows were used.
    measure : str
        The column by which it is plotted, and compared with the other small models.
    importances : DataFrame or None
        A row for each column of X, and each model's share of importance for it.
    unused_columns : tuple
        The columns that the full model uses and the small one does not.
    judged : str or None
        How the small model's tolerance was judged.
    format : str or None
        What the column "bytes" counts, if not a pickle.
    """

    table: pd.DataFrame
    differences: pd.DataFrame
    rows: int
    notes: list[str]
    # The `measure` and the bytes of the first parts, by their number. Older pickles lack the rest.
    _first_errors: pd.Series = field(compare=False)
    _first_bytes: pd.Series | None = field(default=None, compare=False)
    measure: str = "error"
    importances: pd.DataFrame | None = None
    unused_columns: tuple[str | int, ...] = ()
    judged: str | None = None
    format: str | None = None
    _first_is_a_model: bool = False

    @property
    def better(self) -> bool:
        """Whether it beats "first" in `measure`, or without one "retrained", beyond chance."""
        baseline = "first" if "first" in self.table.index else "retrained"
        if baseline not in self.table.index:
            return False
        return self.measure in self._text.clearly(baseline, better=True)

    @property
    def lost(self) -> list[str]:
        """The measures in which it is worse than the full model by more than chance explains."""
        return self._text.clearly("full", better=False)

    def to_dict(self) -> dict[str, Any]:
        """All figures as plain values for JSON. One that is undefined or infinite is None."""
        differences: dict[str, dict[str, Any]] = {}
        for (against, measure), row in self.differences.iterrows():
            differences.setdefault(against, {})[measure] = row.to_dict()
        importances = pd.DataFrame(self.importances).rename(index=str)
        figures = {
            "table": self.table.to_dict("index"),
            "differences": differences,
            "importances": importances.to_dict(),
            "unused_columns": self.unused_columns,
        }
        return {
            "rows": self.rows,
            "measure": self.measure,
            "lost": self.lost,
            "better": self.better,
            **json.loads(json.dumps(figures, default=str), parse_constant=lambda _: None),
            "judged": self.judged,
            "format": self.format,
            "notes": list(self.notes),
        }

    @usual_float_errors
    def plot(self) -> "Figure":
        """The `measure` of each model against its bytes."""
        from workflow_lib.plots.verdict import Captions, measure_against_bytes  # Slow to import.

        sizes = self._first_bytes
        if sizes is None:
            full = self.table.loc["full"]
            sizes = self._first_errors.index * full["bytes"] / full["trees"]
        first = pd.Series(self._first_errors.to_numpy(), np.asarray(sizes))
        first.name = "First models" if self._first_is_a_model else "First trees"
        captions = Captions(self._text.label(self.measure), self.rows, self.format)
        return measure_against_bytes(self.table, self.measure, first, captions)

    @usual_float_errors
    def __repr__(self) -> str:
        return self._text.whole(self.rows, [*filter(None, [self.judged]), *self.notes])

    @property
    def _text(self) -> VerdictText:
        reasons = (
            None if self.importances is None else Reasons(self.importances, self.unused_columns)
        )
        return VerdictText(
            self.table, self.differences, self.measure, reasons, self._first_is_a_model
        )


@usual_float_errors
def shrink_verdict(
    forest: Model,
    small: Model,
    X_test: Table,
    y_test: Table | None,
    *,
    fitted_on: Table,
    train: tuple[Table, Table] | None = None,
    sample_weight: Table | None = None,
    rivals: Mapping[str, Model] | None = None,
    metric: GivenMetric | None = None,
    format: str | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = 0,
) -> Verdict:
    """Compare a small model with the full one, its first trees, the constant answer and rivals.

    Parameters
    ----------
    forest, small : what was given to `shrink` or `prune`, and the result
        The first may be anything that they take, such as a list of models or a stack.
    X_test, y_test : (rows, features), (rows,)
        Rows that no model has seen. With `y_test=None`, only the changed answers are measured.
    fitted_on : (rows, features)
        Every row that `shrink` or `prune` was given, validation rows too. Test rows that are among
        them are left out, and the verdict says so; if nearly all are, it is refused.
    train : (X, y)
        Adds the row "retrained": the small model's family, tuned and trained on these rows within
        its bytes. That takes a few times as long as fitting the full model.
    sample_weight : (rows,)
        The weights of the rows in `train`.
    rivals : mapping of names to fitted models
    metric : str or scikit-learn scorer
        The measure that leads, and by which "retrained" is tuned. By default the error, or RMSE.
    format : str
        Bytes are counted in this format, as `shrink` counts them. By default they are a pickle's.
    random_state
        Seeds "retrained".
    """
    classes = shared_classes(forest, small, X_test)
    check_rivals(rivals or {}, X_test, classes)
    leading = as_metric(metric, classes)
    weights = _checked_weights(train, sample_weight, classes)
    seen = [fitted_on] if train is None else [fitted_on, train[0]]
    test = HeldOut.checked(X_test, y_test, classes).unseen_by(forest, seen)
    measurer = Measurer(forest, test, leading, format)
    small_bytes = measurer.weigh(small)
    notes = list(test.notes)

    first = FirstParts.beside(forest, small)
    models = {"full": forest}
    if first is not None:
        models["first"] = first.model(first.count)
    models |= {"shrunk": small, **(rivals or {})}
    if train is not None:
        training = Training(train[0], train[1], as_rng(random_state), leading, weights)
        retrainer = Retrainer(forest, training, measurer.weigh, classes is not None)
        try:
            models["retrained"] = retrainer.within(small_bytes, small)
        except UserError as error:
            notes.append(str(error))
    if test.y is not None:
        models["constant"] = constant_model(test.labels, classes is not None)

    answers = {name: test.answers(model) for name, model in models.items()}
    table = measurer.table(models, answers)
    if "constant" in models:
        table.loc["constant", "trees"] = 0
    reasons = _reasons(models, test, notes)
    if reasons is not None:
        place = table.columns.get_loc("bytes")
        table.insert(place, "importance_agreement", list(map(reasons.agreement, table.index)))
    curve = _first_parts_curve(first, measurer, table)
    return Verdict(
        table,
        measurer.differences("shrunk", answers),
        len(test),
        [*notes, *test.about_classes(), *measurer.about_bytes()],
        curve[measurer.measure],
        curve["bytes"],
        measurer.measure,
        importances=None if reasons is None else reasons.importances,
        unused_columns=() if reasons is None else reasons.unused_columns,
        judged=how_judged(small),
        format=format,
        _first_is_a_model=first is not None and first.are_models,
    )


def _checked_weights(
    train: tuple[Table, Table] | None, sample_weight: Table | None, classes: np.ndarray | None
) -> np.ndarray | None:
    """Checks `train` too."""
    if train is None:
        if sample_weight is not None:
            raise UserError("sample_weight weighs the rows of train. Give train=(X, y) too.")
        return None
    if not (isinstance(train, tuple | list) and len(train) == 2 and train[1] is not None):
        raise UserError("train must be the pair (X_train, y_train).")
    truth_of(classes, train[1], count_rows(train[0]), "y_train")
    return weights_of(sample_weight, count_rows(train[0]))


def _reasons(models: Mapping[str, Model], test: HeldOut, notes: list[str]) -> Reasons | None:
    """If they cannot be compared, the cause is added to `notes`."""
    asked = {name: models[name] for name in ASKED_FOR_REASONS if name in models}
    try:
        return compare_reasons(asked, test.X, test.classes)
    except UserError as error:
        notes.append(f"The columns' importances were not compared: {error}")
        return None


def _first_parts_curve(
    first: FirstParts | None, measurer: Measurer, table: pd.DataFrame
) -> pd.DataFrame:
    """The leading measure and the bytes, by the number of parts."""
    columns = [measurer.measure, "bytes"]
    points = {}
    if first is not None:
        points = {count: measurer.point(model) for count, model in first.doubling()}
        points[first.total] = tuple(table.loc["full", columns])
    return pd.DataFrame(list(points.values()), list(points), columns, dtype=float)
