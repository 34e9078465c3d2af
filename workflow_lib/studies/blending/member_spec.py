"""A member of the blending study, and what the step that trains it is told.

This is apart from the study's other settings, so that changing those trains nothing again.
"""

from dataclasses import dataclass

from workflow_lib.data.resampling import Splitting
from workflow_lib.pools.spec import MemberSpec


class BlendMember(MemberSpec):
    """A classifier or regressor.

    With `standardise`, it gets a column per category, and columns and targets of unit variance.
    """

    standardise: bool = False


@dataclass(frozen=True)
class FitMemberSettings:
    name: str
    member: BlendMember
    splitting: Splitting
    folds: int
