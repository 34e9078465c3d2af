"""Moved to `retraining` and `libraries.table`."""

from workflow_lib.trees.libraries.table import is_booster
from workflow_lib.trees.retraining import Template, booster_of, estimator_like

__all__ = ["Template", "booster_of", "estimator_like", "is_booster"]
