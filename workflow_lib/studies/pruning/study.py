"""The stages of the pruning study: for each pool, from training to its section of the report."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from workflow_lib.core.errors import UserError, about, unknown_name
from workflow_lib.metrics import metric_named
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pruners.given import takes_parameter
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
        if metric_named(name).for_regression:
            raise UserError(f"metrics: {name} is for regression, and pruning is for classifiers.")
    runs = [PoolRun(None, config.pool, config.label_noise)]
    for name, extra in sorted(config.extra_pools.items()):
        pool = PoolSpec(**extra.model_dump(exclude={"splits"}))
        runs.append(PoolRun(name, pool, config.label_noise, extra.splits))
    swept_pools = _add_pool_sweeps(plan, config, runs)
    variants = planned_variants(config, _with_swept_sizes(config))
    swept_methods: dict[str, dict[str, Any]] = defaultdict(dict)
    for variant in (variant for variant in variants if variant.swept):
        swept_methods[variant.settings.family][variant.settings.method] = variant.swept
    for run in runs:
        _add_pool_run(plan, config, run, variants, bool(swept_methods or swept_pools))
    if swept_methods or swept_pools:
        settings = SweepSettings(
            statistics=plan.of_rule("statistics")[0].settings,
            methods=dict(swept_methods),
            pools=swept_pools,
            sizes=_variants_by_size(variants),
            display_names=_display_names(config, variants),
        )
        plan.add("sweep_section", "page", settings)


def _with_swept_sizes(config: Keys) -> dict[str, MethodSpec]:
    """`sweep.size` sweeps every method that takes a size and sets none itself."""
    if not config.sweep.size:
        return config.methods
    if config.size:
        raise UserError("size and sweep.size both give the methods their size. Remove one.")
    methods = dict(config.methods)
    for name, spec in config.methods.items():
        if name == RETRAINED or "size" in spec.params | spec.sweep:
            continue
        with about(f"methods.{name}"):
            takes_size = takes_parameter(spec.use or name, "size")
        if takes_size:
            sweep = spec.sweep | {"size": sorted(set(config.sweep.size))}
            methods[name] = spec.model_copy(update={"sweep": sweep})
    if methods == config.methods:
        raise UserError("sweep.size: every method sets its own size, or takes none.")
    return methods


def _variants_by_size(variants: list[Variant]) -> dict[int, dict[str, str]]:
    """For each swept size, the method of each variant that has it, swept or not."""
    swept = (variant.swept.get("size") for variant in variants)
    return {
        size: {
            variant.settings.method: variant.settings.family
            for variant in variants
            if variant.settings.params.get("size") == size
        }
        for size in sorted({size for size in swept if isinstance(size, int)})
    }


def _display_names(config: Keys, variants: list[Variant]) -> dict[str, str]:
    """Those of the methods that have one, and of their variants."""
    names = {key: spec.display_name for key, spec in config.methods.items() if spec.display_name}
    shown: dict[str, str] = {}
    for key in sorted({*config.methods, *(own.settings.family for own in variants), RETRAINED}):
        if (other := shown.setdefault(names.get(key, key), key)) != key:
            raise UserError(
                f"methods: {other} and {key} would both be shown as {names.get(key, key)!r}. "
                "Give one another display_name."
            )
    for own in (variant.settings for variant in variants if variant.settings.family in names):
        names[own.method] = names[own.family] + own.method.removeprefix(own.family)
    return names


def _add_pool_sweeps(
    plan: Plan, config: Keys, runs: list[PoolRun]
) -> dict[str, list[tuple[int, float]]]:
    """Append a run for each swept value, and return their positions, key by key."""
    main, swept = runs[0], {}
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
            swept[key].append((len(runs), value))
            runs.append(changed)
    return swept


def _add_pool_run(
    plan: Plan, config: Keys, run: PoolRun, variants: list[Variant], has_sweeps: bool
) -> None:
    is_boosted = run.pool.kind == "adaboost"
    reference = _reference(config, is_boosted)
    sized_like = "dep" if "dep" in config.methods else _reference(config, False)
    if is_boosted:
        variants = _with_whole_model(config, variants)
    expected = {
        dataset: _add_dataset(plan, config, run, dataset, variants, sized_like)
        for dataset in common.dataset_names(plan)
    }
    families: dict[str, list[str]] = defaultdict(list)
    for variant in (variant for variant in variants if variant.swept):
        families[variant.settings.family].append(variant.settings.method)
    designs = {dataset: common.design_of(plan, dataset) for dataset in expected}
    metrics = list(dict.fromkeys(config.metrics))
    tests = config.statistics
    add = partial(plan.add, label=run.name or "main", pool=run.place)
    add("scores", settings=ScoresSettings(metrics, dict(families)))
    add(
        "statistics",
        settings=StatisticsSettings(
            expected, designs, tests.level, reference, metrics[0], tests.post_hoc
        ),
    )
    section = SectionSettings(
        sized_like=sized_like,
        pool_name=run.name,
        lists_retrained=RETRAINED in config.methods,
        metrics=metrics,
        columns=_sweep_columns(run, variants) if has_sweeps else {},
        display_names=_display_names(config, variants),
    )
    add("pruning_section", settings=section)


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
    run: PoolRun,
    dataset: str,
    variants: list[Variant],
    sized_like: str,
) -> dict[str, int]:
    """Prune and evaluate every variant, and return the splits that each method should have."""
    if common.splitting_of(plan, dataset).shares.validation == 0:
        raise UserError(f"shares.validation is 0, but pruning {dataset} needs validation rows.")
    splits = common.splits_of(plan, dataset)
    splits = min(splits, run.most_splits or splits)
    pool, offers = run.pool, set(common.facts_of(plan, dataset).offers)
    common.add_pool(plan, dataset, run.place, pool, splits, run.label_noise)
    add = partial(
        plan.add,
        blocks=plan.blocks(splits),
        members=plan.stages[-1].members,
        dataset=dataset,
        pool=run.place,
    )
    if any("mixed" in variant.wanted & offers for variant in variants):
        add("mix", pool.kind)
    expected = {}
    for variant in variants:
        name, family = variant.settings.method, variant.settings.family
        if lacking := sorted(variant.needs - offers):
            raise UserError(
                f"methods.{family} needs {' and '.join(lacking)}, which the votes of "
                f"datasets.{dataset} do not have. Supply them, or leave one of the two out. "
                "Without trees, DEP also needs `params: {diversity: behaviour}`."
            )
        needs = variant.wanted & offers
        place: dict[str, Any] = {"method": name, "family": family}
        add("prune", name, variant.settings, depends_on=variant.digests, needs=needs, **place)
        add("evaluate", name, EvaluateSettings(name, config.metrics), **place)
        expected[family] = splits
    if pool.has_single_trees and not common.source_of(plan, dataset).holds_votes:
        is_swept = any(own.swept for own in variants if own.settings.family == sized_like)
        needs = frozenset({"variants"} if is_swept else ())
        add("retrain", RETRAINED, RetrainSettings(config.seed), needs=needs, family=sized_like)
        expected[RETRAINED] = splits
    return expected


def _sweep_columns(run: PoolRun, variants: list[Variant]) -> dict[str, dict[str, Any]]:
    pool = {
        "pool": run.pool.kind,
        "pool_size": run.pool.size,
        "label_noise": run.label_noise,
    }
    return {RETRAINED: pool} | {
        variant.settings.method: {"params": parameters_text(variant.settings.params), **pool}
        for variant in variants
    }
