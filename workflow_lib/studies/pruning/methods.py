"""Checking a config's methods, listing their variants, and finding the code behind each."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from workflow_lib.config.limits import MOST_VARIANTS
from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import is_reference, reference_digest
from workflow_lib.metrics import metric_named
from workflow_lib.pruners.base import needed_inputs, wanted_inputs
from workflow_lib.pruners.building import build_pruner
from workflow_lib.pruners.given import takes_parameter
from workflow_lib.pruners.registry import method_reference
from workflow_lib.studies.pruning.keys import Keys, MethodSpec
from workflow_lib.studies.pruning.settings import RETRAINED, PruneSettings


@dataclass(frozen=True)
class Variant:
    """The prune step's settings, the inputs that it asks for, and digests of its code.

    A method without a sweep is its own one variant, and `swept` is empty.
    """

    settings: PruneSettings
    swept: dict[str, Any]
    needs: frozenset[str]
    wanted: frozenset[str]
    digests: list[str]


def planned_variants(config: Keys, methods: dict[str, MethodSpec]) -> list[Variant]:
    """Every variant of these pruners, in the order of the methods' names."""
    variants: list[Variant] = []
    for name, spec in sorted(methods.items()):
        try:
            if name != RETRAINED:
                variants += (_variant(config, name, spec, swept) for swept in _grid(spec))
            elif spec.model_fields_set - {"display_name"}:
                raise UserError("this name is the reference forest's, and takes no settings.")
        except UserError as error:
            raise UserError(f"methods.{name}: {error}") from None
    if not variants:
        raise UserError(f"methods: add a pruner, which gives {RETRAINED} its size.")
    names = [variant.settings.method for variant in variants]
    if repeated := sorted(name for name in set(names) if names.count(name) > 1):
        raise UserError(f"methods: {repeated[0]} is there twice. Remove one.")
    return variants


def averages_by_default(config: Keys) -> bool:
    """Whether the study ranks by probabilities, which shares of a few votes would spoil."""
    return config.voting is None and metric_named(config.metrics[0]).needs_probabilities


def parameters_text(params: dict[str, Any]) -> str:
    """As in "rho=0.3, size=5"."""
    shown = {
        key: own if isinstance(own, str) else json.dumps(own, sort_keys=True, default=str)
        for key, own in sorted(params.items())
    }
    return ", ".join(f"{key}={value}" for key, value in shown.items())


def _grid(spec: MethodSpec) -> Iterator[dict[str, Any]]:
    if (count := prod(map(len, spec.sweep.values()))) > MOST_VARIANTS:
        raise UserError(f"its sweep makes {count:,} variants. The limit is {MOST_VARIANTS:,}.")
    for name in sorted(spec.sweep.keys() & spec.params.keys()):
        raise UserError(f"{name} is under both params and sweep. Remove one.")
    names = sorted(spec.sweep)
    values = product(*(spec.sweep[name] for name in names))
    return (dict(zip(names, own, strict=True)) for own in values)


def _variant(config: Keys, name: str, spec: MethodSpec, swept: dict[str, Any]) -> Variant:
    reference = method_reference(spec.use or name)
    study_wide = {"size": config.size, "voting": config.voting}
    params = {
        key: value for key, value in study_wide.items() if value and takes_parameter(reference, key)
    }
    params |= spec.params | swept
    pruner = build_pruner(reference, params)
    voting = None if "voting" in params else config.voting
    averaging = frozenset({"probabilities"} if voting == "average" else ())
    wanted = wanted_inputs(pruner) | averaging
    settings = PruneSettings(
        f"{name}[{parameters_text(swept)}]" if swept else name,
        name,
        reference,
        params,
        config.seed,
        config.metrics[0] if "metric" in wanted else None,
        voting,
        prefers_average="voting" not in params and averages_by_default(config),
    )
    nested = sorted(str(value) for value in params.values() if is_reference(value))
    digests = list(map(reference_digest, [reference, *nested]))
    return Variant(settings, swept, needed_inputs(pruner) - {"metric"} | averaging, wanted, digests)
