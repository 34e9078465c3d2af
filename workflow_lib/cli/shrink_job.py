"""The work of `ensprune shrink`. It writes nothing, so a failure leaves every file as it was."""

import argparse
import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workflow_lib.cli.data_files import DataFiles, FileRows, stacked
from workflow_lib.cli.inspect import reading_from
from workflow_lib.cli.shrink_options import TABLE
from workflow_lib.core.errors import UserError, about
from workflow_lib.core.words import counted
from workflow_lib.judging.curve import shrink_curve
from workflow_lib.judging.verdict import shrink_verdict
from workflow_lib.model_files.formats import format_named, format_of
from workflow_lib.model_files.loading import load_model
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.shrinking.api import shrink_with_account
from workflow_lib.shrinking.checks import no_better_than_chance
from workflow_lib.shrinking.errors import CannotHold
from workflow_lib.shrinking.labels import truth_of
from workflow_lib.shrinking.teachers.members import as_predictor
from workflow_lib.trees.calibrated import innermost
from workflow_lib.trees.form import Model
from workflow_lib.trees.models import Unreadable, count_rounds, is_boosted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Outcome:
    """The `files` to write, `lines` on what was done, and what it costs: in words as `reports`,
    and for JSON as `figures`."""

    files: dict[Path, bytes] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)


class ShrinkJob:
    """Making this reads and checks every input."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._outcome = Outcome()
        self._format = format_of(options.out) if options.out else format_named(None)
        reading = reading_from(options)
        models = [self._load(path) for path in options.models]
        self._model = models if len(models) > 1 else models[0]
        # A refusal calls each of several models by its position.
        with about(", ".join(f"model {at} is {path}" for at, path in enumerate(options.models))):
            self._files = DataFiles(self._model, reading, options.weight)
        self._data = self._read(options.data, labelled=not options.no_label)
        self._check_labels()
        self._validation = options.validation and self._read_held_out(options.validation)
        self._test = options.test and self._read_held_out(options.test)

    def run(self) -> Outcome:
        options = self._options
        try:
            small = self._curve() if options.curve else None
            if options.out:
                small = self._shrunk() if small is None else small
                self._add_model(small)
                self._add_verdict(small)
        except CannotHold as error:
            raise UserError(f"--out {options.out}: {error}") from None
        return self._outcome

    def _load(self, path: Path) -> Model:
        with about(path):
            model = load_model(path, self._options.allow_pickle, self._options.trust)
            as_predictor(model)  # So that what cannot teach is refused by its file's name.
        return model

    def _read(self, path: Path, labelled: bool) -> FileRows:
        rows = self._files.read(path, labelled)
        self._outcome.lines += [f"{path}: {note}" for note in rows.notes]
        return rows

    def _read_held_out(self, path: Path) -> FileRows:
        """Its rows count alike, but those of weight 0 are no evidence at all."""
        rows = self._read(path, not self._options.no_label or self._options.label is not None)
        if rows.weights is None:
            return rows
        weighed = rows.weighed()
        left_out = counted(len(rows.X) - len(weighed.X), "row")
        self._outcome.lines.append(f"{path}: Left out {left_out} of weight 0; others count alike.")
        return weighed

    def _check_labels(self) -> None:
        data = self._data.weighed()
        predictor = self._files.predictor
        truth = truth_of(predictor.classes, data.y, len(data.X))
        if truth is not None and no_better_than_chance(predictor, data.X, truth):
            raise UserError(
                f"{self._options.data}: the model does no better than chance on the label "
                f"{data.label!r}. Check --label, and the order of the columns. To copy the model "
                "whatever it answers, add --no-label."
            )

    def _means(self) -> dict[str, Any]:
        """The arguments that `shrink` and `shrink_curve` share."""
        options = self._options
        return {
            "metric": options.metric,
            "sample_weight": self._data.weights,
            "into": options.into,
            "format": self._format.name,
            "regrow": not options.no_regrow,
            "refit": not options.no_refit,
            "n_jobs": options.jobs,
            "random_state": options.seed,
        }

    def _shrunk(self) -> Model:
        options = self._options
        account = shrink_with_account(
            self._model,
            self._data.X,
            self._data.y,
            options.size,
            max_bytes=max(options.max_bytes, default=None),
            tolerance=options.tolerance,
            validation=self._validation and (self._validation.X, self._validation.y),
            **self._means(),
        )
        if account.judged and not self._test:  # A verdict says it too.
            self._outcome.lines.append(account.judged)
        return account.model

    def _curve(self) -> Model | None:
        """Add the curve. If the user chose its budgets, return the model of the largest."""
        options = self._options
        budgets = sorted(set(options.max_bytes)) or None
        test = self._test.X, self._test.y
        curve = shrink_curve(
            self._model, self._data.X, self._data.y, test=test, budgets=budgets, **self._means()
        )
        for path in options.curve:
            is_table = path.suffix.lower() == TABLE
            table = curve.table.to_csv(index=False, lineterminator="\n").encode()
            self._outcome.files[path] = table if is_table else _picture(curve.plot(), path)
            self._outcome.lines.append(f"Wrote the curve to {path}.")
        self._outcome.reports.append(str(curve))
        records = curve.table.to_json(orient="records", double_precision=15)
        self._outcome.figures["curve"] = json.loads(records)
        return curve.models[-1] if budgets else None

    def _add_model(self, small: Model) -> None:
        out = self._options.out
        X = self._data.X
        with about(f"{out} was not written"):
            content = self._format.content(small, X, out.stem)
        size = self._format.size(small, X)
        compiled = f"; at most {size:,} once compiled" if size < len(content) else ""
        self._outcome.files[out] = content
        self._outcome.lines += [
            _what_was_kept(self._model, small),
            f"Wrote {out} ({self._format.name}, {len(content):,} bytes{compiled}). Loaded again, "
            f"it gave the same predictions on {len(X):,} rows.",
        ]

    def _add_verdict(self, small: Model) -> None:
        options = self._options
        if not self._test:
            advice = "Its error was not measured. Give held-out rows as --test for a verdict."
            self._outcome.lines.append(advice)
            return
        X = self._data.X
        with about(options.test):
            verdict = shrink_verdict(
                self._model,
                small,
                self._test.X,
                self._test.y,
                fitted_on=stacked(X, self._validation.X) if self._validation else X,
                metric=options.metric,
                format=self._format.name,
            )
        self._outcome.reports.append(str(verdict))
        self._outcome.figures = verdict.to_dict() | self._outcome.figures
        if options.plot:
            self._outcome.files[options.plot] = _picture(verdict.plot(), options.plot)


def _what_was_kept(model: Model, small: Model) -> str:
    unit = "round" if is_boosted(small) else "tree"
    share = f"{pickled_bytes(small) / pickled_bytes(model):.1%} of the pickled bytes"
    kind = type(innermost(small)[0])
    try:
        if type(innermost(model)[0]) is kind:
            return f"Kept {count_rounds(small)} of {count_rounds(model)} {unit}s, and {share}."
    except Unreadable:
        pass
    return f"The new {kind.__name__} has {counted(count_rounds(small), unit)}, and {share}."


def _picture(figure: "Figure", path: Path) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    return picture.getvalue()
