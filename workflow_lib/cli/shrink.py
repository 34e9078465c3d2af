"""`ensprune shrink`: model files and their training data in, a checked small model file out."""

import json
import sys
import warnings
from contextlib import redirect_stdout

from workflow_lib.cli.interrupts import interruptible
from workflow_lib.cli.shrink_options import outputs, parsed


def main(arguments: list[str]) -> int:
    options = parsed(arguments)
    with interruptible():
        # Here, so that --help and a mistake in the options need no wait.
        from workflow_lib.cli.shrink_job import ShrinkJob
        from workflow_lib.model_files.export import check_destination, write_whole

        for _, path in outputs(options):
            check_destination(path)
        # A library or a user's step may print, and standard output may have to be JSON.
        with warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
            warnings.simplefilter("always", UserWarning)
            outcome = ShrinkJob(options).run()
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"Warning: {message}", file=sys.stderr)
    for path, content in outcome.files.items():
        write_whole(path, content)
    if options.json:
        print("\n".join(outcome.lines), file=sys.stderr)
        print(json.dumps(outcome.figures, indent=2))
    else:
        text = "\n\n".join(filter(None, ["\n".join(outcome.lines), *outcome.reports]))
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding))
    return 0
