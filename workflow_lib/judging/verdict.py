"""What a smaller model lost and gained, and how it stands to its rivals, on rows that none saw."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workflow_lib.core.metric import Answers, Metric
from workflow_lib.core.seeds import as_rng
from workflow_lib.judging.contenders import Contenders, as_estimator
from workflow_lib.judging.held_out import HeldOut
from workflow_lib.judging.quality import changed, latencies, sizes_in_bytes
from workflow_lib.judging.verdict_text import Findings
from workflow_lib.metrics import METRICS, recall_of
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.scorers import GivenMetric, as_metric
from workflow_lib.trees.form import Model, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FOR_CLASSES = ("error", "balanced_error", "log_loss", "roc_auc", "average_precision")
FOR_NUMBERS = ("rmse", "mae")


@dataclass(frozen=True, repr=False)
class Verdict:
    """Print it to read it. docs/verdict.md explains each figure.

    Attributes
    ----------
    table : DataFrame
        A row for each model: "full", "first", "shrunk", "retrained" if there is one, each rival
        and "constant". The columns are its size, its measures and its speed.
    differences : DataFrame
        The shrunk model less each other, indexed by (against, measure), with the columns
        difference, low and high: a paired 95% interval.
    rows : int
        How many test rows were used.
    measure : str
        The column by which it is plotted, and compared with the other small models.
    """

    table: pd.DataFrame
    differences: pd.DataFrame
    rows: int
    notes: list[str]
    # The `measure` and the bytes of the first trees, by their number. Older pickles lack the rest.
    _first_errors: pd.Series = field(compare=False)
    _first_bytes: pd.Series | None = field(default=None, compare=False)
    measure: str = "error"

    @property
    def better(self) -> bool:
        """Whether it beats the first trees in `measure` by more than chance explains."""
        return self.measure in self._findings.clearly("first", better=True)

    @property
    def lost(self) -> list[str]:
        """The measures in which it is worse than the full model by more than chance explains."""
        return self._findings.clearly("full", better=False)

    def to_dict(self) -> dict[str, Any]:
        """All figures as plain values for JSON. One that is undefined or infinite is None."""
        differences: dict[str, dict[str, Any]] = {}
        for (against, measure), row in self.differences.iterrows():
            differences.setdefault(against, {})[measure] = row.to_dict()
        figures = {"table": self.table.to_dict("index"), "differences": differences}
        strict = json.loads(json.dumps(figures), parse_constant=lambda _: None)
        facts = {"rows": self.rows, "measure": self.measure, "lost": self.lost}
        return {**facts, "better": self.better, **strict, "notes": list(self.notes)}

    def plot(self) -> "Figure":
        """The `measure` of each model against its bytes."""
        from workflow_lib.plots.verdict import measure_against_bytes  # Slow to import.

        sizes, full = self._first_bytes, self.table.loc["full"]
        if sizes is None:
            sizes = self._first_errors.index * full["bytes"] / full["trees"]
        first = pd.Series(self._first_errors.to_numpy(), np.asarray(sizes))
        label = f"{self._findings.label(self.measure)} on {self.rows:,} test rows"
        return measure_against_bytes(self.table, self.measure, first, label)

    def __repr__(self) -> str:
        return self._findings.text(self.rows, self.notes)

    @property
    def _findings(self) -> Findings:
        return Findings(self.table, self.differences, self.measure)


def shrink_verdict(
    forest: Model,
    small: Model,
    X_test: Table,
    y_test: Any,
    *,
    fitted_on: Table,
    train: tuple[Table, Any] | None = None,
    rivals: Mapping[str, Model] | None = None,
    metric: GivenMetric | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = 0,
) -> Verdict:
    """Compare a small model with the full one, its first trees, the constant answer and rivals.

    Parameters
    ----------
    forest, small : the model given to `shrink` or `prune`, and the result
    X_test, y_test : (rows, features), (rows,)
        Rows that no model has seen. With `y_test=None`, only the changed answers are measured.
    fitted_on : (rows, features)
        Every row that `shrink` or `prune` was given, validation rows too. Test rows that are among
        them are left out, and the verdict says so; if nearly all are, it is refused.
    train : (X, y)
        Adds the row "retrained": the full model's family, tuned and trained on these rows within
        the small model's bytes. That takes a few times as long as fitting the full model.
    rivals : mapping of names to fitted models
    metric : str or scikit-learn scorer
        The measure that leads, and by which "retrained" is tuned. By default the error, or RMSE.
    random_state
        Seeds "retrained".
    """
    contenders = Contenders(forest, small, rivals or {})
    leading = as_metric(metric, contenders.classes)
    test = HeldOut.of(contenders, X_test, y_test, fitted_on, train)
    notes = list(test.notes)
    if train is not None:
        notes += contenders.add_retrained(*train, leading, as_rng(random_state))
    if test.y is not None:
        contenders.add_constant(test.labels)
    answers = {name: test.answers(model) for name, model in contenders.models.items()}
    metrics = [] if test.y is None else _metrics(leading, test, notes)

    speeds = latencies({name: as_estimator(m) for name, m in contenders.models.items()}, test.X)
    table = pd.DataFrame.from_dict(
        {
            name: {
                "trees": contenders.count_trees(name),
                **{each.name: each.score(answers[name]) for each in metrics},
                **changed(answers[name], answers["full"]),
                **sizes_in_bytes(contenders.models[name]),
                **speeds[name],
            }
            for name in contenders.models
        },
        orient="index",
    )
    measure = leading.name if metrics else table.columns[1]
    curve = {}
    for size, model in contenders.first_trees():
        own = test.answers(model)
        value = leading.score(own) if metrics else changed(own, answers["full"])[measure]
        curve[size] = value, pickled_bytes(model)
    curve[table.loc["full", "trees"]] = tuple(table.loc["full", [measure, "bytes"]])
    first = pd.DataFrame.from_dict(curve, orient="index")
    differences = _differences(metrics, answers, table)
    return Verdict(table, differences, len(test), notes, first[0], first[1], measure)


def _metrics(leading: Metric, test: HeldOut, notes: list[str]) -> list[Metric]:
    """The measures, with the leading one first. What they take for granted is added to `notes`."""
    classes, y = test.classes, test.y
    assert y is not None
    usual = [METRICS[name] for name in (FOR_NUMBERS if classes is None else FOR_CLASSES)]
    if classes is not None:
        present, sizes = np.unique(y, return_counts=True)
        rarest = present[::-1][sizes[::-1].argmin()]
        usual.append(recall_of(rarest))
        names = classes.tolist()
        notes.append(f"The rarest class is {names[rarest]!r}, with {sizes.min():,} test rows.")
        notes.append(
            f"The positive class is {names[test.positive]!r}."
            if len(classes) == 2
            else "ROC AUC and average precision are means over the classes, each against the rest."
        )
    return [leading, *(each for each in usual if each.name != leading.name)]


def _differences(
    metrics: list[Metric], answers: dict[str, Answers], table: pd.DataFrame
) -> pd.DataFrame:
    rows = []
    for other in table.index.drop("shrunk"):
        for metric in metrics:
            gap = table.loc["shrunk", metric.name] - table.loc[other, metric.name]
            ends = (
                (gap, gap) if np.isnan(gap) else metric.interval(answers["shrunk"], answers[other])
            )
            rows.append((other, metric.name, gap, *ends))
    columns = ["against", "measure", "difference", "low", "high"]
    return pd.DataFrame(rows, columns=columns).set_index(["against", "measure"]).sort_index()
