"""Writing `reports/<name>/`."""

import base64
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader

from workflow_lib.artifacts import atomic_path

KEYS = ["dataset", "split", "method"]
REQUIRED = [*KEYS, "test_error", "validation_error", "size"]


def publish(
    folder: Path,
    config: dict[str, Any],
    sections: list[dict[str, Any]],
    datasets: list[dict[str, Any]],
) -> None:
    """Write the page, `scores.csv`, `timings.csv` and the sections' files."""
    files = {name: content for section in sections for name, content in section["files"].items()}
    scores = pd.DataFrame([row for section in sections for row in section["scores"]])
    scores = scores.reindex(columns=list(dict.fromkeys([*REQUIRED, *scores, "seconds"])))
    files["timings.csv"] = scores[[*KEYS, "seconds"]].to_csv(index=False).encode()
    files["scores.csv"] = scores.drop(columns="seconds").to_csv(index=False).encode()
    environment = Environment(loader=PackageLoader("workflow_lib.report"), autoescape=True)
    page = environment.get_template("index.html").render(
        config=config,
        sections=sections,
        datasets=datasets,
        image=lambda path: base64.b64encode(files[f"{path}.png"]).decode(),
    )
    for name, content in {**files, "index.html": page.encode()}.items():
        with atomic_path(folder / name) as scratch:
            scratch.write_bytes(content)
