"""A verdict in words: first what was lost, then what was gained, and the figures behind both."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workflow_lib.core.words import listed, quoted
from workflow_lib.judging.reasons import Reasons
from workflow_lib.metrics import METRICS

WIDTH = 100
LABELS = {
    **{name: metric.label for name, metric in METRICS.items()},
    "rare_recall": "recall of the rarest class",
    "rms_change": "RMS change",
}
COSTS = {
    "bytes": ("bytes", "{:,.0f}"),
    "pickled_bytes": ("pickled bytes", "{:,.0f}"),
    "compressed_bytes": ("compressed bytes", "{:,.0f}"),
    "latency_ms": ("time for one row", "{:.2f} ms"),
}
COUNTS = ("budget", "trees", "bytes", "pickled_bytes", "compressed_bytes")
ALIKE_IN_BYTES = 1.25
MOST_NAMED_COLUMNS = 20
OTHERS = {"constant": "the constant answer", "retrained": "the model retrained within its bytes"}


@dataclass(frozen=True)
class VerdictText:
    """Reads a verdict's two tables. `leading` is the measure that small models are compared by."""

    table: pd.DataFrame
    differences: pd.DataFrame
    leading: str
    reasons: Reasons | None = None
    first_is_a_model: bool = False

    @property
    def measures(self) -> list[str]:
        return [name for name in self.table if ("full", name) in self.differences.index]

    def label(self, measure: str) -> str:
        return LABELS.get(measure, measure)

    def clearly(self, against: str, better: bool) -> list[str]:
        """The measures in which the shrunk model is better, or worse, beyond chance."""
        sign = -1 if better else 1
        return [name for name in self.measures if (sign * self._loss(against, name)[1:] > 0).all()]

    def whole(self, rows: int, notes: list[str]) -> str:
        blocks = [
            [f"Lost against the full model, on {rows:,} test rows:", *_items(self._losses())],
            ["Gained:", *_items(self._gains())],
            self._reasons(),
            [f"On {rows:,} test rows:", as_cells(self.table).T.to_string(na_rep="-")],
            self._intervals(),
            [textwrap.fill(line, WIDTH) for line in notes],
            [textwrap.fill(line, 2 * WIDTH) for line in self._conclusions()],
        ]
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _loss(self, against: str, measure: str) -> np.ndarray:
        """The difference and the ends of its interval, with the sign that makes above 0 worse."""
        # The other measures are a recall and scikit-learn's scorers, in which higher is better.
        sign = -1 if measure not in METRICS or METRICS[measure].higher_is_better else 1
        return sign * self.differences.loc[(against, measure)].to_numpy(float)

    def _change(self, measure: str) -> str:
        full, shrunk = (_number(self.table.loc[name, measure]) for name in ("full", "shrunk"))
        return f"{self.label(measure)}: from {full} to {shrunk}"

    def _losses(self) -> list[str]:
        clear = self.clearly("full", better=False)
        worse = [name for name in self.measures if self._loss("full", name)[0] > 0]
        lines = [f"{self._change(name)}, more than chance explains" for name in clear]
        lines += [f"{self._change(n)}, which chance could explain" for n in worse if n not in clear]
        if self.measures and not lines:
            lines.append("nothing that was measured")
        shrunk = self.table.loc["shrunk"]
        if "agreement" in shrunk:
            lines.append(f"{1 - shrunk['agreement']:.1%} of the answers changed")
        else:
            lines.append(f"the answers changed by {_number(shrunk['rms_change'])} (RMS)")
        if undefined := [self.label(name) for name in self.measures if np.isnan(shrunk[name])]:
            lines.append(f"undefined on these rows: {listed(undefined)}")
        return lines + self._against_constant() + self._costs(fell=False)

    def _against_constant(self) -> list[str]:
        if "constant" not in self.table.index:
            return []
        measures = [name for name in self.measures if name != "rare_recall"]
        level = [self.label(name) for name in measures if self._loss("constant", name)[0] >= 0]
        return [f"it is no better than the constant answer in {listed(level)}"] if level else []

    def _costs(self, fell: bool) -> list[str]:
        """The bytes and the time that fell, or else those that did not."""
        lines = []
        for name in self.table.columns.intersection(list(COSTS)):
            label, form = COSTS[name]
            full, shrunk = self.table.loc[["full", "shrunk"], name]
            if name == "latency_ms" and self._timed_alike():
                continue
            if (shrunk < full) if fell else (shrunk >= full):
                change = f"from {form.format(full)} to {form.format(shrunk)}"
                lines.append(f"{label}: {change}, {shrunk / full:.1%} as much")
        return lines

    def _timed_alike(self) -> bool:
        """Whether the quartiles of the full and the shrunk model's latency overlap."""
        ends = self.table.loc[["full", "shrunk"]].reindex(
            columns=["latency_low_ms", "latency_high_ms"]
        )
        return bool(ends["latency_low_ms"].max() <= ends["latency_high_ms"].min())

    def _gains(self) -> list[str]:
        better = self.clearly("full", better=True)
        lines = [f"{self._change(name)}, more than chance explains" for name in better]
        return [*self._costs(fell=True), *lines] or ["nothing that was measured"]

    def _reasons(self) -> list[str]:
        if self.reasons is None or np.isnan(agreement := self.reasons.agreement("shrunk")):
            return []
        lines = [f"the columns' importances agree with the full model's to {agreement:.0%}"]
        if not np.isnan(of_rival := self.reasons.agreement("retrained")):
            lines[0] += f", and those of the retrained model to {of_rival:.0%}"
        importances = self.reasons.importances
        before, after = (quoted([importances[name].idxmax()]) for name in ("full", "shrunk"))
        if before == after:
            lines.append(f"the most important column is still {before}")
        elif importances["shrunk"].any():
            lines.append(f"the most important column is now {after}, in place of {before}")
        unused = quoted(self.reasons.unused_columns, MOST_NAMED_COLUMNS)
        lines.append(f"columns no longer used: {unused or 'none'}")
        return ["Reasons for its answers:", *_items(lines)]

    def _intervals(self) -> list[str]:
        if not self.measures:
            return []
        gaps = self.differences.apply(
            lambda row: "{} ({} to {})".format(*(_number(end, "+") for end in row)), axis=1
        )
        gaps = gaps.mask(self.differences["difference"].isna(), "undefined").unstack(0)
        others = [name for name in self.table.index if name in gaps]
        gaps = gaps.loc[self.measures, others].rename(columns="shrunk - {}".format)
        lines = ["Paired differences, with 95% intervals:"]
        for start in range(0, len(others), 2):  # Two at a time fit a terminal.
            part = gaps.iloc[:, start : start + 2]
            lines.append(part.rename_axis(index=None, columns=None).to_string())
        return lines

    def _conclusions(self) -> list[str]:
        if not self.measures:
            return ["Without labels, only the changed answers were measured."]
        others = [name for name in self.table.index if name not in ("full", "shrunk")]
        lines = [self._comparison(name) for name in others]
        if lost := [self.label(name) for name in self.clearly("full", better=False)]:
            return [*lines, f"The shrunk model is worse than the full model in {listed(lost)}."]
        return [*lines, "No loss against the full model is beyond chance on this many rows."]

    def _first_name(self) -> str:
        if self.first_is_a_model:
            return "the first model alone"
        size = self.table.loc["first", "trees"]
        return "the first tree" if size == 1 else f"the first {size:.0f} trees"

    def _comparison(self, other: str) -> str:
        name = self._first_name() if other == "first" else OTHERS.get(other, f"the rival {other!r}")
        ratio = self.table.loc[other, "bytes"] / self.table.loc["shrunk", "bytes"]
        if other != "constant" and max(ratio, 1 / ratio) > ALIKE_IN_BYTES:
            name += f" (with {ratio:,.0%} of its bytes)"
        ours, theirs = map(_number, self.table.loc[["shrunk", other], self.leading])
        figures = f"its {self.label(self.leading)} is {ours} against {theirs}"
        gap = self._loss(other, self.leading)[0]
        if np.isnan(gap):
            return f"The {self.label(self.leading)} is undefined, so {name} is not compared."
        if self.leading in self.clearly(other, better=True):
            return f"The shrunk model is better than {name}: {figures}."
        if gap < 0:
            return (
                f"The shrunk model is not shown to be better than {name}: {figures}, which "
                "chance could explain on this many rows."
            )
        standing = "worse" if self.leading in self.clearly(other, better=False) else "not better"
        return f"The shrunk model is {standing} than {name}: {figures}."


def as_cells(table: pd.DataFrame) -> pd.DataFrame:
    """A table of figures as text. What is undefined stays NaN."""

    def cells(column: pd.Series) -> pd.Series:
        if column.name in COUNTS:
            return column.map("{:,.0f}".format, na_action="ignore")
        is_time = column.name.startswith(("latency", "batch"))
        return column.map("{:.2f}".format if is_time else _number, na_action="ignore")

    return table.apply(cells)


def _items(lines: list[str]) -> list[str]:
    return [f"  - {line}" for line in lines]


def _number(value: float, sign: str = "") -> str:
    """Four decimals, unless a regressor's scale needs more or fewer."""
    if abs(value) >= 100:
        return f"{value:{sign},.{int(abs(value) < 1000)}f}"
    return f"{value:{sign}.2e}" if 0 < abs(value) < 1e-4 else f"{value:{sign}.4f}"
