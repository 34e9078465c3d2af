"""The stages of the shrink study."""

from importlib.metadata import PackageNotFoundError, version

from workflow_lib.config.schema import Config
from workflow_lib.core.errors import UserError
from workflow_lib.metrics import METRICS
from workflow_lib.studies.common import stages as common
from workflow_lib.studies.plan import Plan
from workflow_lib.studies.shrink.settings import (
    RivalSettings,
    SectionSettings,
    ShrinkSettings,
    ShrinkStepSettings,
    TrialSettings,
    metrics_for,
)

NAMES = ("shrink",)


class Keys(Config):
    shrink: ShrinkSettings = ShrinkSettings()


def add_stages(plan: Plan, config: Keys) -> None:
    chosen, datasets = config.shrink, common.dataset_names(plan)
    is_regression = {name: common.source_of(plan, name).is_regression for name in datasets}
    for name in config.metrics:
        if name != "error" and METRICS[name].for_regression not in is_regression.values():
            task = "a continuous target" if METRICS[name].for_regression else "classes"
            raise UserError(f"metrics: {name} needs {task}, which no data set here has.")
    versions = {**common.library_versions(), **_own_library(chosen.forest)}
    for dataset in datasets:
        trial = TrialSettings(common.splitting_of(plan, dataset), chosen.forest, chosen.trees)
        steps: dict[str, object] = {
            "shrink": ShrinkStepSettings(trial, chosen.targets, chosen.contested, chosen.refit)
        }
        if chosen.contested:
            leading = metrics_for(config.metrics, is_regression[dataset])[0]
            steps["shrink_rivals"] = RivalSettings(trial, chosen.contested, leading)
        for rule, settings in steps.items():
            plan.add(
                rule,
                chosen.forest,
                settings,
                blocks=plan.blocks(common.splits_of(plan, dataset)),
                depends_on=versions,
                members=chosen.trees,
                dataset=dataset,
            )
    designs = {name: common.design_of(plan, name) for name in datasets}
    level = config.statistics.level
    plan.add("shrink_section", "page", SectionSettings(chosen, config.metrics, level, designs))


def _own_library(family: str) -> dict[str, str]:
    """The version of the optional library that the family comes from, if it has one."""
    if family not in ("lightgbm", "xgboost"):
        return {}
    for package in (family, f"{family}-cpu"):
        try:
            return {family: version(package)}
        except PackageNotFoundError:
            continue
    raise UserError(f"shrink.forest: {family} is not installed. Run `pip install {family}`.")
