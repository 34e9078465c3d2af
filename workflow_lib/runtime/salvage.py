"""A report of what did finish, after some jobs failed.

The summary steps run once more on the files that exist. They write to a scratch folder, so that
nothing incomplete is ever found under a fingerprint.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from workflow_lib.core.job import Job
from workflow_lib.plan.graph import WHOLE, Stage, describe_job, input_paths
from workflow_lib.plan.study import Study
from workflow_lib.runtime.jobs import attempt, make_job

# What these make from fewer inputs goes to steps that know what to expect, and name the gaps.
MAY_LACK_INPUTS = {"scores", "paper_section"}


def write_incomplete_report(study: Study, failures: Sequence[str]) -> bool:
    """Write the report with a warning for each failure. False if there is nothing to report."""
    log = f"{study.results}/incomplete-report.log"
    Path(log).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(dir=study.results, suffix=".partial") as scratch:
        stand_ins: dict[str, str] = {}
        for stage in study.stages.values():  # Upstream stages come first.
            path = stage.paths()[0]
            if stage.dataset or stage is study.report or Path(path).exists():
                continue
            inputs, lacking = _available(stage, stand_ins)
            if any(inputs.values()) and (not lacking or stage.rule in MAY_LACK_INPUTS):
                output = path.replace(study.results, scratch, 1)
                job = make_job(describe_job(stage, WHOLE), inputs, {"output": output})
                if attempt(job, log) is None:
                    stand_ins[path] = output

        inputs, _ = _available(study.report, stand_ins)
        if not inputs["sections"]:
            return False
        left_out = [
            section.stage.rule.removesuffix("_section")
            for section in study.report.inputs["sections"]
            if _usable(section.stage.paths()[0], stand_ins) is None
        ]
        settings = {"failures": failures, "left_out": left_out}
        notice = f"{scratch}/missing.npz"
        if attempt(Job("missing", "", [], settings, {}, {"output": Path(notice)}), log):
            return False
        inputs["sections"].insert(0, notice)
        outputs = {
            "page": f"{study.reports}/index.html",
            "scores": f"{study.reports}/scores.csv",
            # No study asks for this stamp, so the next run writes the report again.
            "stamp": str(Path(study.stamp).parents[1] / "incomplete" / Path(study.stamp).name),
        }
        return attempt(make_job(study.report_job, inputs, outputs), log) is None


def _available(stage: Stage, stand_ins: dict[str, str]) -> tuple[dict[str, list[str]], bool]:
    """The stage's inputs that can be read, and whether any cannot."""
    found = {
        name: [_usable(path, stand_ins) for path in paths]
        for name, paths in input_paths(stage, WHOLE).items()
    }
    lacking = any(None in paths for paths in found.values())
    return {name: [path for path in paths if path] for name, paths in found.items()}, lacking


def _usable(path: str, stand_ins: dict[str, str]) -> str | None:
    return path if Path(path).exists() else stand_ins.get(path)
