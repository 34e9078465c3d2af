"""The stages that compare the pruners' scores."""

from typing import Any

from workflow_lib.config.schema import RETRAINED
from workflow_lib.plan.graph import Plan, Stage


def add_comparison(plan: Plan, scores: Stage, reference: str, pool_name: str | None) -> Stage:
    """Return the report's section on one pool. `pool_name` is None for the main pool."""
    label = pool_name or "main"
    tests = {**statistics_settings(plan, scores), "reference": reference, "retrained": RETRAINED}
    statistics = plan.add("statistics", label, tests, {"scores": scores})
    settings = {
        "pool_name": pool_name,
        "retrained": RETRAINED,
        "lists_retrained": RETRAINED in plan.config.methods,
        "sized_like": "dep" if "dep" in plan.config.methods else reference,
    }
    return plan.add(
        "pruning_section", label, settings, {"scores": scores, "statistics": statistics}
    )


def statistics_settings(plan: Plan, scores: Stage) -> dict[str, Any]:
    """The level, the splits that each method should have, and each data set's test ratio."""
    expected: dict[str, dict[str, int]] = {}
    for output in scores.inputs["scores"]:
        stage = output.stage
        splits = int(stage.blocks[-1].rpartition("-")[2]) + 1
        expected.setdefault(str(stage.dataset), {})[stage.settings["method"]] = splits
    ratios = {}
    for dataset in expected:
        shares = plan.config.datasets[dataset].shares or plan.config.shares
        ratios[dataset] = shares.test / (shares.train + shares.validation)
    return {"level": plan.config.statistics.level, "expected": expected, "test_ratios": ratios}
