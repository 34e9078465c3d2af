"""The stages that every study starts from: read, train and votes."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from workflow_lib.core.plugins import reference_digest
from workflow_lib.data.sources import locate
from workflow_lib.data.spec import Shares
from workflow_lib.plan.graph import Plan, Stage
from workflow_lib.pools.spec import PoolSpec


@dataclass(frozen=True)
class PoolStages:
    """One pool on one data set. `votes` has the parts "train", "validation" and "test"."""

    data: Stage
    train: Stage
    votes: Stage


@cache
def library_versions() -> dict[str, str]:
    """The libraries whose upgrade can change a pool, or leave its pickle unreadable."""
    return {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}


def add_datasets(plan: Plan) -> None:
    """Add a read stage per data set, and refuse bad data now, before any job."""
    config = plan.config
    for name in sorted(config.datasets):
        source = locate(name, config.datasets, config.data_dir)
        settings = {"recipe": source.recipe}
        stage = plan.add("read", "data", settings, dataset=name, context={"path": source.path})
        if config.datasets[name].model_fields_set and not Path(stage.paths()[0]).exists():
            from workflow_lib.data.loading import load_dataset  # Slow to import; seldom needed.

            load_dataset(source)


def data_stages(plan: Plan) -> dict[str, Stage]:
    """Each data set's read stage, in the order of their names."""
    return {str(stage.dataset): stage for stage in plan.stages.values() if stage.rule == "read"}


def split_settings(plan: Plan, dataset: str, shares: Shares) -> dict[str, object]:
    """What `steps.inputs.split_parts` needs. `shares` gives way to the data set's own."""
    spec = plan.config.datasets[dataset]
    chosen = spec.shares or shares
    return {"seed": plan.config.seed, "shares": chosen.model_dump(), "sample": spec.sample}


def dataset_blocks(plan: Plan, dataset: str, per_job: int | None = None) -> tuple[str, ...]:
    return plan.blocks(plan.config.datasets[dataset].splits or plan.config.splits, per_job)


def add_pool(plan: Plan, dataset: str, pool: PoolSpec, shares: Shares) -> PoolStages:
    """Add the train and votes stages of one pool. Studies that ask for the same one share it."""
    data, blocks = data_stages(plan)[dataset], dataset_blocks(plan, dataset)
    train = plan.add(
        "train",
        pool.kind,
        {**split_settings(plan, dataset, shares), "pool": pool.model_dump()},
        {"data": data},
        dataset=dataset,
        blocks=blocks,
        depends_on=[library_versions(), [reference_digest(member.use) for member in pool.members]],
    )
    inputs = {"data": data, "pool": train}
    votes = plan.add("votes", pool.kind, {}, inputs, dataset=dataset, blocks=blocks)
    return PoolStages(data, train, votes)
