"""Following a page of the manual, as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def follow(guide):
    """Save the blocks that have a title, run the others, and return the Python names."""
    names = {}
    for language, title, code in BLOCK.findall((DOCS / guide).read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, guide, "exec"), names)
        else:
            assert language == "sh"
            for program, *arguments in map(shlex.split, code.splitlines()):
                assert program == "ensprune"
                command = [sys.executable, "-m", "workflow_lib", *arguments]
                done = subprocess.run(command, capture_output=True, text=True)
                assert done.returncode == 0, done.stdout + done.stderr
    return names
