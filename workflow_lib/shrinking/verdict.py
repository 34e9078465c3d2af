"""What shrinking cost, and whether it beat keeping the first trees, on rows that neither saw."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.pools.members import take_rows
from workflow_lib.shrinking.models import forest_of, forest_rows, labelled_forest_rows, with_trees
from workflow_lib.shrinking.out_of_bag import is_training_set
from workflow_lib.shrinking.overlap import fresh_rows
from workflow_lib.shrinking.quality import MEASURES, paired_interval, pickled_bytes, row_losses
from workflow_lib.trees.form import Tree
from workflow_lib.trees.routing import route
from workflow_lib.trees.sklearn_forests import flatten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TIMED_ROWS = 1000


@dataclass(frozen=True, repr=False)
class Verdict:
    """Print it to read it.

    Attributes
    ----------
    table : DataFrame
        The rows "full", "first" and "shrunk", with trees, error, balanced_error, log_loss,
        agreement (with the full forest's labels), bytes (pickled), latency_ms (of a call on one
        row) and batch_us_per_row.
    differences : DataFrame
        The shrunk model less each other, indexed by (against, measure), with the columns
        difference, low and high: a paired 95% interval.
    rows : int
        How many test rows were used.
    """

    table: pd.DataFrame
    differences: pd.DataFrame
    rows: int
    notes: list[str]
    _first_errors: pd.Series = field(compare=False)

    @property
    def better(self) -> bool:
        """Whether the error is below that of the first trees by more than chance explains."""
        return bool(self.differences.loc[("first", "error"), "high"] < 0)

    def plot(self) -> "Figure":
        """Test error against the number of trees."""
        from workflow_lib.plots.shrinking import error_against_trees  # Slow to import.

        trees, errors = self.table["trees"], self.table["error"]
        shrunk = pd.Series({trees["shrunk"]: errors["shrunk"]})
        label = f"Error on {self.rows:,} test rows"
        return error_against_trees(self._first_errors, shrunk, errors["full"], trees["full"], label)

    def __repr__(self) -> str:
        formats = {"bytes": "{:,}", "trees": "{}", "latency_ms": "{:.2f}"}
        formats["batch_us_per_row"] = "{:.1f}"
        table = self.table.to_string(
            formatters={name: formats.get(name, "{:.4f}").format for name in self.table}
        )
        gaps = self.differences.apply(
            lambda row: "{:+.4f} ({:+.4f} to {:+.4f})".format(*row), axis=1
        ).unstack(0)
        gaps = gaps.loc[list(MEASURES)].rename(columns="shrunk - {}".format)
        return "\n".join(
            [
                f"On {self.rows:,} test rows:",
                table,
                "\nPaired differences, with 95% intervals:",
                gaps.rename_axis(index=None, columns=None).to_string(),
                "",
                *self.notes,
                self._conclusion(),
            ]
        )

    def _conclusion(self) -> str:
        errors, size = self.table["error"], self.table.loc["shrunk", "trees"]
        first = "the first tree" if size == 1 else f"the first {size} trees"
        figures = f"its error is {errors['shrunk']:.4f} against {errors['first']:.4f}"
        if self.better:
            return f"The shrunk model is better than {first}: {figures}."
        if errors["shrunk"] < errors["first"]:
            return (
                f"The shrunk model is not shown to be better than {first}: {figures}, which "
                "chance could explain on this many rows."
            )
        return f"The shrunk model is not better than {first}: {figures}."


def shrink_verdict(forest: Any, small: Any, X_test: Any, y_test: Any, *, fitted_on: Any) -> Verdict:
    """Compare a shrunk model with the full forest, and with as many of its first trees.

    Parameters
    ----------
    forest, small : the model given to `shrink`, and the result
    X_test, y_test : (rows, features), (rows,)
        Rows that neither model has seen.
    fitted_on : (rows, features)
        Every row that `shrink` was given, validation rows too. Test rows that are among them are
        left out, and the verdict says so; if nearly all are, it is refused.
    """
    full, size = forest_of(forest), len(forest_of(small).estimators_)
    if size > len(full.estimators_) or not np.array_equal(full.classes_, small.classes_):
        raise UserError("small was not shrunk from this forest. Pass the full forest first.")
    rows, codes = labelled_forest_rows(forest, X_test, y_test)
    trees = flatten(full)
    fresh, note = fresh_rows(rows, forest_rows(forest, fitted_on), "test")
    if is_training_set(full, trees, rows):
        raise UserError("the forest was fitted on the test rows. Give rows that were held out.")
    X_test, rows, codes = take_rows(X_test, fresh), rows[fresh], codes[fresh]

    models = {"full": forest, "first": with_trees(forest, range(size)), "shrunk": small}
    answers = {name: model.predict_proba(X_test) for name, model in models.items()}
    losses = {name: row_losses(answer, codes) for name, answer in answers.items()}
    table = {
        name: {
            "trees": len(trees) if name == "full" else size,
            **{measure: losses[name][measure].mean() for measure in MEASURES},
            "agreement": np.mean(answers[name].argmax(axis=1) == answers["full"].argmax(axis=1)),
            "bytes": pickled_bytes(model),
            **_speed(model, X_test, len(codes)),
        }
        for name, model in models.items()
    }
    return Verdict(
        pd.DataFrame.from_dict(table, orient="index"),
        _differences(losses, codes),
        len(codes),
        [note] if note else [],
        _first_errors(trees, rows, codes),
    )


def _differences(losses: dict[str, dict[str, np.ndarray]], codes: np.ndarray) -> pd.DataFrame:
    rows = []
    for other in ("first", "full"):
        for measure in sorted(MEASURES):
            gaps = losses["shrunk"][measure] - losses[other][measure]
            rows.append((other, measure, gaps.mean(), *paired_interval(measure, gaps, codes)))
    columns = ["against", "measure", "difference", "low", "high"]
    return pd.DataFrame(rows, columns=columns).set_index(["against", "measure"])


def _first_errors(trees: list[Tree], rows: Any, codes: np.ndarray) -> pd.Series:
    """The error of the first 1, 2, ... trees."""
    total, errors = np.zeros((len(codes), trees[0].values.shape[1])), {}
    for size, (tree, leaves) in enumerate(zip(trees, route(trees, rows), strict=True), start=1):
        total += tree.values[leaves]
        errors[size] = np.mean(total.argmax(axis=1) != codes)
    return pd.Series(errors)


def _speed(model: Any, X: Any, n_rows: int) -> dict[str, float]:
    count = min(n_rows, TIMED_ROWS)
    one, batch = take_rows(X, np.arange(1)), take_rows(X, np.arange(count))
    return {
        "latency_ms": 1e3 * _best_seconds(lambda: model.predict(one)),
        "batch_us_per_row": 1e6 * _best_seconds(lambda: model.predict(batch)) / count,
    }


def _best_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)
