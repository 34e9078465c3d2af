"""Laying a user's config over a preset and the defaults, key by top-level key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from workflow_lib.config.reading import read_config
from workflow_lib.config.schema import Config
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.settings import explain
from workflow_lib.core.sources import PACKAGE

PRESETS = Path(__file__).parent / "presets"

# For a checkout whose own `config.yaml` was rewritten, and leaves keys out.
LEFT_OUT = {
    "name": "default",
    "seed": 0,
    "splits": 10,
    "splits_per_job": 10,
    "shares": {},
    "data_dir": None,
    "studies": ["pruning"],
    "pool": {},
    "methods": ["all", "dep"],
}


def workflow_folder() -> Path:
    """Where the Snakefile is: inside the package when installed, beside it in a checkout."""
    installed = PACKAGE / "workflow"
    return installed if (installed / "Snakefile").is_file() else PACKAGE.parent


def load_config(given: Mapping[str, Any]) -> Config:
    """Validate what the user gave. A top-level key replaces the preset's or default's whole."""
    merged = LEFT_OUT | read_config(workflow_folder() / "config.yaml")
    preset = given.get("preset", merged.get("preset"))
    if preset is not None:
        presets = {path.stem: path for path in PRESETS.glob("*.yaml")}
        if str(preset) not in presets:
            raise UserError(f"preset: {unknown_name('preset', preset, presets)}")
        merged |= read_config(presets[preset])
    try:
        return Config.model_validate({**merged, **given})
    except ValidationError as error:
        raise UserError(explain(error)) from None
