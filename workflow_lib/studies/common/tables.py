"""What planning knows of a data set's table.

Jobs are fingerprinted by the table that a file gives, and not by the reader's code. So planning
reads each new file once, and remembers the outcome until the file or the reader changes.
"""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from workflow_lib.artifacts import BadArtifactError, load_record, save_record
from workflow_lib.core.sources import source_digest
from workflow_lib.data.dataset import Source
from workflow_lib.data.resampling import Splitting
from workflow_lib.studies.plan import fingerprint, step_file

MEMORY = Path(".snakemake", "ensprune", "tables")


@dataclass(frozen=True)
class TableFacts:
    """A table's digest, and its row in the report.

    Attributes
    ----------
    offers : list of "train", "probabilities", "trees", "mixed"
        What a pruner may find besides validation votes.
    """

    digest: str
    summary: dict[str, Any]
    offers: list[str]


def table_facts(name: str, source: Source, splitting: Splitting) -> TableFacts:
    """Raises `UserError` if the data set cannot be read, or cannot be split in this way."""
    reader = [source_digest(step_file("read")), version("pandas"), version("numpy")]
    path = MEMORY / f"{fingerprint([name, source.recipe, splitting, reader])}.npz"
    try:
        return TableFacts(**load_record(path))
    except (FileNotFoundError, BadArtifactError):
        facts = _read(name, source, splitting)
    save_record(path, vars(facts))
    return facts


def _read(name: str, source: Source, splitting: Splitting) -> TableFacts:
    # Slow to import, and seldom needed.
    from workflow_lib.data.loading import load_dataset
    from workflow_lib.data.splits import make_split
    from workflow_lib.studies.common.read import table_digest, table_record
    from workflow_lib.studies.common.records import given_parts

    dataset = load_dataset(source)
    record = table_record(dataset, source)
    offers = {"train", "probabilities", "trees", "mixed"}
    if not source.holds_votes:
        make_split(dataset, name, 0, splitting)
    for number, fold in record["folds"].items():
        parts = given_parts(fold, name, number, splitting)
        has_probabilities = parts["test"][0].probabilities is not None
        offers &= {*parts, "probabilities"} if has_probabilities else {*parts}
    return TableFacts(table_digest(record), {"data set": name, **dataset.summary()}, sorted(offers))
