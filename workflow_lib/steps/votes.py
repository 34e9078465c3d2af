"""Rule votes: each member's answers on the training, validation and test rows, a file each."""

import pickle
from contextlib import ExitStack

from workflow_lib.artifacts import Artifact, ArtifactWriter, write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.data.dataset import Source
from workflow_lib.data.spec import Shares
from workflow_lib.data.splits import PARTS, encode, split_held_out
from workflow_lib.data.vote_files import load_votes, of_rows
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Rows
from workflow_lib.steps.inputs import job_dataset
from workflow_lib.steps.records import votes_record


def run(job: Job) -> None:
    with ExitStack() as stack:
        outputs = {name: stack.enter_context(write_artifact(job.outputs[name])) for name in PARTS}
        (_ask_pools if "pool" in job.inputs else _split_given)(job, outputs)


def _ask_pools(job: Job, outputs: dict[str, ArtifactWriter]) -> None:
    dataset = job_dataset(job)
    with Artifact(job.input("pool")) as pools:
        for split in job.splits:
            trained = pools.get(split)
            collector = Collector(pickle.loads(trained["pool"]))
            for name, rows in trained["rows"].items():
                part, is_train = encode(dataset, trained["rows"]["train"], rows), name == "train"
                out_of_bag = trained["out_of_bag"] if is_train else None
                votes = collector.votes(Rows(part.X), part.y, out_of_bag)
                trees = collector.trees() if is_train else None
                outputs[name].put(split, votes_record(votes, trees))


def _split_given(job: Job, outputs: dict[str, ArtifactWriter]) -> None:
    """Votes that were made elsewhere. Without training votes, that file holds no record."""
    settings = job.settings
    given = load_votes(Source(**settings["source"]))
    for split in job.splits:
        parts = {"train": given.train, "validation": given.held_out, "test": given.test}
        if given.test is None:
            rng = named_rng(settings["seed"], job.dataset, split, "split")
            shares = Shares(**settings["shares"])
            rows = split_held_out(given.held_out.y, given.groups, shares, rng, settings["sample"])
            parts |= {name: of_rows(given.held_out, own) for name, own in rows.items()}
        for name, votes in parts.items():
            if votes is not None:
                outputs[name].put(split, votes_record(votes))
