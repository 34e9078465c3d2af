"""ensprune: make ensembles smaller, and measure what that costs."""

import sys
from importlib import import_module
from typing import Any

from workflow_lib.old_paths import OldPaths

__version__ = "3.0.0"

sys.meta_path.append(OldPaths())

# Loaded on first use, so that `ensprune --help` and Snakemake start without scikit-learn.
_HOMES = {
    "AdequateSizeClassifier": "estimators.sizing",
    "EarlyStoppingClassifier": "estimators.early_stopping",
    "Problem": "core.problem",
    "PrunedEnsembleClassifier": "estimators.pruned",
    "Pruner": "pruners.base",
    "Selection": "core.selection",
    "adequate_size": "estimators.sizing",
    "blend": "blending.api",
    "check_pruner": "pruners.checks",
    "difficult_instances": "estimators.difficulty",
    "export": "model_files.export",
    "load_study": "report.study",
    "prune": "estimators.pruning",
    "shrink": "shrinking.api",
    "shrink_curve": "judging.curve",
    "shrink_verdict": "judging.verdict",
}

__all__ = sorted(_HOMES)  # noqa: PLE0605


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
