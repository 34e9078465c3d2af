"""The `shrink:` of a config."""

from workflow_lib.core.settings import Settings


class ShrinkSettings(Settings):
    """Settings of the shrink study."""
