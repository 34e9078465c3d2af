"""One study's part of the report: blocks for the page, and the files beside it."""

import io
from typing import Any

import pandas as pd
from matplotlib.figure import Figure


class Section:
    """Collects plain text, tables and figures. The page escapes all of it.

    `folder` goes before the names of this section's files, to keep them apart from others'.
    """

    def __init__(self, title: str, folder: str = "") -> None:
        self._title, self._folder = title, f"{folder}/" if folder else ""
        self._answers: list[str] = []
        self._blocks: list[dict[str, Any]] = []
        self._files: dict[str, bytes] = {}
        self._scores: list[dict[str, Any]] = []

    def answer(self, text: str) -> None:
        """A finding in words, for the top of the page."""
        self._answers.append(text)

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def table(self, name: str, table: pd.DataFrame, caption: str) -> None:
        """Show the columns (not the index) as they are formatted, and write `tables/<name>.csv`."""
        path = f"tables/{self._folder}{name}"
        self._files[f"{path}.csv"] = table.to_csv(index=False).encode()
        cells = {"columns": list(map(str, table)), "rows": table.astype(str).to_numpy().tolist()}
        self._blocks.append({"kind": "table", "path": path, "caption": caption, **cells})

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show the figure, and write `figures/<name>.png` and `.pdf`."""
        path = f"figures/{self._folder}{name}"
        for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            content = io.BytesIO()
            figure.savefig(content, format=suffix, dpi=130, metadata=metadata)
            self._files[f"{path}.{suffix}"] = content.getvalue()
        self._blocks.append({"kind": "figure", "path": path, "caption": caption})

    def add_scores(self, scores: pd.DataFrame) -> None:
        """Rows for `scores.csv`: dataset, split, method, test_error, validation_error and size.

        A column "seconds" goes to `timings.csv` instead.
        """
        self._scores += scores.to_dict("records")

    def record(self) -> dict[str, Any]:
        """The section, for `artifacts.save_record`."""
        return {
            "title": self._title,
            "answers": self._answers,
            "blocks": self._blocks,
            "files": self._files,
            "scores": self._scores,
        }
