"""The stages of the studies of parallel ensembles."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from workflow_lib.config.parallel import PARALLEL_STUDIES, DatasetOverrides
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.plugins import reference_digest
from workflow_lib.core.sources import PACKAGE, file_digest
from workflow_lib.data.catalogue import catalogue
from workflow_lib.plan.graph import Output, Plan, Stage
from workflow_lib.plan.pools import (
    add_pool,
    data_stages,
    library_versions,
    split_settings,
)
from workflow_lib.pools.spec import PoolSpec

FEWEST_FOR_PAIRS = 4


@dataclass(frozen=True)
class Case:
    """One pool on one data set: what a section says about it, and the stages that it reads."""

    dataset: str
    pool: PoolSpec
    splits: int
    inputs: Mapping[str, Stage | Output]
    limit_size: int | None = None


def add_stages(plan: Plan) -> list[Stage]:
    """Add each chosen study's stages, and return their sections."""
    config = plan.config
    for name in config.parallel.datasets:
        # A preset names its own data sets here, and a user may replace those.
        if name not in config.datasets and name not in catalogue():
            raise UserError(f"parallel.datasets: {unknown_name('data set', name, config.datasets)}")
    sections = []
    for study in (study for study in PARALLEL_STUDIES if study in config.studies):
        names = [name for name in sorted(config.datasets) if _takes_part(plan, name, study)]
        cases = [case for name in names for case in CASES[study](plan, name)]
        if cases:
            sections.append(_add_section(plan, study, cases))
    if not sections and set(config.studies) <= set(PARALLEL_STUDIES):
        raise UserError(
            f"parallel.datasets leaves no data set for {', '.join(config.studies)}. "
            "Add the study to a data set's studies there."
        )
    return sections


def _overrides(plan: Plan, dataset: str) -> DatasetOverrides:
    return plan.config.parallel.datasets.get(dataset, DatasetOverrides())


def _takes_part(plan: Plan, dataset: str, study: str) -> bool:
    studies = _overrides(plan, dataset).studies
    return studies is None or study in studies


def _splits(plan: Plan, dataset: str) -> int:
    return plan.config.datasets[dataset].splits or plan.config.splits


def _limit_size(plan: Plan, dataset: str) -> int:
    return _overrides(plan, dataset).limit_size or plan.config.parallel.limit_size


def _confidences(plan: Plan) -> list[float]:
    return sorted({plan.config.parallel.confidence, *plan.config.parallel.other_confidences})


def _resized(pool: PoolSpec, size: int) -> PoolSpec:
    return pool.model_copy(update={"size": size})


def _add_growth(
    plan: Plan, rule: str, dataset: str, pool: PoolSpec, splits: int, **settings: Any
) -> Stage:
    """A stage that grows members of its own and keeps only their votes."""
    return plan.add(
        rule,
        pool.kind,
        {
            **split_settings(plan, dataset, plan.config.shares),
            "pool": pool.model_dump(),
            **settings,
        },
        {"data": data_stages(plan)[dataset]},
        dataset=dataset,
        blocks=plan.blocks(splits),
        depends_on=[library_versions(), [reference_digest(member.use) for member in pool.members]],
    )


def _test_votes(plan: Plan, dataset: str, pool: PoolSpec) -> Output:
    return add_pool(plan, dataset, pool, plan.config.shares).votes.part("test")


def _difficulty_cases(plan: Plan, dataset: str) -> Iterator[Case]:
    config = plan.config
    pool = _resized(config.pool, config.parallel.difficulty_size or config.pool.size)
    yield Case(dataset, pool, _splits(plan, dataset), {"votes": _test_votes(plan, dataset, pool)})


def _independence_cases(plan: Plan, dataset: str) -> Iterator[Case]:
    for case in _difficulty_cases(plan, dataset):
        if case.pool.size < FEWEST_FOR_PAIRS:
            raise UserError(
                f"the study independence compares pairs of members and needs {FEWEST_FOR_PAIRS} "
                "or more. Raise parallel.difficulty_size."
            )
        yield case


def _active_learning_cases(plan: Plan, dataset: str) -> Iterator[Case]:
    pool, splits = plan.config.pool, _splits(plan, dataset)
    settings = plan.config.parallel.active_learning.model_dump()
    curves = _add_growth(plan, "active_learning", dataset, pool, splits, **settings)
    yield Case(dataset, pool, splits, {"curves": curves})


def _early_stopping_cases(plan: Plan, dataset: str) -> Iterator[Case]:
    pool, splits, size = plan.config.pool, _splits(plan, dataset), _limit_size(plan, dataset)
    limit = _add_growth(plan, "limit", dataset, _resized(pool, size), splits)
    votes = _test_votes(plan, dataset, pool)
    yield Case(dataset, pool, splits, {"votes": votes, "limit": limit}, size)


def _adequate_size_cases(plan: Plan, dataset: str) -> Iterator[Case]:
    config, all_splits, own_size = plan.config, _splits(plan, dataset), _limit_size(plan, dataset)
    others = _overrides(plan, dataset).other_kinds
    runs = [(config.pool, all_splits, own_size)] + [
        (
            PoolSpec(kind=kind),
            min(scale.splits or all_splits, all_splits),
            scale.limit_size or own_size,
        )
        for kind, scale in sorted(
            (config.parallel.other_kinds if others is None else others).items()
        )
        if kind != config.pool.kind
    ]
    for pool, splits, size in runs:
        limit = _add_growth(plan, "limit", dataset, _resized(pool, size), splits)
        capped = _resized(pool, config.parallel.max_size)
        sizing = _add_growth(
            plan,
            "sizing",
            dataset,
            capped,
            splits,
            confidences=_confidences(plan),
            max_size=capped.size,
        )
        yield Case(dataset, capped, splits, {"sizing": sizing, "limit": limit}, size)


CASES: dict[str, Callable[[Plan, str], Iterator[Case]]] = {
    "independence": _independence_cases,
    "difficult_instances": _difficulty_cases,
    "active_learning": _active_learning_cases,
    "early_stopping": _early_stopping_cases,
    "adequate_size": _adequate_size_cases,
}


def _add_section(plan: Plan, study: str, cases: list[Case]) -> Stage:
    config = plan.config
    described = [
        {
            "dataset": case.dataset,
            "kind": case.pool.kind,
            "size": case.pool.size,
            "splits": case.splits,
            "limit_size": case.limit_size,
        }
        for case in cases
    ]
    settings = {
        "cases": described,
        "confidence": config.parallel.confidence,
        "confidences": _confidences(plan),
        "level": config.statistics.level,
        "published": config.preset == "tutorial",
    }
    inputs = {
        f"{name}_{position}": upstream
        for position, case in enumerate(cases)
        for name, upstream in case.inputs.items()
    }
    published = file_digest(PACKAGE / "published" / "tutorial-tables.csv")
    return plan.add(f"{study}_section", "main", settings, inputs, depends_on=published)
