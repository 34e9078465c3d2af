"""Scoring a selection. This is the first place where test rows are seen."""

from dataclasses import replace
from typing import Any

import numpy as np

from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.core.voting import error_rate, prefix_errors


def score_selection(selection: Selection, validation: Votes, test: Votes) -> dict[str, Any]:
    """One row of `scores.csv`, less its data set, split and method."""
    return {
        "test_error": error_rate(test, selection),
        "validation_error": error_rate(validation, selection),
        "size": selection.size,
        "voting": selection.voting if selection.weights is None else f"weighted {selection.voting}",
        "evaluations": selection.diagnostics.get("evaluations"),
    }


def ordering_curve(selection: Selection, test: Votes) -> np.ndarray | None:
    """The test error of each prefix of the method's order, if it gave one."""
    if "order" not in selection.diagnostics:
        return None
    order = np.asarray(selection.diagnostics["order"])
    return prefix_errors(test, replace(selection, indices=order, weights=None))
