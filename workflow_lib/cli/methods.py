"""`ensprune methods`: what each built-in method is, where it comes from, and what it takes."""

import argparse
import inspect
import json
import textwrap
from dataclasses import dataclass

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.plugins import load_reference
from workflow_lib.pruners.registry import BUILT_IN, method_reference


@dataclass(frozen=True)
class Description:
    name: str
    documentation: str
    source: str
    parameters: list[str]
    needs: str

    @property
    def summary(self) -> str:
        return self.documentation.splitlines()[0]


def describe(name: str) -> Description:
    """Read a method's description from its class, so that it cannot go stale."""
    method = load_reference(method_reference(name))
    defaults = inspect.signature(method).parameters.items()
    return Description(
        name,
        inspect.getdoc(method) or "",
        method.source,
        [f"{key}: {json.dumps(parameter.default)}" for key, parameter in defaults],
        ", ".join([*method.needs, *(f"{part} if available" for part in method.uses)]),
    )


def as_text(method: Description, whole: bool) -> str:
    facts = {
        "source": method.source,
        "parameters": ", ".join(method.parameters) or "none",
        "needs": ", ".join(filter(None, ["validation votes", method.needs])),
    }
    lines = [method.documentation + "\n" if whole else method.summary]
    lines += [f"{label:<11} {fact}" for label, fact in facts.items()]
    return f"{method.name}\n" + textwrap.indent("\n".join(lines), "    ")


def as_markdown(methods: list[Description]) -> str:
    """The table in docs/methods.md."""
    rows = [["Method", "What it does", "Source", "Parameters and defaults", "Also needs"]]
    rows.append(["---"] * len(rows[0]))
    for method in methods:
        parameters = ", ".join(f"`{parameter}`" for parameter in method.parameters)
        rows.append([f"`{method.name}`", method.summary, method.source, parameters, method.needs])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("ensprune methods", description="List the pruning methods.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="describe only these, in full")
    parser.add_argument("--markdown", action="store_true", help="print a table")
    options = parser.parse_args(arguments)
    for name in options.names:
        if name not in BUILT_IN:
            raise UserError(unknown_name("method", name, BUILT_IN))
    methods = [describe(name) for name in options.names or BUILT_IN]
    if options.markdown:
        print(as_markdown(methods))
    else:
        print("\n\n".join(as_text(method, whole=bool(options.names)) for method in methods))
    return 0
