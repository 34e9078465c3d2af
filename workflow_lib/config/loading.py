"""Laying a user's config over a preset and the defaults, key by top-level key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workflow_lib.config.reading import read_config
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.sources import PACKAGE

PRESETS = Path(__file__).parent / "presets"


def workflow_folder() -> Path:
    """Where the Snakefile is: inside the package when installed, beside it in a checkout."""
    installed = PACKAGE / "workflow"
    return installed if (installed / "Snakefile").is_file() else PACKAGE.parent


def with_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """The user's keys over those of their preset, and of the workflow's own `config.yaml`."""
    merged = read_config(workflow_folder() / "config.yaml")
    preset = given.get("preset", merged.get("preset"))
    if preset is not None:
        presets = {path.stem: path for path in PRESETS.glob("*.yaml")}
        if str(preset) not in presets:
            raise UserError(f"preset: {unknown_name('preset', preset, presets)}")
        merged |= read_config(presets[preset])
    return {**merged, **given}
