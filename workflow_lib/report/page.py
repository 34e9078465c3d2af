"""Writing `reports/<name>/`."""

import base64
import platform
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader

from workflow_lib import __version__
from workflow_lib.report.folder import replace_report
from workflow_lib.report.section import Section
from workflow_lib.report.spreadsheet import csv_bytes

KEYS = ["dataset", "split", "method"]
REQUIRED = [*KEYS, "test_error", "validation_error", "size"]
LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas", "matplotlib", "snakemake")

OUTSIDE_PATH = re.compile(r"[/~]|[A-Za-z]:[/\\]|\\\\|file:/|\.\.[/\\]")
URL_SECRETS = re.compile(r"^(\w+://)(?:[^/]*@)?([^?#]*).*")

Record = dict[str, Any]


def publish(
    folder: Path,
    config: Record,
    sections: list[Record],
    datasets: list[Record],
    copies: Mapping[str, Path] | None = None,
) -> None:
    """Write the page, `scores.csv`, `timings.csv` and the sections' files.

    `sections` are `Section` records, and `datasets` the rows of the table of data sets.
    `copies` are files to copy into the folder, by their paths there.
    """
    sections = [*sections, _data_section(datasets)]
    score_files = _score_files(sections)
    files = {name: content for section in sections for name, content in section["files"].items()}
    environment = Environment(
        loader=PackageLoader("workflow_lib.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("index.html").render(
        name=config["name"],
        sections=sections,
        score_files=list(score_files),
        config=yaml.safe_dump(_shareable(config), allow_unicode=True, default_flow_style=None),
        versions={
            "ensprune": __version__,
            "Python": platform.python_version(),
            **{library: version(library) for library in LIBRARIES},
        },
        image=lambda path: base64.b64encode(files[f"{path}.png"]).decode(),
    )
    replace_report(folder, {**(copies or {}), **files, **score_files, "index.html": page.encode()})


def _data_section(datasets: list[Record]) -> Record:
    section = Section("Data")
    table = pd.DataFrame(datasets, dtype=object)
    filled = [column for column in table if any(row.get(column, "") != "" for row in datasets)]
    if filled:
        section.table("datasets", table[filled], "The data sets, as they were read.")
    return section.record()


def _score_files(sections: list[Record]) -> dict[str, bytes]:
    """`scores.csv` and `timings.csv`. A section that repeats another's keys gets its own pair."""
    groups: dict[str, dict[tuple[Any, ...], Record]] = {"": {}}
    for number, section in enumerate(sections, 1):
        rows = {tuple(row[key] for key in KEYS): row for row in section["scores"]}
        if len(rows) < len(section["scores"]):
            raise ValueError(f"{section['title']} has two scores of one data set, split and method")
        clashes = not rows.keys().isdisjoint(groups[""])
        groups.setdefault(f"-{section['folder'] or number}" if clashes else "", {}).update(rows)
    files = {}
    for suffix, keyed in groups.items():
        ordered = [keyed[key] for key in sorted(keyed)]
        others = sorted({column for row in ordered for column in row} - {*REQUIRED, "seconds"})
        for stem, columns in (("scores", REQUIRED + others), ("timings", [*KEYS, "seconds"])):
            cells = ([row.get(column) for column in columns] for row in ordered)
            files[f"{stem}{suffix}.csv"] = csv_bytes(columns, cells)
    return files


def _shareable(value: Any) -> Any:
    """A config without this machine's folders, a URL's password or token, and empty lists."""
    if isinstance(value, dict):
        return {key: _shareable(item) for key, item in value.items() if item != []}
    if isinstance(value, list):
        return list(map(_shareable, value))
    if isinstance(value, str):
        return URL_SECRETS.sub(r"\1\2", _last_part(value))
    return value


def _last_part(text: str) -> str:
    if OUTSIDE_PATH.match(text):
        return re.split(r"[/\\]", text.rstrip("/\\"))[-1] or text
    return text
