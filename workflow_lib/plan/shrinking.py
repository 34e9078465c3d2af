"""The stages of the shrink study."""

from workflow_lib.plan.graph import Plan, Stage
from workflow_lib.plan.pools import data_stages, dataset_blocks, library_versions, split_settings


def add_stages(plan: Plan) -> list[Stage]:
    """Add a shrink stage per data set, and return the section that sums them up."""
    chosen = plan.config.shrink
    settings = {**chosen.model_dump(), "sizes": sorted(set(chosen.sizes))}
    scores = [
        plan.add(
            "shrink",
            chosen.forest,
            {**split_settings(plan, name, plan.config.shares), **settings},
            {"data": data},
            dataset=name,
            blocks=dataset_blocks(plan, name),
            depends_on=library_versions(),
        )
        for name, data in data_stages(plan).items()
    ]
    level = plan.config.statistics.level
    return [plan.add("shrink_section", "page", {**settings, "level": level}, {"scores": scores})]
