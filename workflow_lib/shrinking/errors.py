"""The refusals that callers tell apart."""

from workflow_lib.core.errors import UserError


class NothingFits(UserError):
    """Even the smallest model takes more bytes than were allowed."""


class CannotHold(UserError):
    """The format has no form for the model that would come out."""
