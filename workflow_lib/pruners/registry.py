"""The built-in methods by name. Modules load only when their method is used."""

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.plugins import is_reference

BUILT_IN = {
    "all": "baselines:All",
    "dep": "dep:DEP",
    "dep_rho": "dep:DEPRho",
    "dep_random": "dep:DEPRandom",
    "dep_margin": "dep:DEPMargin",
    "dep_div": "dep:DEPDiversity",
}


def method_reference(name: str) -> str:
    """The "module:Class" behind a built-in name. A user's own reference passes through."""
    if name in BUILT_IN:
        return f"workflow_lib.pruners.{BUILT_IN[name]}"
    if is_reference(name):
        return name
    hint = " Name your own as 'file.py:Class'." if "." in name else ""
    raise UserError(unknown_name("method", name, BUILT_IN) + hint)
