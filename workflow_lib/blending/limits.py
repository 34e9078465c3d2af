"""The sizes past which a pool is refused."""

from workflow_lib.core.errors import UserError
from workflow_lib.data.limits import MAX_CLASSES, MAX_ROWS

MAX_MEMBERS = 2_000
MAX_VALUES = 400_000_000
"""Members times rows times classes: 3.2 GB for one copy."""


def check_limits(members: int, rows: int, classes: int) -> None:
    for count, limit, things in (
        (members, MAX_MEMBERS, "members"),
        (rows, MAX_ROWS, "rows"),
        (classes, MAX_CLASSES, "classes"),
        (members * rows * classes, MAX_VALUES, "values (members × rows × classes)"),
    ):
        if count > limit:
            raise UserError(
                f"{count:,} {things} are over blending's limit of {limit:,}. Use fewer."
            )
