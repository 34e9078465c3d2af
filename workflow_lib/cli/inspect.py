"""`ensprune inspect`: how a data file is read."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from workflow_lib.core.errors import UserError, about
from workflow_lib.core.settings import explain
from workflow_lib.data.spec import Reading

if TYPE_CHECKING:
    from workflow_lib.data.table import Table

SHOWN = 40


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """The flags that match a data set's keys in a config. `reading_from` collects them."""
    add = parser.add_argument_group("reading the data (worked out from the file if left out)")
    many: dict[str, Any] = {"action": "append", "metavar": "COLUMN"}
    add.add_argument("--label", metavar="NAME_OR_INDEX", help="an index counts from 0")
    add.add_argument("--drop", **many, help="leave this column out; may be repeated")
    add.add_argument("--keep", **many, help="keep a column that looks like ids or free text")
    add.add_argument("--categorical", **many, help="read this column as categories")
    add.add_argument("--group", metavar="COLUMN", help="the column that marks related rows")
    add.add_argument("--missing", action="append", metavar="TEXT", help="marks a missing cell")
    add.add_argument("--header", action=argparse.BooleanOptionalAction, help="a row of names")
    add.add_argument(
        "--skip-lines", action="extend", nargs="+", type=int, metavar="N", help="from 1"
    )
    add.add_argument("--separator", help="one character, or tab or space")
    add.add_argument("--decimal", metavar="MARK", help="'.' or ','")
    add.add_argument("--encoding", help="such as utf-8 or cp1252")
    add.add_argument("--sheet", help="the name of a workbook's sheet")


def reading_from(options: argparse.Namespace) -> Reading:
    given = {
        key: value for key in Reading.model_fields if (value := vars(options).get(key)) is not None
    }
    try:
        return Reading.model_validate(given)
    except ValidationError as error:
        raise UserError(f"--{explain(error)}") from None


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="ensprune inspect", description="Say how a data file is read."
    )
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print the reading as JSON")
    add_reading_options(parser)
    options = parser.parse_args(arguments)

    from workflow_lib.data.labels import check_task
    from workflow_lib.data.table import read_table

    table = read_table(options.file.expanduser(), reading_from(options))
    facts = _facts(table)
    if not options.json:  # First, because the columns help to mend a wrong label.
        encoding = sys.stdout.encoding or "utf-8"
        print(
            _in_words(facts, table).encode(encoding, "backslashreplace").decode(encoding),
            flush=True,
        )
    with about(options.file):
        check_task(table.labels, table.label)
    if options.json:
        print(json.dumps(facts, indent=2))
    return 0


def _facts(table: "Table") -> dict[str, Any]:
    features, sizes = table.features, Counter(table.labels)
    return {
        "rows": len(features),
        "features": features.shape[1],
        "classes": len(sizes),
        "missing_cells": sum(int(values.isna().sum()) for _, values in features.items()),
        "label": table.label,
        "dropped": table.dropped,
        "columns": list(features),
        "categorical": list(features.select_dtypes("category")),
        "class_sizes": dict(sorted(sizes.items())),
        "format": table.format,
        "notes": table.notes,
    }


def _in_words(facts: dict[str, Any], table: "Table") -> str:
    sizes = [f"{_printable(name)} ({size:,})" for name, size in facts["class_sizes"].items()]
    lines = [
        f"format         {facts['format']}",
        f"rows           {facts['rows']:,}",
        f"features       {facts['features']:,}",
        f"missing cells  {facts['missing_cells']:,}",
        f"label          {_printable(facts['label'])}",
        f"classes        {len(sizes):,}: {', '.join(sizes[:10])}{', ...' * (len(sizes) > 10)}",
        f"dropped        {', '.join(map(_printable, facts['dropped'])) or 'nothing'}",
        "",
    ]
    names = facts["columns"][:SHOWN]
    width = max(len(_printable(name)) for name in names)
    for name in names:
        values = table.features[name]
        if name in facts["categorical"]:
            kind = f"{len(values.cat.categories):,} categories"
        else:
            kind = (
                f"numbers from {values.min():g} to {values.max():g}" if values.count() else "empty"
            )
        gaps = int(values.isna().sum())
        lines.append(f"  {_printable(name):<{width}}  {kind}{f', {gaps:,} missing' * (gaps > 0)}")
    if facts["features"] > SHOWN:
        lines.append(f"  and {facts['features'] - SHOWN:,} more; --json lists them all")
    return "\n".join([*lines, "", *facts["notes"]]).rstrip()


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)
