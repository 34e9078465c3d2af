"""`ensprune shrink`: a model file and its training data in, a checked smaller model file out."""

import argparse
import io
import json
import re
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from workflow_lib.cli.inspect import add_reading_options, reading_from
from workflow_lib.core.errors import UserError

UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
PLOT_FORMATS = (".png", ".pdf", ".svg")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ensprune shrink",
        description="Make a fitted forest or boosted model smaller.",
        allow_abbrev=False,
    )
    path: dict[str, Any] = {"type": lambda text: Path(text).expanduser()}
    file: dict[str, Any] = {**path, "metavar": "FILE"}
    add = parser.add_argument
    add("model", **path, metavar="MODEL", help="a file of skops, joblib, LightGBM or XGBoost")
    add("data", **path, metavar="DATA", help="the rows that the model was fitted on")
    add("--out", **file, required=True, help=".skops, .joblib[.xz], .onnx, .txt, .json or .ubj")
    ask = parser.add_argument_group("how small (default: a tenth of the trees)")
    one = ask.add_mutually_exclusive_group().add_argument
    one("--size", type=int, metavar="TREES", help="the number of trees, or of boosting rounds")
    one("--max-bytes", type=_bytes, metavar="BYTES", help="of the written file, such as 500kB")
    one("--tolerance", type=float, metavar="LOSS", help="in --metric; 0.01 is one point of error")
    ask.add_argument("--metric", metavar="NAME", help="such as roc_auc; default: error, or rmse")
    ask.add_argument("--validation", **file, help="judges --tolerance, in place of parts of DATA")
    add("--test", **file, help="held-out rows, for a verdict")
    add("--plot", **file, help="the verdict's error against size; .png, .pdf or .svg")
    add("--json", action="store_true", help="print the verdict as JSON, and nothing else")
    add("--no-label", action="store_true", help="DATA has no labels: copy the model's answers")
    add("--no-regrow", action="store_true", help="keep a forest's own splits")
    add("--no-refit", action="store_true", help="only choose trees, and leave them untouched")
    add("--jobs", type=int, metavar="N", help="threads; default: the model's n_jobs")
    add("--seed", type=int, default=0, help="default: 0")
    add("--allow-pickle", action="store_true", help="read joblib or pickle, which can run code")
    add("--trust", action="append", default=[], metavar="TYPE", help="let skops load this type")
    add_reading_options(parser)
    return parser


def _bytes(text: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmg]i?|)b?", text.strip().lower())
    if not found:
        raise argparse.ArgumentTypeError(f"{text!r} is no size such as 80000, 500kB or 1.5MiB")
    return int(float(found[1]) * UNITS[found[2]])


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    if options.seed < 0:
        raise UserError(f"--seed is {options.seed}: give a whole number from 0.")
    for flag in ("plot", "json"):
        if getattr(options, flag) and not options.test:
            raise UserError(f"--{flag} shows the verdict, so it needs --test.")
    if options.plot and options.plot.suffix.lower() not in PLOT_FORMATS:
        raise UserError(f"--plot {options.plot}: end the name in .png, .pdf or .svg.")
    _protect_inputs(options)
    # A library or a user's step may print, and standard output may have to be JSON.
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
        warnings.simplefilter("always", UserWarning)
        lines, verdict = _shrink(options)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"Warning: {message}", file=sys.stderr)
    if options.json:
        print("\n".join(lines), file=sys.stderr)
        lines = [json.dumps(verdict.to_dict(), indent=2)]
    elif verdict is not None:
        lines += ["", str(verdict)]
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding))
    return 0


def _protect_inputs(options: argparse.Namespace) -> None:
    inputs = (options.model, options.data, options.validation, options.test)
    for flag, output in (("--out", options.out), ("--plot", options.plot)):
        if output is None or not output.exists():
            continue
        if not output.is_file():
            raise UserError(f"{flag} {output} is not a file. Name a file.")
        if any(path and path.exists() and output.samefile(path) for path in inputs):
            raise UserError(f"{flag} {output} is an input, and is never overwritten. Name another.")


def _shrink(options: argparse.Namespace) -> tuple[list[str], Any]:
    """Do all that can fail before any file is written. Returns lines to print, and any verdict."""
    # Here, so that --help is instant.
    from workflow_lib.artifacts import atomic_path
    from workflow_lib.cli.data_files import read_for, stacked
    from workflow_lib.core.errors import about
    from workflow_lib.core.seeds import as_rng
    from workflow_lib.judging.verdict import shrink_verdict
    from workflow_lib.model_files.formats import format_of
    from workflow_lib.model_files.loading import load_model
    from workflow_lib.model_files.pickles import pickled_bytes
    from workflow_lib.shrinking.request import Request
    from workflow_lib.trees.models import count_rounds, is_boosted

    kind, reading = format_of(options.out), reading_from(options)
    lines: list[str] = []
    with about(options.model):
        model = load_model(options.model, options.allow_pickle, options.trust)

    def read(path: Path, labelled: bool) -> tuple[Any, Any]:
        X, y, notes = read_for(model, path, reading, labelled, training=options.data)
        lines.extend(f"{path}: {note}" for note in notes)
        return X, y

    X, y = read(options.data, not options.no_label)
    labelled = not options.no_label or options.label is not None
    validation, test = (
        path and read(path, labelled) for path in (options.validation, options.test)
    )
    request = Request(
        options.size,
        options.max_bytes,
        options.tolerance,
        validation,
        options.metric,
        not options.no_regrow,
        not options.no_refit,
        options.jobs,
    )
    contents: list[tuple[Any, bytes]] = []  # A skops file's size varies: write the one measured.

    def content(small: Any) -> bytes:
        if not any(known is small for known, _ in contents):
            with about(f"{options.out} was not written"):
                contents.append((small, kind.content(small, X, options.out.stem)))
        return next(written for known, written in contents if known is small)

    small = request.meet(model, X, y, as_rng(options.seed), lambda one: len(content(one)))
    files, verdict = {options.out: content(small)}, None
    unit = "rounds" if is_boosted(model) else "trees"
    lines += [
        f"Kept {count_rounds(small)} of {count_rounds(model)} {unit}, and "
        f"{pickled_bytes(small) / pickled_bytes(model):.1%} of the bytes.",
        f"Wrote {options.out} ({kind.name}, {len(files[options.out]):,} bytes). Loaded again, "
        f"it gave the same predictions on {X.shape[0]:,} rows.",
    ]
    if test:
        fitted_on = stacked(X, validation[0]) if validation else X
        with about(options.test):
            verdict = shrink_verdict(
                model, small, *test, fitted_on=fitted_on, metric=options.metric
            )
        if options.plot:
            picture = io.BytesIO()
            verdict.plot().savefig(picture, format=options.plot.suffix[1:].lower(), dpi=150)
            files[options.plot] = picture.getvalue()
    else:
        lines.append("Its error was not measured. Give held-out rows as --test for a verdict.")
    for path, written in files.items():
        with atomic_path(path) as scratch:
            scratch.write_bytes(written)
    return lines, verdict
