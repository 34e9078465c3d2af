"""ensprune: make ensembles smaller, and measure what that costs.

These are the public names of `workflow_lib`, which is the library.
"""

from workflow_lib import __all__, __dir__, __getattr__, __version__  # noqa: F401
