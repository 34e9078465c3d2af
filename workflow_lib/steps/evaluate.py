"""Rule evaluate: the errors of one method's selections."""

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.core.job import Job
from workflow_lib.evaluation import ordering_curve, score_selection
from workflow_lib.steps.records import read_selection, read_votes


def run(job: Job) -> None:
    with (
        Artifact(job.input("selection")) as selections,
        Artifact(job.input("validation")) as validation_file,
        Artifact(job.input("test")) as test_file,
        write_artifact(job.output) as output,
    ):
        for split in job.splits:
            selection, seconds = read_selection(selections, split)
            soft = selection.voting == "average"
            test = read_votes(test_file, split, soft)
            scores = score_selection(selection, read_votes(validation_file, split, soft), test)
            row = {"dataset": job.dataset, "split": split, "method": job.settings["method"]}
            curve = ordering_curve(selection, test)
            output.put(split, {"row": {**row, **scores, "seconds": seconds}, "curve": curve})
