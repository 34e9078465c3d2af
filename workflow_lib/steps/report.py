"""Rule report: put every study's section into `reports/<name>/`."""

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.report.page import publish


def run(job: Job) -> None:
    sections = [load_record(path) for path in job.inputs["sections"]]
    datasets = [load_record(path, without=("X", "y"))["summary"] for path in job.inputs["data"]]
    stamp = job.outputs["stamp"]
    # First, so that no earlier stamp vouches for a report that is partly overwritten.
    for earlier in stamp.parents[1].glob(f"*/{stamp.name}"):
        earlier.unlink()
    publish(job.outputs["page"].parent, job.settings["config"], sections, datasets)
    save_record(stamp, {})
