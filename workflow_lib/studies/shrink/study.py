"""The stages of the shrink study."""

from workflow_lib.config.schema import Config
from workflow_lib.studies.common import stages as common
from workflow_lib.studies.plan import Plan
from workflow_lib.studies.shrink.settings import SectionSettings, ShrinkSettings, StepSettings

NAMES = ("shrink",)


class Keys(Config):
    shrink: ShrinkSettings = ShrinkSettings()


def add_stages(plan: Plan, config: Keys) -> None:
    chosen = config.shrink.model_copy(update={"sizes": sorted(set(config.shrink.sizes))})
    for dataset in common.dataset_names(plan):
        plan.add(
            "shrink",
            chosen.forest,
            StepSettings(common.splitting_of(plan, dataset), chosen),
            blocks=plan.blocks(common.splits_of(plan, dataset)),
            depends_on=common.library_versions(),
            members=chosen.trees,
            dataset=dataset,
        )
    plan.add("shrink_section", "page", SectionSettings(chosen, config.statistics.level))
