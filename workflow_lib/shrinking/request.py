"""What a user asks of `shrink`, and the refusal of what makes no sense."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.scorers import GivenMetric
from workflow_lib.shrinking.options import Means
from workflow_lib.trees.form import Table
from workflow_lib.trees.students import FAMILY_NAMES

MOST_ROUNDS = 10_000


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `shrink`, other than the model and its labelled rows."""

    size: int | None = None
    max_bytes: float | None = None
    tolerance: float | None = None
    metric: GivenMetric | None = None
    validation: tuple[Table, Table | None] | Table | None = None
    sample_weight: Table | None = None
    into: str | None = None
    format: str | None = None
    regrow: bool = True
    refit: bool = True
    n_jobs: int | None = None
    random_state: int | np.random.Generator | np.random.RandomState | None = None

    def check(self, metric: str, labelled: bool) -> None:
        """Refuse what makes no sense, before any work."""
        asked = {"size": self.size, "max_bytes": self.max_bytes, "tolerance": self.tolerance}
        given = [name for name, value in asked.items() if value is not None]
        if len(given) > 1:
            raise UserError(f"{' and '.join(given)} each set the size. Give one.")
        if not _within(self.max_bytes, Real, 1, np.inf):
            raise UserError(f"max_bytes is {self.max_bytes!r}: give a positive number of bytes.")
        if metric == "error" and not _within(self.tolerance, Real, 0, np.nextafter(1, 0)):
            raise UserError(
                f"tolerance is {self.tolerance!r}: give a share of the rows from 0 to below 1, "
                "such as 0.01 for one point of error."
            )
        if not _within(self.tolerance, Real, 0, np.inf):
            raise UserError(
                f"tolerance is {self.tolerance!r}: give the {metric} to give up, from 0."
            )
        if self.n_jobs == 0 or not _within(self.n_jobs, Integral, -np.inf, np.inf):
            raise UserError(f"n_jobs is {self.n_jobs!r}: give a number of threads, or -1 for all.")
        if self.validation is not None and self.tolerance is None:
            raise UserError("validation rows serve only to judge a tolerance. Give that too.")
        paired = isinstance(self.validation, tuple | list)
        if self.validation is not None and (len(self.validation) != 2 if paired else labelled):
            raise UserError("validation must be a pair, (X, y).")
        if self.into is not None and self.into not in FAMILY_NAMES:
            raise UserError(f"into: {unknown_name('family', self.into, FAMILY_NAMES)}")

    def check_size(self, own_rounds: int | None) -> None:
        """`own_rounds` is None where the model's own trees set no limit."""
        if _within(self.size, Integral, 1, own_rounds or MOST_ROUNDS):
            return
        reason = f", but the model has {own_rounds} trees or rounds" if own_rounds else ""
        raise UserError(
            f"size is {self.size!r}{reason}: give a whole number from 1 to "
            f"{own_rounds or MOST_ROUNDS}."
        )

    @property
    def means(self) -> Means:
        if not self.refit:
            return Means.KEEP
        return Means.REGROW if self.regrow else Means.REFIT


def _within(value: Any, kind: Any, lowest: float, highest: float) -> bool:
    if value is None:
        return True
    return isinstance(value, kind) and not isinstance(value, bool) and lowest <= value <= highest
