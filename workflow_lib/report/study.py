"""`load_study`: a finished report's scores, selections and predictions, for your own analysis."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.artifacts import Artifact
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.words import slug
from workflow_lib.report.spreadsheet import read_csv


class Study:
    """One pool of a report. `load_study` makes it.

    Attributes
    ----------
    scores : DataFrame
        `scores.csv`: a row per data set, split and method.
    selections : DataFrame
        `selections.csv`: a row per kept member, in the order of their choice, with the columns
        dataset, split, method, member and weight. It is empty if the report has no such file.
    """

    def __init__(self, folder: Path, part: str) -> None:
        self._folder, self._part = folder, part
        self.scores = read_csv(folder / part / "scores.csv")

    @cached_property
    def selections(self) -> pd.DataFrame:
        path = self._folder / self._part / "selections.csv"
        columns = ["dataset", "split", "method", "member", "weight"]
        return read_csv(path) if path.is_file() else pd.DataFrame(columns=columns)

    def predictions(self, dataset: str, split: int, method: str) -> pd.DataFrame:
        """The test rows, indexed by the data set's row from 0.

        The columns are `y`, `predicted`, and each class's probability under its label. Labels are
        whole numbers if all classes are written so, and otherwise text.
        """
        record = self._record(dataset, split, method)
        answers, labels = record["answers"], np.array(_typed(record["classes"]))
        index = pd.Index(record["rows"], name="row")
        said = pd.DataFrame({key: labels[answers[key]] for key in ("y", "predicted")}, index)
        # A class may itself be called y.
        names = [f"p({name})" if {*said} & {*labels.tolist()} else name for name in labels.tolist()]
        return said.join(pd.DataFrame(answers["probabilities"], index, names))

    def diagnostics(self, dataset: str, split: int, method: str) -> dict[str, Any]:
        """What the method reported about its search, such as its order or its front."""
        return self._record(dataset, split, method).get("selection", {}).get("diagnostics", {})

    @cached_property
    def _files(self) -> dict[str, Any]:
        path = self._folder / "details" / self._part / "index.json"
        if not path.is_file():
            raise UserError(
                f"{self._folder} holds scores, but no predictions or diagnostics. The pruning "
                "study keeps those in details/ since release 2: run it again to get them."
            )
        return json.loads(path.read_bytes())

    def _record(self, dataset: str, split: int, method: str) -> dict[str, Any]:
        found: Any = self._files
        for kind, name in (("data set", dataset), ("method", method), ("split", split)):
            if str(name) not in found:
                raise UserError(unknown_name(kind, name, found))
            found = found[str(name)]
        with Artifact(self._folder / "details" / found) as artifact:
            return artifact.get(split)


def _typed(labels: list[str]) -> list[Any]:
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels)
    return list(map(int, labels)) if whole else labels


def load_study(folder: str | Path, pool: str | None = None) -> Study:
    """Open `reports/<name>/`, of this release or an earlier one.

    `pool` names an extra pool, or a swept one such as "label_noise=0.2". None is the main pool.
    """
    folder = Path(folder).expanduser().absolute()
    if not (folder / "scores.csv").is_file():
        raise UserError(f"{folder} has no scores.csv. Name a report's folder, as in reports/mine.")
    part = "" if pool is None else f"tables/{slug(f'pool-{pool}')}"
    if not (folder / part / "scores.csv").is_file():
        raise UserError(f"{folder} has no pool {pool!r}. Its page names each pool's section.")
    return Study(folder, part)
