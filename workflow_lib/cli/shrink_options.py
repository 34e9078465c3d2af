"""The options of `ensprune shrink`, and the refusal of those that cannot work together."""

import argparse
from pathlib import Path
from typing import Any

from workflow_lib.cli.byte_sizes import byte_sizes
from workflow_lib.cli.inspect import add_reading_options
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.words import listed
from workflow_lib.model_files.formats import usual_endings
from workflow_lib.trees.libraries.table import FAMILIES

PICTURES = (".png", ".pdf", ".svg")
TABLE = ".csv"


def parsed(arguments: list[str]) -> argparse.Namespace:
    """The options. `max_bytes` and `curve` are lists, which may be empty."""
    options = _parser().parse_intermixed_args(arguments)
    if options.seed < 0:
        raise UserError(f"--seed is {options.seed}: give a whole number from 0.")
    if options.into is not None and options.into not in FAMILIES:
        raise UserError(f"--into: {unknown_name('family', options.into, FAMILIES)}")
    _check_what_is_asked(options)
    _protect_files(options)
    _check_ending("--plot", options.plot, PICTURES)
    for path in options.curve:
        _check_ending("--curve", path, (*PICTURES, TABLE))
    return options


def outputs(options: argparse.Namespace) -> list[tuple[str, Path]]:
    """Each file to be written, with its flag."""
    files = [("--out", options.out), ("--plot", options.plot)]
    files += [("--curve", path) for path in options.curve]
    return [(flag, path) for flag, path in files if path is not None]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ensprune shrink",
        usage="ensprune shrink MODEL... DATA --out FILE [options]",
        description="Turn a fitted model, or the mean of several, into one small tree model.",
        allow_abbrev=False,
    )
    path: dict[str, Any] = {"type": lambda text: Path(text).expanduser()}
    file: dict[str, Any] = {**path, "metavar": "FILE"}
    add = parser.add_argument
    kinds = "a file of skops, joblib, LightGBM, XGBoost or CatBoost; several are averaged"
    add("models", **path, nargs="+", metavar="MODEL", help=kinds)
    add("data", **path, metavar="DATA", help="the rows that the model was fitted on")

    add = parser.add_argument_group("the small model").add_argument
    add("--out", **file, help=f"its ending sets the format: {usual_endings()}")
    add("--into", metavar="FAMILY", help=f"{', '.join(FAMILIES)}; default: the model's own")
    add("--no-regrow", action="store_true", help="keep a forest's own splits")
    add("--no-refit", action="store_true", help="only choose trees, and leave them untouched")

    group = parser.add_argument_group("how small (default: a tenth of the trees)")
    one = group.add_mutually_exclusive_group().add_argument
    one("--size", type=int, metavar="TREES", help="the number of trees, or of boosting rounds")
    counted = "in the format of --out, such as 500kB; with --curve, a list such as 4kB,16kB"
    one("--max-bytes", type=byte_sizes, default=[], metavar="BYTES", help=counted)
    one("--tolerance", type=float, metavar="LOSS", help="in --metric; 0.01 is one point of error")
    add = group.add_argument
    add("--metric", metavar="NAME", help="such as roc_auc; default: error, or rmse")
    add("--validation", **file, help="judges --tolerance, in place of parts of DATA")

    add = parser.add_argument_group("what it costs").add_argument
    add("--test", **file, help="held-out rows, for a verdict and for --curve")
    add("--plot", **file, help=f"the verdict as a picture: {', '.join(PICTURES)}")
    curve = f"quality against bytes, as a picture or a {TABLE} table; may be repeated"
    add("--curve", **file, action="append", default=[], help=curve)
    add("--json", action="store_true", help="print the verdict as JSON, and nothing else")

    add = parser.add_argument_group("the inputs and the run").add_argument
    add("--weight", metavar="COLUMN", help="the weights that the model was fitted with")
    add("--no-label", action="store_true", help="DATA has no labels: copy the model's answers")
    add("--allow-pickle", action="store_true", help="read joblib or pickle, which can run code")
    add("--trust", action="append", default=[], metavar="TYPE", help="let skops load this type")
    add("--jobs", type=int, metavar="N", help="threads; default: the model's n_jobs")
    add("--seed", type=int, default=0, help="default: 0")
    add_reading_options(parser)
    return parser


def _check_what_is_asked(options: argparse.Namespace) -> None:
    if not options.out and not options.curve:
        raise UserError("name a file for the small model with --out, or ask for a --curve.")
    for flag in ("plot", "json"):
        if getattr(options, flag) and not options.test:
            raise UserError(f"--{flag} shows the verdict, so it needs --test.")
    if options.curve and not options.test:
        raise UserError(
            "--curve needs --test: rows that the model has not seen. On DATA, every size would "
            "look better than it is."
        )
    for flag in ("size", "tolerance", "validation", "plot"):
        if not options.out and getattr(options, flag) is not None:
            raise UserError(f"--{flag} is about one small model, so it needs --out.")
    if len(options.max_bytes) > 1 and not options.curve:
        raise UserError("several sizes for --max-bytes are the points of a --curve. Give one.")


def _check_ending(flag: str, path: Path | None, endings: tuple[str, ...]) -> None:
    if path is not None and path.suffix.lower() not in endings:
        choice = listed(endings).replace(" and ", " or ")
        raise UserError(f"{flag} {path}: end the name in {choice}.")


def _protect_files(options: argparse.Namespace) -> None:
    given = [*options.models, options.data, options.validation, options.test]
    inputs = [path for path in given if path is not None and path.exists()]
    flag_of: dict[Path, str] = {}
    for flag, output in outputs(options):
        if output.exists() and any(map(output.samefile, inputs)):
            raise UserError(f"{flag} {output} is an input, and is never overwritten. Name another.")
        if (place := output.resolve()) in flag_of:
            raise UserError(f"{flag_of[place]} and {flag} both name {output}. Name two files.")
        flag_of[place] = flag
