"""A report of what did finish, after some jobs failed.

The summary steps run once more on the files that exist. They write to a scratch folder, so that
nothing incomplete is ever found under a fingerprint.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workflow_lib.artifacts import partial_name
from workflow_lib.core.job import Job
from workflow_lib.runtime.failures import failure_message
from workflow_lib.runtime.jobs import attempt, make_job
from workflow_lib.studies.common.settings import MissingSettings
from workflow_lib.studies.plan import WHOLE, Plan, Stage

# These know what to expect, and name the gaps.
MAY_LACK_INPUTS = {
    "scores",
    "pruning_section",
    "paper_section",
    "shrink_section",
    "blending_section",
}


def write_incomplete_report(plan: Plan, report: Stage) -> bool:
    """Write the report with a warning for each failure. False if there is nothing to report."""
    log = f"{plan.results}/incomplete-report.log"
    Path(log).unlink(missing_ok=True)
    logs = (path for stage in plan.stages for path in stage.paths(suffix="log"))
    failures = sorted(set(filter(None, map(failure_message, logs))))
    with _scratch_folder(plan) as scratch:
        stand_ins: dict[str, str] = {}
        for stage in plan.stages:  # Upstream stages come first.
            path = stage.paths()[0]
            if stage.dataset or stage is report or Path(path).exists():
                continue
            inputs = _available(stage, stand_ins)
            is_whole = sum(map(len, inputs.values())) == sum(map(len, stage.inputs.values()))
            has_first = any(next(iter(inputs.values())))
            if has_first and (is_whole or stage.rule in MAY_LACK_INPUTS):
                output = path.replace(plan.results, scratch, 1)
                if attempt(make_job(stage, WHOLE, inputs, {"output": output}), log) is None:
                    stand_ins[path] = output

        inputs = _available(report, stand_ins)
        if not inputs["sections"]:
            return False
        left_out = [
            Path(path).parts[-3].removesuffix("_section")
            for path in report.inputs["sections"]
            if path not in stand_ins and not Path(path).exists()
        ]
        notice = Path(scratch, "missing.npz")
        settings = MissingSettings(failures, left_out)
        if attempt(Job("missing", "", [], settings, {}, {"output": notice}), log):
            return False
        inputs["sections"].insert(0, str(notice))
        outputs = {
            "page": f"{plan.reports}/index.html",
            "scores": f"{plan.reports}/scores.csv",
            # No study asks for this stamp, so the next run writes the report again.
            "stamp": str(Path(report.folder).with_name("incomplete") / f"{WHOLE}.npz"),
        }
        return attempt(make_job(report, WHOLE, inputs, outputs), log) is None


@contextmanager
def _scratch_folder(plan: Plan) -> Iterator[str]:
    folder = f"{plan.results}/{partial_name()}"
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _available(stage: Stage, stand_ins: dict[str, str]) -> dict[str, list[str]]:
    """Those of the stage's inputs that can be read."""
    return {
        name: [stand_ins.get(one, one) for one in paths if one in stand_ins or Path(one).exists()]
        for name, paths in stage.inputs.items()
    }
