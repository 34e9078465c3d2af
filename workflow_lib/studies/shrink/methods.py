"""Which methods and rivals a config asks for, at which targets, and for which metrics."""

import inspect
from collections.abc import Sequence

from workflow_lib.core.errors import UserError, about, unknown_name
from workflow_lib.core.plugins import is_reference, load_reference
from workflow_lib.core.words import listed
from workflow_lib.metrics import metric_named
from workflow_lib.studies.shrink.keys import CompressorSpec, ShrinkSettings
from workflow_lib.studies.shrink.settings import CompressorSettings
from workflow_lib.studies.shrink.targets import FULL, BuiltIn, Rival, Target

BUILT_IN_MODULE = "workflow_lib.studies.shrink.compressors"
ARGUMENTS = ("model", "X", "y", "max_bytes", "rng")


def planned_methods(chosen: ShrinkSettings, seed: int) -> list[CompressorSettings]:
    """The settings of each method's jobs. A function that cannot be called so is refused now."""
    if chosen.methods is None:
        return [
            _planned(chosen, str(name), CompressorSpec(), targets, seed)
            for name, targets in _usual_methods(chosen).items()
            if targets
        ]
    planned = []
    for name, spec in chosen.methods.items():
        with about(f"shrink.methods.{name}"):
            if name not in (FULL, *Rival):
                planned.append(_planned(chosen, name, spec, chosen.targets, seed))
            elif spec.model_fields_set:
                raise UserError("the study itself makes the model of this name. Choose another.")
    if not planned:
        raise UserError(
            f"shrink.methods: add a method beside the rivals, such as {BuiltIn.SHRINK}."
        )
    return planned


def rivals_at(chosen: ShrinkSettings, target: Target) -> list[Rival]:
    """The main rival comes first. A forest that is retrained with k trees is its first k."""
    if chosen.members:
        return [Rival.RETRAINED]
    if chosen.is_boosted or chosen.changes_family:
        return [Rival.RETRAINED, Rival.FIRST]
    return [Rival.FIRST] if target.size else list(Rival)


def contested(chosen: ShrinkSettings) -> list[Target]:
    """The targets at which rivals are trained."""
    return [target for target in chosen.targets if Rival.RETRAINED in rivals_at(chosen, target)]


def metrics_for(entries: Sequence[str], regression: bool) -> list[str]:
    """Those of the config's metrics that suit the task, and always the error or RMSE."""
    wanted = dict.fromkeys([*entries, "rmse" if regression else "error"])
    return [entry for entry in wanted if metric_named(entry).for_regression == regression]


def unused_pruners_text(names: Sequence[str]) -> str:
    return (
        f"The shrink study does not call the pruners under methods: {listed(names, most=6)}. List "
        "a compressor under shrink.methods, or add pruning to studies."
    )


def _usual_methods(chosen: ShrinkSettings) -> dict[BuiltIn, list[Target]]:
    against_first = [target for target in chosen.targets if target not in contested(chosen)]
    return {
        BuiltIn.SHRINK: chosen.targets,
        BuiltIn.UNLABELLED: contested(chosen),
        BuiltIn.OWN_SPLITS: against_first if chosen.refit else [],
    }


def _planned(
    chosen: ShrinkSettings, name: str, spec: CompressorSpec, targets: list[Target], seed: int
) -> CompressorSettings:
    reference = _reference(spec.use or name)
    function = load_reference(reference)
    if not callable(function):
        raise UserError(f"{reference} is no function.")
    signature = inspect.signature(function)
    if taken := sorted(spec.params.keys() & {"size", "format"}):
        raise UserError(f"params: the study sets {listed(taken)}, from shrink.sizes and .format.")
    study_wide = {"format": chosen.format, "into": chosen.into, "refit": chosen.refit}
    params = {key: value for key, value in study_wide.items() if key in signature.parameters}
    params |= spec.params
    takes_size = "size" in signature.parameters
    try:
        signature.bind(*ARGUMENTS, **params, **({"size": None} if takes_size else {}))
    except TypeError as error:
        call = ", ".join([*ARGUMENTS, *(f"{key}=..." for key in params)])
        raise UserError(f"{reference} is called with ({call}), but: {error}.") from None
    return CompressorSettings(name, reference, params, takes_size, targets, chosen.format, seed)


def _reference(use: str) -> str:
    if is_reference(use):
        return use
    if use not in list(BuiltIn):
        raise UserError(
            f"{unknown_name('method', use, map(str, BuiltIn))} For your own, write "
            "{use: 'mine.py:compress'}."
        )
    return f"{BUILT_IN_MODULE}:{use}"
