"""The stages that every study starts from: read, train and votes."""

import sys
import zipfile
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import reference_digest
from workflow_lib.core.seeds import named_rng
from workflow_lib.data.catalogue import FOLDER
from workflow_lib.data.dataset import Source
from workflow_lib.data.sources import locate_all
from workflow_lib.data.spec import Shares
from workflow_lib.data.splits import split_held_out, split_rows
from workflow_lib.plan.graph import Plan, Stage
from workflow_lib.pools.spec import PoolSpec


@dataclass(frozen=True)
class PoolStages:
    """One pool on one data set. `votes` has the parts "train", "validation" and "test".

    Attributes
    ----------
    pool : Stage or None
        The train stage; None for votes that were made elsewhere.
    offers : frozenset of "train", "probabilities", "trees", "mixed"
        What a pruner may find besides validation votes.
    """

    data: Stage
    pool: Stage | None
    votes: Stage
    offers: frozenset[str] = frozenset({"train", "probabilities", "trees", "mixed"})

    @property
    def train(self) -> Stage:
        if self.pool is None:
            raise UserError(f"datasets.{self.data.dataset} holds votes, and this needs a pool.")
        return self.pool


@cache
def library_versions() -> dict[str, str]:
    """The libraries whose upgrade can change a pool, or leave its pickle unreadable."""
    return {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}


def add_datasets(plan: Plan) -> None:
    """Add a read stage per data set, and refuse bad data now, before any job."""
    config = plan.config
    for name, source in locate_all(config.datasets, config.data_dir, config.seed).items():
        if source.holds_votes and (others := sorted(set(config.studies) - {"pruning"})):
            raise UserError(
                f"datasets.{name} holds votes, but the study {others[0]} trains its own pools and "
                "needs features. Give the votes a config with `studies: [pruning]`."
            )
        stage = plan.add(
            "read", "data", {"recipe": source.recipe}, dataset=name, context=vars(source)
        )
        shipped = source.path is None or Path(source.path).is_relative_to(FOLDER)
        trusted = shipped and not config.datasets[name].model_fields_set
        if not trusted and not Path(stage.paths()[0]).exists():
            _check(plan, name, source)


def _check(plan: Plan, name: str, source: Source) -> None:
    """Read and split the data set once, and say what the reader dropped or assumed."""
    from workflow_lib.data.loading import load_dataset  # Slow to import, and seldom needed.

    spec = plan.config.datasets[name]
    shares, rng = spec.shares or plan.config.shares, named_rng(plan.config.seed, name, 0, "split")
    try:
        dataset = load_dataset(source)
        if not source.holds_votes:
            split_rows(dataset, shares, rng, spec.sample)
        elif "test" not in source.more_paths:
            split_held_out(dataset.y, dataset.groups, shares, rng, spec.sample)
    except UserError as error:
        raise UserError(f"datasets.{name}: {error}") from None
    if dataset.notes and source.path:
        print(f"{name}: {' '.join(dataset.notes)}", file=sys.stderr)


def data_stages(plan: Plan) -> dict[str, Stage]:
    """Each data set's read stage, in the order of their names."""
    return {str(stage.dataset): stage for stage in plan.stages.values() if stage.rule == "read"}


def split_settings(plan: Plan, dataset: str, shares: Shares) -> dict[str, object]:
    """What `steps.inputs.split_parts` needs. `shares` gives way to the data set's own."""
    spec = plan.config.datasets[dataset]
    chosen = spec.shares or shares
    return {"seed": plan.config.seed, "shares": chosen.model_dump(), "sample": spec.sample}


def dataset_blocks(
    plan: Plan, dataset: str, per_job: int | None = None, most: int | None = None
) -> tuple[str, ...]:
    fixed = "test" in data_stages(plan)[dataset].settings["more_paths"]
    splits = plan.config.datasets[dataset].splits or plan.config.splits
    return plan.blocks(1 if fixed else min(splits, most or splits), per_job)


def add_pool(
    plan: Plan, dataset: str, pool: PoolSpec, shares: Shares, most_splits: int | None = None
) -> PoolStages:
    """Add the train and votes stages of one pool. Studies that ask for the same one share it."""
    data, blocks = data_stages(plan)[dataset], dataset_blocks(plan, dataset, most=most_splits)
    source = Source(**data.settings)
    if source.holds_votes:
        settings, context = split_settings(plan, dataset, shares), {"source": vars(source)}
        votes = plan.add(
            "votes",
            "given",
            settings,
            {"data": data},
            dataset=dataset,
            blocks=blocks,
            context=context,
        )
        return PoolStages(data, None, votes, _offers(source))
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


def _offers(source: Source) -> frozenset[str]:
    offers = {"train"} & source.more_paths.keys()
    if source.path and zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            offers |= {"probabilities"} if "probabilities.npy" in archive.namelist() else set()
    return frozenset(offers)
