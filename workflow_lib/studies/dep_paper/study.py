"""The study `dep_paper`: the DEP paper's tables, figures and claims, from the pruning study."""

from workflow_lib.core.sources import PACKAGE, file_digest
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.studies.common.stages import library_versions
from workflow_lib.studies.dep_paper.settings import Departures, DrawSettings
from workflow_lib.studies.plan import Plan
from workflow_lib.studies.pruning.keys import Keys, MethodSpec
from workflow_lib.studies.pruning.methods import averages_by_default
from workflow_lib.studies.pruning.study import MAIN_POOL

NAMES = ("dep_paper",)
PAPER_SPLITS = 30
PAPER_PARAMS = {"md": {"divisor": "chosen"}}


def add_stages(plan: Plan, config: Keys) -> None:
    published = [file_digest(path) for path in sorted((PACKAGE / "published").glob("*.csv"))]
    main = plan.of_rule("statistics")[0].settings
    plan.add("paper_statistics", "tables", main, depends_on=published, pool=MAIN_POOL)
    plan.add(
        "combinations",
        "first-stage",
        DrawSettings(config.seed),
        blocks=plan.blocks(config.splits),
        depends_on=library_versions(),
        members=PoolSpec().size,
        dataset="gaussian-quantiles",
    )
    plan.add("paper_section", "page", _departures(config), pool=MAIN_POOL)


def _departures(config: Keys) -> Departures:
    keys = {
        "splits": config.splits != PAPER_SPLITS,
        "shares": len(set(config.shares.model_dump().values())) > 1,
        "pool": config.pool != PoolSpec(),
        "statistics.level": config.statistics.level != 0.1,
        "resampling": config.resampling.splits,
        "label_noise": config.label_noise,
        "size": config.size,
        "voting": config.voting or averages_by_default(config),
    }
    methods, datasets = sorted(config.methods.items()), sorted(config.datasets.items())
    return Departures(
        [key for key, differs in keys.items() if differs],
        [name for name, own in methods if not _is_the_papers(name, own)],
        [name for name, own in datasets if own.model_fields_set],
        {name: own.display_name for name, own in methods if own.display_name},
    )


def _is_the_papers(name: str, method: MethodSpec) -> bool:
    has_its_params = method.params == PAPER_PARAMS.get(name, {})
    return has_its_params and not method.sweep and method.use in (None, name)
