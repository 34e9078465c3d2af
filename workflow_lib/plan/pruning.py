"""The stages of the pruning study, from the pools to `scores`."""

from workflow_lib.config.schema import RETRAINED, Config
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.plan.comparison import add_comparison
from workflow_lib.plan.graph import Plan, Stage, Upstream
from workflow_lib.plan.methods import PlannedMethod, planned_methods
from workflow_lib.plan.pools import PoolStages, add_pool, data_stages
from workflow_lib.pools.spec import PoolSpec


def add_stages(plan: Plan) -> list[Stage]:
    """Add the study for the pool and each extra pool, and return its sections of the report."""
    scores: dict[str | None, Stage] = {None: add_scores(plan, plan.config.pool)}
    for name, extra in sorted(plan.config.extra_pools.items()):
        pool = PoolSpec(**extra.model_dump(exclude={"splits"}))
        scores[name] = add_scores(plan, pool, extra.splits)
    reference = reference_method(plan.config)
    return [add_comparison(plan, stage, reference, name) for name, stage in scores.items()]


def reference_method(config: Config) -> str:
    """The method that the others are tested against: as set, or DEP, or the first by name."""
    pruners = sorted(set(config.methods) - {RETRAINED}, key=lambda n: (n != "dep", n == "all", n))
    chosen = config.statistics.reference
    if chosen is not None and chosen not in pruners:
        raise UserError(f"statistics.reference: {unknown_name('method', chosen, pruners)}")
    return chosen or (pruners[0] if pruners else RETRAINED)


def add_scores(plan: Plan, pool: PoolSpec, most_splits: int | None = None) -> Stage:
    """Prune and evaluate every method on every data set, and gather the scores."""
    methods = planned_methods(plan.config)
    sized_like = "dep" if "dep" in methods else reference_method(plan.config)
    evaluated = []
    for dataset in data_stages(plan):
        if (plan.config.datasets[dataset].shares or plan.config.shares).validation == 0:
            raise UserError(f"shares.validation is 0, but pruning {dataset} needs validation rows.")
        stages = add_pool(plan, dataset, pool, plan.config.shares, most_splits)
        for name, method in methods.items():
            selection = add_selection(plan, stages, method)
            inputs: dict[str, Upstream] = {
                "selection": selection,
                "validation": stages.votes.part("validation"),
                "test": stages.votes.part("test"),
            }
            evaluated.append(_add_after(plan, selection, "evaluate", name, inputs))
            if name == sized_like and stages.pool is not None:
                inputs = {"selection": selection, "data": stages.data, "pool": stages.train}
                evaluated.append(_add_after(plan, selection, "retrain", RETRAINED, inputs))
    return plan.add("scores", pool.kind, {}, {"scores": evaluated})


def add_selection(plan: Plan, stages: PoolStages, method: PlannedMethod) -> Stage:
    """The prune stage. No test file is among its inputs."""
    if lacking := sorted(method.needs - stages.offers):
        raise UserError(
            f"methods.{method.settings['method']} needs {' and '.join(lacking)}, which the votes "
            f"of datasets.{stages.data.dataset} do not have. Supply them, or leave one of the two "
            "out. Without trees, DEP also needs `params: {diversity: behaviour}`."
        )
    parts = ["validation", *({"train"} & method.wanted & stages.offers)]
    inputs: dict[str, Upstream] = {part: stages.votes.part(part) for part in parts}
    if "mixed" in method.wanted & stages.offers:
        inputs["mixed"] = _add_mix(plan, stages)
    return plan.add(
        "prune",
        method.settings["method"],
        {**method.settings, "seed": plan.config.seed},
        inputs,
        dataset=stages.votes.dataset,
        blocks=stages.votes.blocks,
        depends_on=method.digests,
    )


def _add_mix(plan: Plan, stages: PoolStages) -> Stage:
    pool = stages.train
    inputs, kind = {"data": stages.data, "pool": pool}, pool.settings["pool"]["kind"]
    return plan.add("mix", kind, {}, inputs, dataset=pool.dataset, blocks=pool.blocks)


def _add_after(
    plan: Plan, selection: Stage, rule: str, method: str, inputs: dict[str, Upstream]
) -> Stage:
    settings = {"method": method, "seed": plan.config.seed}
    return plan.add(
        rule, method, settings, inputs, dataset=selection.dataset, blocks=selection.blocks
    )
