"""Laying a user's config over a preset and the defaults, key by top-level key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from workflow_lib.config.schema import Config
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.settings import explain
from workflow_lib.core.sources import PACKAGE

PRESETS = Path(__file__).parent / "presets"


def workflow_folder() -> Path:
    """Where the Snakefile is: inside the package when installed, beside it in a checkout."""
    installed = PACKAGE / "workflow"
    return installed if (installed / "Snakefile").is_file() else PACKAGE.parent


def load_config(given: Mapping[str, Any]) -> Config:
    """Validate what the user gave. A top-level key replaces the preset's or default's whole."""
    merged = _read(workflow_folder() / "config.yaml")
    preset = given.get("preset", merged.get("preset"))
    if preset is not None:
        presets = {path.stem: path for path in PRESETS.glob("*.yaml")}
        if str(preset) not in presets:
            raise UserError(f"preset: {unknown_name('preset', preset, presets)}")
        merged |= _read(presets[preset])
    try:
        return Config.model_validate({**merged, **given})
    except ValidationError as error:
        raise UserError(explain(error)) from None


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes()))
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
