"""The results that a plan no longer needs. A file counts only if a step provably wrote it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from workflow_lib.artifacts import Artifact, BadArtifactError, is_partial
from workflow_lib.studies.plan import WHOLE, Plan

STAGE_FOLDER = re.compile(r"[a-z0-9_-]+-[0-9a-f]{12}")
JOB_FILE = re.compile(
    rf"(?P<block>{WHOLE}|splits-\d+-\d+)(?P<ending>\.log|(\.[a-z_]+)?\.npz(\.damaged)?)"
)


def stale_files(plan: Plan, folder: Path) -> list[Path]:
    """Those in `folder`, the plan's `results/<name>`, that no link of another study leads to."""
    needed = {
        (Path(stage.folder).relative_to(plan.results), block)
        for stage in plan.stages
        for block in stage.blocks
    }
    linked = _link_targets(folder)
    found = []
    for stage in stage_folders(folder):
        for path in sorted(stage.iterdir()):
            job = JOB_FILE.fullmatch(path.name)
            is_needed = job is not None and (stage.relative_to(folder), job["block"]) in needed
            if is_needed or path.is_symlink() or not path.is_file():
                continue
            real = path.resolve()
            is_ours = is_partial(path) or (job is not None and _is_a_steps(path))
            if is_ours and linked.isdisjoint([real, *real.parents]):
                found.append(path)
    return found


def stage_folders(folder: Path) -> Iterator[Path]:
    """Each `<data set>/<rule>/<label>-<fingerprint>` below the folder, past no link."""
    rules = {path.stem for path in Path(__file__).parent.glob("*/*.py")}
    for dataset in _real_folders(folder):
        for rule in (own for own in _real_folders(dataset) if own.name in rules):
            yield from (own for own in _real_folders(rule) if STAGE_FOLDER.fullmatch(own.name))


def _real_folders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.iterdir() if path.is_dir() and not path.is_symlink())


def _is_a_steps(path: Path) -> bool:
    """An artifact names the job that made it, so a copy or another file of its name is told apart.

    Logs and damaged artifacts have only their place and name to show.
    """
    if path.suffix != ".npz":
        return True
    try:
        with Artifact(path):
            return True
    except BadArtifactError:
        return False


def _link_targets(folder: Path) -> set[Path]:
    """Where the links in all studies' results lead, if that is into `folder`."""
    real = folder.resolve()
    links = (
        path
        for parent, folders, files in os.walk(folder.parent)
        for path in (Path(parent, name) for name in folders + files)
        if path.is_symlink() and path != folder
    )
    targets = (Path(os.path.realpath(link)) for link in links)
    return {target for target in targets if target.is_relative_to(real)}
