"""The stages that compare the pruners' scores."""

from workflow_lib.config.schema import RETRAINED
from workflow_lib.plan.graph import Plan, Stage


def add_comparison(plan: Plan, scores: Stage, reference: str, pool_name: str | None) -> Stage:
    """Return the report's section on one pool. `pool_name` is None for the main pool."""
    settings = {
        "reference": reference,
        "pool_name": pool_name,
        "lists_retrained": RETRAINED in plan.config.methods,
    }
    return plan.add("pruning_section", pool_name or "main", settings, {"scores": scores})
