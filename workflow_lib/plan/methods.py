"""Checking a config's methods, and finding the code that each depends on."""

from dataclasses import dataclass
from typing import Any

from workflow_lib.config.schema import RETRAINED, Config, MethodSpec
from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import is_reference, reference_digest
from workflow_lib.pruners.base import needed_inputs, wanted_inputs
from workflow_lib.pruners.building import build_pruner
from workflow_lib.pruners.registry import method_reference


@dataclass(frozen=True)
class PlannedMethod:
    """The prune step's settings, the inputs it asks for, and digests of its code."""

    settings: dict[str, Any]
    needs: frozenset[str]
    wanted: frozenset[str]
    digests: list[str]


def planned_methods(config: Config) -> dict[str, PlannedMethod]:
    """The pruners by name, in the order of their names."""
    planned = {}
    for name, spec in sorted(config.methods.items()):
        try:
            if name != RETRAINED:
                planned[name] = _planned(name, spec)
            elif spec.use or spec.params:
                raise UserError("this name is the reference forest's, and takes no settings.")
        except UserError as error:
            raise UserError(f"methods.{name}: {error}") from None
    if not planned:
        raise UserError(f"methods: add a pruner, which gives {RETRAINED} its size.")
    return planned


def _planned(name: str, spec: MethodSpec) -> PlannedMethod:
    reference = method_reference(spec.use or name)
    pruner = build_pruner(reference, spec.params)
    references = [reference, *sorted(filter(is_reference, spec.params.values()))]
    settings = {"method": name, "use": reference, "params": spec.params}
    digests = [reference_digest(each) for each in references]
    return PlannedMethod(settings, needed_inputs(pruner), wanted_inputs(pruner), digests)
