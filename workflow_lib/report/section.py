"""One study's part of the report: blocks for the page, and the files beside it."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from workflow_lib.core.words import slug
from workflow_lib.report.latex import PrintedTable, latex_table
from workflow_lib.report.spreadsheet import is_blank, table_csv

DOTS_PER_INCH = 150
# Set flush right. Not so "0.123 ± 0.045", which lines up better on the left when some have marks.
NUMBER = re.compile(r"(?!\d\.\d+ ±)[<>≥≤+−-]? ?\.?\d[^A-Za-df-z]*$")


class Section:
    """Collects plain text, tables and figures. The page escapes all of it.

    `folder` goes before the names of this section's files, to keep them apart from others'.
    """

    def __init__(self, title: str, folder: str = "") -> None:
        self._title, self._folder = title, folder and slug(folder)
        self._answers: list[str] = []
        self._warnings: list[str] = []
        self._blocks: list[dict[str, Any]] = []
        self._files: dict[str, bytes] = {}
        self._scores: list[dict[str, Any]] = []

    def answer(self, text: str) -> None:
        """A finding in words, for the top of the page."""
        self._answers.append(text)

    def warning(self, text: str) -> None:
        """What a reader must know before any finding, such as a missing score."""
        self._warnings.append(text)

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        *,
        bold: ArrayLike | None = None,
        footer: int = 0,
        folded: bool = False,
    ) -> None:
        """Show the columns (not the index), and write `tables/<name>.csv` and `.tex`.

        Parameters
        ----------
        table : DataFrame
            Text shows as it is, floats with four significant digits, and None or NaN as a blank.
        bold : bool array of the table's shape
        footer : int
            This many last rows are a summary, and are set off.
        folded : bool
            The page shows only the caption until it is clicked.
        """
        block = table_block(table, caption, bold=bold, footer=footer, folded=folded)
        printed = PrintedTable(
            block["columns"], block["rows"], block["bold"], block["numeric"], footer
        )
        label = ":".join(filter(None, ("tab", self._folder, slug(name))))
        latex = latex_table(printed, caption, label)
        self._add(block, "tables", name, {"csv": table_csv(table), "tex": latex.encode()})

    def download(self, name: str, table: pd.DataFrame, caption: str) -> None:
        """Write `tables/<name>.csv` and link to it, for a table too long to show."""
        self._add(
            {"kind": "download", "caption": caption}, "tables", name, {"csv": table_csv(table)}
        )

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show the figure, and write `figures/<name>.png` and `.pdf`."""
        contents = {}
        if layout := figure.get_layout_engine():  # Else each format lays it out and draws it twice.
            figure.set_dpi(DOTS_PER_INCH)
            layout.execute(figure)
            figure.set_layout_engine(None)
        for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            content = io.BytesIO()
            figure.savefig(content, format=suffix, dpi=DOTS_PER_INCH, metadata=metadata)
            contents[suffix] = content.getvalue()
        block = {"kind": "figure", "caption": caption, "width": round(100 * figure.get_figwidth())}
        self._add(block, "figures", name, contents)

    @property
    def tables_folder(self) -> str:
        return "/".join(filter(None, ("tables", self._folder))) + "/"

    def file(self, path: str, content: bytes) -> None:
        """Write a file at this path in the report, with no link: the page may travel without it."""
        self._files[path] = content

    def add_scores(self, scores: pd.DataFrame) -> None:
        """Rows for `scores.csv`: dataset, split, method, test_error, validation_error and size.

        A column "seconds" goes to `timings.csv` instead.
        """
        self._scores += [
            {column: value for column, value in row.items() if not is_blank(value)}
            for row in scores.to_dict("records")
        ]

    def record(self) -> dict[str, Any]:
        """The section, for `artifacts.save_record`."""
        return {
            "title": self._title,
            "folder": self._folder,
            "answers": self._answers,
            "warnings": self._warnings,
            "blocks": self._blocks,
            "files": self._files,
            "scores": self._scores,
        }

    def _add(self, block: dict[str, Any], kind: str, name: str, contents: dict[str, bytes]) -> None:
        path = "/".join(filter(None, (kind, self._folder, slug(name))))
        for suffix, content in contents.items():
            if f"{path}.{suffix}" in self._files:
                raise ValueError(f"this section already has {path}.{suffix}")
            self._files[f"{path}.{suffix}"] = content
        self._blocks.append({**block, "path": path, "formats": list(contents)})


def table_block(
    table: pd.DataFrame,
    caption: str,
    *,
    bold: ArrayLike | None = None,
    footer: int = 0,
    folded: bool = False,
) -> dict[str, Any]:
    """A table as the page's template takes it. See `Section.table`."""
    rows = [list(map(_shown, row)) for row in table.itertuples(index=False, name=None)]
    numbers = [
        [bool(NUMBER.match(row[column])) for row in rows[: len(rows) - footer] if row[column]]
        for column in range(table.shape[1])
    ]
    strong = np.broadcast_to(np.asarray(False if bold is None else bold, dtype=bool), table.shape)
    return {
        "kind": "table",
        "caption": caption,
        "columns": list(map(str, table.columns)),
        "rows": rows,
        "bold": strong.tolist(),
        "numeric": [2 * sum(flags) > len(flags) for flags in numbers],
        "footer": footer,
        "folded": folded,
    }


def _shown(value: Any) -> str:
    if is_blank(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
