"""From a user's keys to the stages of every chosen study.

Each folder here that has a `study.py` is a study. That module gives `NAMES`, the values of the
key `studies` that it answers to; `Keys`, a `Config` with its own keys; and
`add_stages(plan, config)`.
"""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from workflow_lib.config.loading import with_defaults
from workflow_lib.config.schema import Config
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.settings import explain
from workflow_lib.studies.common.stages import add_datasets
from workflow_lib.studies.plan import Plan


@cache
def _studies() -> list[ModuleType]:
    folders = sorted(path.parent.name for path in Path(__file__).parent.glob("*/study.py"))
    folders.sort(key=lambda folder: folder != "pruning")  # Others may build on its stages.
    return [import_module(f"{__package__}.{folder}.study") for folder in folders]


@cache
def config_class() -> type[Config]:
    """The config with every study's keys."""
    return type("Config", tuple(dict.fromkeys(study.Keys for study in _studies())), {})


def load_config(given: Mapping[str, Any]) -> Any:
    """Validate what the user gave. A top-level key replaces the preset's or default's whole."""
    try:
        config = config_class().model_validate(with_defaults(given))
    except ValidationError as error:
        raise UserError(explain(error)) from None
    known = [name for study in _studies() for name in study.NAMES]
    for name in set(config.studies).difference(known):
        raise UserError(f"studies: {unknown_name('study', name, known)}")
    return config


def add_stages(plan: Plan) -> None:
    """The stages, still without fingerprints: those need the rules."""
    add_datasets(plan)
    for study in _studies():
        if set(study.NAMES) & set(plan.config.studies):
            study.add_stages(plan, plan.config)


def plan_study(given: Mapping[str, Any]) -> Plan:
    plan = Plan(load_config(given))
    add_stages(plan)
    return plan
