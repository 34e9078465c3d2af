"""Modules that have moved, and that stored pickles still name."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "workflow_lib.estimators.kept": "workflow_lib.estimators.pruned_ensemble",
    "workflow_lib.sequential.tree_walk": "workflow_lib.trees.early_walk",
    "workflow_lib.shrinking.verdict": "workflow_lib.judging.verdict",
}


class OldPaths:
    """An import hook that answers an old path with the module at its new one."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
