"""The base of every typed setting, and plain words for what pydantic refuses."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from workflow_lib.core.errors import unknown_name


class Settings(BaseModel):
    """A frozen group of settings that refuses unknown keys, naming the nearest valid one."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:  # `sonar:` with nothing after it
            return {}
        if isinstance(given, dict):
            valid = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in valid:
                    raise ValueError(unknown_name("key", key, valid))
        return given


def explain(error: ValidationError) -> str:
    """The first fault, as "key.subkey: what is wrong"."""
    fault = error.errors()[0]
    if fault["type"] == "value_error":
        message = fault["msg"].removeprefix("Value error, ")
    elif fault["type"] == "missing":
        message = "this key is required."
    elif fault["type"] in ("model_type", "dict_type"):
        message = f"expected keys and values, as in {{key: value}}, but got {fault['input']!r}."
    else:
        message = f"{fault['msg'][0].lower()}{fault['msg'][1:]}, but got {fault['input']!r}."
    place = ".".join(str(part) for part in fault["loc"])
    return f"{place}: {message}" if place else message
