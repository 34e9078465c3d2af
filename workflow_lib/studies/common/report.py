"""Rule report: put every study's section into `reports/<name>/`."""

from workflow_lib.artifacts import identity, load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.report.page import publish
from workflow_lib.studies.common.settings import ReportSettings


def run(job: Job[ReportSettings]) -> None:
    sections = [load_record(path) for path in job.inputs["sections"]]
    details = {f"details/{identity(path)}": path for path in job.inputs.get("details", ())}
    stamp = job.outputs["stamp"]
    # First, so that no earlier stamp vouches for a report that is partly overwritten.
    for earlier in stamp.parents[1].glob(f"*/{stamp.name}"):
        earlier.unlink()
    folder = job.outputs["page"].parent
    publish(folder, job.settings.config, sections, job.settings.datasets, details)
    save_record(stamp, {})
