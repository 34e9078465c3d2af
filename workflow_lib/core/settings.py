"""The base of every typed setting, and plain words for what pydantic refuses."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from workflow_lib.core.errors import unknown_name

Positive = Annotated[int, Field(ge=1)]

OneOrMany = BeforeValidator(lambda given: given if isinstance(given, list | dict) else [given])
"""Lets a single value stand for a list of one."""


def at_most(limit: int, things: str) -> AfterValidator:
    def check(count: int) -> int:
        if count > limit:
            raise ValueError(f"{count:,} {things} are over the limit of {limit:,}.")
        return count

    return AfterValidator(check)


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
