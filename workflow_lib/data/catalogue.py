"""The data sets that a config can name without saying where they are."""

import csv
from functools import cache
from pathlib import Path

import yaml

from workflow_lib.data.spec import DatasetSpec

FOLDER = Path(__file__).parent


@cache
def catalogue() -> dict[str, DatasetSpec]:
    """The bundled files, the tasks derived from them, the downloads and the generators."""
    entries = yaml.safe_load((FOLDER / "tasks.yaml").read_text(encoding="utf-8"))
    with (FOLDER / "bundled" / "datasets.tsv").open(encoding="utf-8", newline="") as listing:
        for row in csv.DictReader(listing, delimiter="\t"):
            entries[row["name"]] = {
                "path": str(FOLDER / "bundled" / f"{row['name']}.csv.gz"),
                "label": "class",
                "categorical": [name for name in row["categorical_columns"].split(",") if name],
                "credit": row["credit"],
            }
    return {name: DatasetSpec.model_validate(entry) for name, entry in entries.items()}
