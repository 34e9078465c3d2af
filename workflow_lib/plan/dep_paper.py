"""The study `dep_paper`: the DEP paper's tables, figures and claims, from the pruning study."""

from workflow_lib.config.schema import Config
from workflow_lib.core.sources import PACKAGE, file_digest
from workflow_lib.plan import pruning
from workflow_lib.plan.comparison import statistics_settings
from workflow_lib.plan.graph import Plan, Stage, Upstream
from workflow_lib.plan.pools import library_versions
from workflow_lib.pools.spec import PoolSpec

PAPER_SPLITS = 30


def add_stages(plan: Plan) -> list[Stage]:
    """Return the paper's section, after the pruning study's if the config does not list that."""
    config = plan.config
    earlier = [] if "pruning" in config.studies else pruning.add_stages(plan)
    scores = pruning.add_scores(plan, config.pool)
    statistics = plan.add(
        "paper_statistics",
        "tables",
        statistics_settings(plan, scores),
        {"scores": scores},
        depends_on=[file_digest(path) for path in sorted((PACKAGE / "published").glob("*.csv"))],
    )
    combinations = plan.add(
        "combinations",
        "first-stage",
        {"seed": config.seed},
        dataset="gaussian-quantiles",
        blocks=plan.blocks(config.splits),
        depends_on=library_versions(),
    )
    inputs: dict[str, Upstream] = {"statistics": statistics, "combinations": combinations}
    return [*earlier, plan.add("paper_section", "page", _departures(config), inputs)]


def _departures(config: Config) -> dict[str, list[str]]:
    """What this config does otherwise than the paper, or than the methods' defaults."""
    keys = {
        "splits": config.splits != PAPER_SPLITS,
        "shares": len(set(config.shares.model_dump().values())) > 1,
        "pool": config.pool != PoolSpec(),
        "statistics.level": config.statistics.level != 0.1,
    }
    methods, datasets = sorted(config.methods.items()), sorted(config.datasets.items())
    return {
        "changed_keys": [key for key, differs in keys.items() if differs],
        "changed_methods": [
            name for name, own in methods if own.params or own.use not in (None, name)
        ],
        "changed_datasets": [name for name, own in datasets if own.model_fields_set],
    }
