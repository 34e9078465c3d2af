"""The stages of the tutorial's studies, which all take votes to be independent."""

from collections.abc import Iterator

from workflow_lib.config.schema import Config
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.sources import PACKAGE, file_digest
from workflow_lib.data.catalogue import catalogue
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.studies.common import stages as common
from workflow_lib.studies.plan import Plan
from workflow_lib.studies.vote_tests.settings import (
    PARALLEL_STUDIES,
    CaseSettings,
    DatasetOverrides,
    GrowthSettings,
    LabellingSettings,
    ParallelSettings,
    SectionSettings,
    SizingSettings,
)

NAMES = PARALLEL_STUDIES
FEWEST_FOR_PAIRS = 4


class Keys(Config):
    parallel: ParallelSettings = ParallelSettings()


def add_stages(plan: Plan, config: Keys) -> None:
    parallel, chosen = config.parallel, [name for name in NAMES if name in config.studies]
    if config.pool.kind == "adaboost":
        raise UserError(
            f"pool.kind: the study {chosen[0]} assumes independent members, and each of "
            "AdaBoost's depends on those before it. Use another kind, such as random_forest."
        )
    for name in parallel.datasets:
        # A preset names its own data sets here, and a user may replace those.
        if name not in config.datasets and name not in catalogue():
            raise UserError(f"parallel.datasets: {unknown_name('data set', name, config.datasets)}")
    before = len(plan.stages)
    for study in chosen:
        names = sorted(config.datasets)
        if cases := [case for name in names for case in _add_cases(plan, config, study, name)]:
            settings = SectionSettings(
                cases,
                parallel.confidence,
                _confidences(parallel),
                config.statistics.level,
                config.preset == "tutorial",
            )
            published = file_digest(PACKAGE / "published" / "tutorial-tables.csv")
            plan.add(f"{study}_section", "main", settings, depends_on=published, pool=study)
    if len(plan.stages) == before and set(config.studies) <= set(NAMES):
        raise UserError(
            f"parallel.datasets leaves no data set for {', '.join(config.studies)}. "
            "Add the study to a data set's studies there."
        )


def _add_cases(plan: Plan, config: Keys, study: str, dataset: str) -> Iterator[CaseSettings]:
    """Add what the study's section reads of one data set. Its pools go by the study's name."""
    parallel, pool = config.parallel, config.pool
    own = parallel.datasets.get(dataset, DatasetOverrides())
    if own.studies is not None and study not in own.studies:
        return
    splitting, splits = common.splitting_of(plan, dataset), common.splits_of(plan, dataset)
    limit_size = own.limit_size or parallel.limit_size

    def grow(rule: str, settings: GrowthSettings, splits: int) -> None:
        plan.add(
            rule,
            settings.pool.kind,
            settings,
            blocks=plan.blocks(splits),
            depends_on=common.member_code(settings.pool),
            members=settings.pool.size,
            dataset=dataset,
            pool=study,
        )

    if study in ("independence", "difficult_instances"):
        pool = _resized(pool, parallel.difficulty_size or pool.size)
        if study == "independence" and pool.size < FEWEST_FOR_PAIRS:
            raise UserError(
                f"the study independence compares pairs of members and needs {FEWEST_FOR_PAIRS} "
                "or more. Raise parallel.difficulty_size."
            )
        common.add_pool(plan, dataset, study, pool, splits)
        yield CaseSettings(dataset, pool.kind, pool.size, splits)
    elif study == "active_learning":
        grow(study, LabellingSettings(splitting, pool, parallel.active_learning), splits)
        yield CaseSettings(dataset, pool.kind, pool.size, splits)
    elif study == "early_stopping":
        grow("limit", GrowthSettings(splitting, _resized(pool, limit_size)), splits)
        common.add_pool(plan, dataset, study, pool, splits)
        yield CaseSettings(dataset, pool.kind, pool.size, splits, limit_size)
    else:
        others = parallel.other_kinds if own.other_kinds is None else own.other_kinds
        runs = [(pool, splits, limit_size)] + [
            (
                PoolSpec(kind=kind),
                min(scale.splits or splits, splits),
                scale.limit_size or limit_size,
            )
            for kind, scale in sorted(others.items())
            if kind != pool.kind
        ]
        for spec, repeats, size in runs:
            capped = _resized(spec, parallel.max_size)
            grow("limit", GrowthSettings(splitting, _resized(spec, size)), repeats)
            grow("sizing", SizingSettings(splitting, capped, _confidences(parallel)), repeats)
            yield CaseSettings(dataset, spec.kind, capped.size, repeats, size)


def _confidences(parallel: ParallelSettings) -> list[float]:
    return sorted({parallel.confidence, *parallel.other_confidences})


def _resized(pool: PoolSpec, size: int) -> PoolSpec:
    return pool.model_copy(update={"size": size})
