"""Which members a data set gets, and the stages that train them."""

from functools import cache
from pathlib import Path

import yaml

from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import load_reference, reference_digest
from workflow_lib.studies.blending.member_spec import BlendMember, FitMemberSettings
from workflow_lib.studies.common import stages as common
from workflow_lib.studies.plan import Plan

TREES_PER_MEMBER = 100
"""What a member is taken to weigh, for its memory and run time on a cluster."""


@cache
def default_members(regression: bool) -> dict[str, BlendMember]:
    text = Path(__file__).with_name("default_members.yaml").read_text(encoding="utf-8")
    listed = yaml.safe_load(text)["regression" if regression else "classification"]
    return {name: BlendMember(**member) for name, member in listed.items()}


def members_for(members: dict[str, BlendMember], regression: bool) -> dict[str, BlendMember]:
    """The regressors or the classifiers among a config's members."""
    return {name: own for name, own in members.items() if _is_regressor(name, own) == regression}


def _is_regressor(name: str, member: BlendMember) -> bool:
    from sklearn.base import is_classifier, is_regressor  # Slow to import.

    try:
        *_, model = (load_reference(part.use)(**part.params) for part in (*member.steps, member))
        if is_regressor(model) or is_classifier(model):
            return bool(is_regressor(model))
        raise UserError(f"{member.use} is neither a classifier nor a regressor.")
    except (UserError, TypeError, AttributeError) as error:
        raise UserError(f"blending.members.{name}: {error}") from None


def add_members(plan: Plan, dataset: str, members: dict[str, BlendMember], folds: int) -> None:
    splitting = common.splitting_of(plan, dataset)
    for name, member in sorted(members.items()):
        references = [part.use for part in (*member.steps, member)]
        # The versions stand for scikit-learn's code, which takes a second to digest.
        others = [reference for reference in references if not reference.startswith("sklearn.")]
        plan.add(
            "fit_member",
            name,
            FitMemberSettings(name, member, splitting, folds),
            blocks=plan.blocks(common.splits_of(plan, dataset)),
            depends_on=[common.library_versions(), list(map(reference_digest, others))],
            members=TREES_PER_MEMBER,
            dataset=dataset,
            member=name,
        )
