"""The stages of the pruning study: for each pool, from training to its section of the report."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.metrics import METRICS
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pruners.registry import method_reference
from workflow_lib.studies.common import stages as common
from workflow_lib.studies.plan import Plan
from workflow_lib.studies.pruning.keys import Keys, MethodSpec
from workflow_lib.studies.pruning.methods import Variant, parameters_text, planned_variants
from workflow_lib.studies.pruning.settings import (
    RETRAINED,
    EvaluateSettings,
    RetrainSettings,
    ScoresSettings,
    SectionSettings,
    StatisticsSettings,
    SweepSettings,
)

NAMES = ("pruning", "dep_paper")  # The paper's study builds on this one.
MAIN_POOL = "pruning"


@dataclass(frozen=True)
class PoolRun:
    """All methods on one pool. `name` is None for the main pool."""

    name: str | None
    pool: PoolSpec
    label_noise: float
    most_splits: int | None = None

    @property
    def place(self) -> str:
        return MAIN_POOL if self.name is None else f"{MAIN_POOL}: {self.name}"


def add_stages(plan: Plan, config: Keys) -> None:
    for name in config.metrics:
        if METRICS[name].for_regression:
            raise UserError(f"metrics: {name} is for regression, and pruning is for classifiers.")
    comparisons = [PoolRun(None, config.pool, config.label_noise)]
    for name, extra in sorted(config.extra_pools.items()):
        pool = PoolSpec(**extra.model_dump(exclude={"splits"}))
        comparisons.append(PoolRun(name, pool, config.label_noise, extra.splits))
    swept_pools = _add_pool_sweeps(plan, config, comparisons)
    variants = planned_variants(config, config.methods)
    swept_methods: dict[str, dict[str, Any]] = defaultdict(dict)
    for variant in (variant for variant in variants if variant.swept):
        swept_methods[variant.settings.family][variant.settings.method] = variant.swept
    for comparison in comparisons:
        _add_comparison(plan, config, comparison, variants, bool(swept_methods or swept_pools))
    if swept_methods or swept_pools:
        settings = SweepSettings(config.metrics[0], dict(swept_methods), swept_pools)
        plan.add("sweep_section", "page", settings)


def _add_pool_sweeps(
    plan: Plan, config: Keys, comparisons: list[PoolRun]
) -> dict[str, list[tuple[int, float]]]:
    """Append a comparison for each swept value, and return their positions, key by key."""
    main, swept = comparisons[0], {}
    for name in common.dataset_names(plan) if config.sweep.pool_size else ():
        if common.source_of(plan, name).holds_votes:
            raise UserError(f"sweep.pool_size: datasets.{name} holds votes, whose pool is fixed.")
    for key, own in (("label_noise", config.label_noise), ("pool_size", config.pool.size)):
        if not (values := getattr(config.sweep, key)):
            continue
        swept[key] = [(0, own)]
        for value in sorted(set(values) - {own}):
            changed = replace(main, name=f"{key}={value:g}")
            if changed.name in config.extra_pools:
                raise UserError(f"extra_pools.{changed.name} has the name of a sweep. Rename it.")
            if key == "label_noise":
                changed = replace(changed, label_noise=value)
            else:
                changed = replace(changed, pool=main.pool.model_copy(update={"size": value}))
            swept[key].append((len(comparisons), value))
            comparisons.append(changed)
    return swept


def _add_comparison(
    plan: Plan, config: Keys, comparison: PoolRun, variants: list[Variant], has_sweeps: bool
) -> None:
    is_boosted = comparison.pool.kind == "adaboost"
    reference = _reference(config, is_boosted)
    sized_like = "dep" if "dep" in config.methods else _reference(config, False)
    if is_boosted:
        variants = _with_whole_model(config, variants)
    expected = {
        dataset: _add_dataset(plan, config, comparison, dataset, variants, sized_like)
        for dataset in common.dataset_names(plan)
    }
    families: dict[str, list[str]] = defaultdict(list)
    for variant in (variant for variant in variants if variant.swept):
        families[variant.settings.family].append(variant.settings.method)
    designs = {dataset: common.design_of(plan, dataset) for dataset in expected}
    level, metrics = config.statistics.level, list(dict.fromkeys(config.metrics))
    columns = _sweep_columns(comparison, variants) if has_sweeps else {}
    add = partial(plan.add, label=comparison.name or "main", pool=comparison.place)
    add("scores", settings=ScoresSettings(metrics, dict(families)))
    add("statistics", settings=StatisticsSettings(expected, designs, level, reference, metrics[0]))
    is_listed = RETRAINED in config.methods
    add(
        "pruning_section",
        settings=SectionSettings(sized_like, comparison.name, is_listed, metrics, columns),
    )


def _reference(config: Keys, is_boosted: bool) -> str:
    """As set; else the whole of a boosted pool; else DEP; else the first method by name."""
    pruners = sorted(set(config.methods) - {RETRAINED}, key=lambda n: (n != "dep", n == "all", n))
    chosen = config.statistics.reference
    if chosen is not None and chosen not in pruners:
        raise UserError(f"statistics.reference: {unknown_name('method', chosen, pruners)}")
    return chosen or ("all" if is_boosted else pruners[0])


def _with_whole_model(config: Keys, variants: list[Variant]) -> list[Variant]:
    """The method all is always there, and is AdaBoost's own weighted vote."""
    if "all" not in config.methods:
        variants = [*planned_variants(config, {"all": MethodSpec()}), *variants]
    return [
        replace(variant, settings=replace(variant.settings, keeps_weights=True, voting=None))
        if variant.settings.use == method_reference("all")
        else variant
        for variant in variants
    ]


def _add_dataset(
    plan: Plan,
    config: Keys,
    comparison: PoolRun,
    dataset: str,
    variants: list[Variant],
    sized_like: str,
) -> dict[str, int]:
    """Prune and evaluate every variant, and return the splits that each method should have."""
    if common.splitting_of(plan, dataset).shares.validation == 0:
        raise UserError(f"shares.validation is 0, but pruning {dataset} needs validation rows.")
    splits = common.splits_of(plan, dataset)
    splits = min(splits, comparison.most_splits or splits)
    pool, offers = comparison.pool, set(common.facts_of(plan, dataset).offers)
    common.add_pool(plan, dataset, comparison.place, pool, splits, comparison.label_noise)
    add = partial(
        plan.add,
        blocks=plan.blocks(splits),
        members=plan.stages[-1].members,
        dataset=dataset,
        pool=comparison.place,
    )
    if any("mixed" in variant.wanted & offers for variant in variants):
        add("mix", pool.kind)
    expected = {}
    can_retrain = not common.source_of(plan, dataset).holds_votes
    for variant in variants:
        name, family = variant.settings.method, variant.settings.family
        if lacking := sorted(variant.needs - offers):
            raise UserError(
                f"methods.{family} needs {' and '.join(lacking)}, which the votes of "
                f"datasets.{dataset} do not have. Supply them, or leave one of the two out. "
                "Without trees, DEP also needs `params: {diversity: behaviour}`."
            )
        needs = variant.wanted & offers
        add("prune", name, variant.settings, depends_on=variant.digests, needs=needs, method=name)
        add("evaluate", name, EvaluateSettings(name, config.metrics), method=name)
        if can_retrain and family == sized_like and RETRAINED not in expected:
            add("retrain", RETRAINED, RetrainSettings(config.seed), method=name)
            expected[RETRAINED] = splits
        expected[family] = splits
    return expected


def _sweep_columns(comparison: PoolRun, variants: list[Variant]) -> dict[str, dict[str, Any]]:
    pool = {
        "pool": comparison.pool.kind,
        "pool_size": comparison.pool.size,
        "label_noise": comparison.label_noise,
    }
    return {RETRAINED: pool} | {
        variant.settings.method: {"params": parameters_text(variant.settings.params), **pool}
        for variant in variants
    }
