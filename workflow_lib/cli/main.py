"""The command line. A command's module loads only when it runs, so `--help` is instant."""

import argparse
import atexit
import gc
import sys
from importlib import import_module

from workflow_lib import __version__
from workflow_lib.core.errors import UserError

# Each is a module beside this one, with `main(arguments: list[str]) -> int`.
COMMANDS = {
    "run": "run a study in this folder; takes Snakemake's options",
    "clean": "remove the results that a config no longer needs",
    "init": "write a starter config and an example method",
    "inspect": "say how a data file is read",
    "shrink": "make a fitted forest or boosted model smaller",
    "methods": "list the pruning methods",
}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    listing = "\n".join(f"  {name:<9} {summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="ensprune",
        usage="ensprune COMMAND [options]",
        description="Make ensembles smaller, and measure what that costs.",
        epilog=f"commands:\n{listing}\n\nSee `ensprune COMMAND --help` for each.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"ensprune {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    command = parser.parse_args(arguments[:1] or ["--help"]).command
    # Importing and planning make many objects and few that die, so seeking garbage is mostly waste.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        return int(import_module(f"workflow_lib.cli.{command}").main(arguments[1:]))
    except (Exception, KeyboardInterrupt) as error:
        if _is_interrupt(error):
            return 130
        if not isinstance(error, UserError | OSError):
            raise
        print(f"ensprune: {error}", file=sys.stderr)
        return 1


def _is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C inside compiled code surfaces as a SystemError, with the interrupt as its cause."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None
