"""The first section of an incomplete report: which jobs failed. See `runtime.salvage`."""

from workflow_lib.artifacts import save_record
from workflow_lib.core.job import Job
from workflow_lib.core.words import counted, listed
from workflow_lib.report.section import Section
from workflow_lib.studies.common.settings import MissingSettings


def run(job: Job[MissingSettings]) -> None:
    failures, left_out = job.settings.failures, job.settings.left_out
    section = Section("Failed jobs", "missing")
    cause = f"{counted(len(failures), 'job')} failed" if failures else "jobs failed"
    first = f" The first: {failures[0]}" if failures else ""
    section.warning(f"This report is incomplete, because {cause}.{first}")
    if left_out:
        section.warning(f"These sections are left out: {listed(sorted(set(left_out)))}.")
    section.text("Finished work is kept. Once the cause is fixed, the same command does the rest.")
    for failure in failures:
        section.text(failure)
    save_record(job.output, section.record())
