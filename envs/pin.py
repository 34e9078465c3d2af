"""Write the pinned requirements from the running environment: `make pins`.

Only what pyproject.toml leads to is pinned, so a package installed by hand does not slip in.
"""

import tomllib
from importlib.metadata import distribution, version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ENVS = Path(__file__).parent


def closure(requirements: list[str]) -> set[str]:
    """The names of these packages, and of all that they need here."""
    seen = set()
    waiting = [Requirement(text) for text in requirements]
    while waiting:
        package = waiting.pop()
        for extra in {"", *package.extras}:
            if (key := (canonicalize_name(package.name), extra)) not in seen:
                seen.add(key)
                needs = map(Requirement, distribution(package.name).requires or [])
                waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    return {name for name, _ in seen}


def write(file: str, purpose: str, names: set[str]) -> None:
    pins = "".join(f"{name}=={version(name)}\n" for name in sorted(names))
    (ENVS / file).write_text(f"# {purpose} Written by `make pins`.\n{pins}", encoding="utf-8")


def main() -> None:
    settings = tomllib.loads((ENVS.parent / "pyproject.toml").read_text(encoding="utf-8"))
    project = settings["project"]
    # Hatchling needs `editables` to install a checkout.
    running = closure(
        [*project["dependencies"], *settings["build-system"]["requires"], "editables"]
    )
    extras = project["optional-dependencies"]
    # The tests take XGBoost's build without GPU libraries, which is far smaller.
    tested = [text for extra in extras.keys() - {"slurm", "xgboost"} for text in extras[extra]]
    developing = closure([*tested, *settings["dependency-groups"]["dev"]])
    write("requirements.txt", "What `make run` installs.", running)
    write("dev.txt", "What `make test` adds.", developing - running)


if __name__ == "__main__":
    main()
