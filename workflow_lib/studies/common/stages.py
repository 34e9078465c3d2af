"""The stages that every study starts from, and the report that all end in."""

import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from workflow_lib import __version__
from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import reference_digest
from workflow_lib.core.sources import PACKAGE, file_digest
from workflow_lib.data.dataset import Source
from workflow_lib.data.resampling import Design, Splitting
from workflow_lib.data.sources import locate_all
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.studies.common.settings import ReadSettings, ReportSettings, TrainSettings
from workflow_lib.studies.common.tables import TableFacts, table_facts
from workflow_lib.studies.plan import Plan, Stage


@cache
def library_versions() -> dict[str, str]:
    """The libraries whose upgrade can change a pool, or leave its pickle unreadable."""
    return {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}


def member_code(pool: PoolSpec) -> object:
    """What decides a pool's members besides its settings, for `depends_on`."""
    return [library_versions(), list(map(reference_digest, pool.references))]


def add_datasets(plan: Plan) -> None:
    """Add a read stage per data set, and refuse bad data now, before any job."""
    config = plan.config
    for name, source in locate_all(config.datasets, config.data_dir, config.seed).items():
        if source.holds_votes and (others := sorted(set(config.studies) - {"pruning", "blending"})):
            raise UserError(
                f"datasets.{name} holds votes, but the study {others[0]} trains its own pools and "
                "needs features. Give the votes a config with `studies: [pruning]`."
            )
        if source.is_regression and (
            others := sorted(set(config.studies) - {"shrink", "blending"})
        ):
            raise UserError(
                f"datasets.{name} has a continuous target, but the study {others[0]} needs "
                "classes. Give it a config with `studies: [shrink]` or `[blending]`."
            )
        if source.is_regression and config.label_noise:
            raise UserError(f"label_noise changes classes, and datasets.{name} has none.")
        if source.holds_votes and config.resampling.splits not in (None, source.fixed_splits):
            raise UserError(
                f"datasets.{name} holds votes, whose pool cannot be trained again on other folds. "
                f"List a file for each of {config.resampling.splits} folds, or remove resampling."
            )
        try:
            facts = table_facts(name, source, splitting_of(plan, name))
        except UserError as error:
            raise UserError(f"datasets.{name}: {error}") from None
        stage = plan.add("read", "data", ReadSettings(source, facts.digest), dataset=name)
        stage.fingerprint, stage.depends_on = facts.digest, facts
        plan.place(stage, {})
        is_own = source.path and config.datasets[name].model_fields_set
        if is_own and facts.summary["notes"] and not Path(stage.paths()[0]).exists():
            print(f"{name}: {facts.summary['notes']}", file=sys.stderr)


def dataset_names(plan: Plan) -> list[str]:
    return [stage.dataset for stage in plan.of_rule("read")]


def source_of(plan: Plan, dataset: str) -> Source:
    return plan.of_rule("read", dataset)[0].settings.source


def facts_of(plan: Plan, dataset: str) -> TableFacts:
    facts = plan.of_rule("read", dataset)[0].depends_on
    assert isinstance(facts, TableFacts)
    return facts


def splitting_of(plan: Plan, dataset: str, label_noise: float | None = None) -> Splitting:
    config, own = plan.config, plan.config.datasets[dataset]
    return Splitting(
        config.seed,
        own.shares or config.shares,
        own.sample,
        config.resampling.folds if config.resampling.splits else None,
        float(config.label_noise if label_noise is None else label_noise),
    )


def splits_of(plan: Plan, dataset: str) -> int:
    return source_of(plan, dataset).fixed_splits or plan.config.splits_of(dataset)


def design_of(plan: Plan, dataset: str) -> Design:
    """A list of stored folds counts as one k-fold run, unless `resampling` says otherwise."""
    resampling, shares = plan.config.resampling, splitting_of(plan, dataset).shares
    if resampling.splits:
        return Design(1 / (resampling.folds - 1), resampling.folds, resampling.repeats)
    if (folds := len(source_of(plan, dataset).folds)) > 1:
        return Design(1 / (folds - 1), folds)
    return Design(shares.test / (shares.train + shares.validation))


def add_pool(
    plan: Plan, dataset: str, name: str, pool: PoolSpec, splits: int, noise: float | None = None
) -> None:
    """Add the train and votes stages of the pool `name`. Equal pools share their files."""
    splitting, blocks = splitting_of(plan, dataset, noise), plan.blocks(splits)
    if source_of(plan, dataset).holds_votes:
        members = facts_of(plan, dataset).summary["features"]
        plan.add(
            "votes", "given", splitting, blocks=blocks, members=members, dataset=dataset, pool=name
        )
        return
    for rule, settings in (("train", TrainSettings(splitting, pool)), ("votes", None)):
        plan.add(
            rule,
            pool.kind,
            settings,
            blocks=blocks,
            depends_on=member_code(pool),
            members=pool.size,
            dataset=dataset,
            pool=name,
        )


def add_report(plan: Plan, inputs: dict[str, list[str]]) -> Stage:
    """The last stage. Call it once the others have their fingerprints."""
    shown = plan.config.model_dump(mode="json", exclude_none=True, exclude={"splits_per_job"})
    datasets = [facts_of(plan, name).summary for name in dataset_names(plan)]
    templates = sorted((PACKAGE / "report" / "templates").iterdir())
    stage = plan.add(
        "report",
        "page",
        ReportSettings(shown, datasets),
        depends_on=[__version__, list(map(file_digest, templates))],
    )
    plan.place(stage, inputs)
    return stage
