"""The `parallel:` of a config."""

from workflow_lib.core.settings import Settings


class ParallelSettings(Settings):
    """Settings of the studies of parallel ensembles."""
