"""Stages and their fingerprints.

A stage is one rule with one set of settings, and has a job for each block of splits. A study says
which stages exist. The rules say which rule reads from which, and `Plan.link` follows those edges
to give each stage a fingerprint of its settings, its source code and its inputs. Its paths are:

    results/<name>/<data set>/<rule>/<label>-<fingerprint>/<block>.npz

So a file that exists is current, whatever Snakemake remembers, and a change asks for new files.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from pydantic_core import to_jsonable_python

from workflow_lib.config.limits import MOST_JOBS
from workflow_lib.config.schema import Config
from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import is_reference, reference_digest
from workflow_lib.core.sources import source_digest
from workflow_lib.core.words import slug

WHOLE = "all"
"""The one block of a stage that is not cut into splits."""

SUMMARY = "_summary"
"""The folder of stages that belong to no one data set."""


def fingerprint(value: object) -> str:
    """A short digest of settings, in which the order of keys leaves no trace."""
    text = json.dumps(to_jsonable_python(value, fallback=str), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@cache
def step_file(rule: str) -> Path:
    """The module whose `run(job)` is the rule's body. It has the rule's name."""
    named = Path(__file__).parent.glob(f"*/{rule}.py")
    # Another study may have a helper of that name.
    (path,) = (own for own in named if b"\ndef run(" in own.read_bytes())
    return path


def block_splits(block: str) -> list[int]:
    first, last = (0, -1) if block == WHOLE else map(int, block.split("-")[1:])
    return list(range(first, last + 1))


class Wildcards(Protocol):
    dataset: str
    fingerprint: str
    block: str


@dataclass(eq=False)
class Stage:
    """See the module's docstring, and `Plan.add`."""

    rule: str
    label: str
    settings: Any
    where: dict[str, str]
    blocks: tuple[str, ...]
    depends_on: object
    needs: Collection[str]
    members: int
    fingerprint: str = ""
    folder: str = ""
    inputs: dict[str, list[str]] = field(default_factory=dict)
    """The files that its first job reads."""

    @property
    def dataset(self) -> str:
        return self.where.get("dataset", "")

    def agrees_with(self, other: "Stage") -> bool:
        return all(other.where.get(key, value) == value for key, value in self.where.items())

    def paths(self, block: str = WHOLE, suffix: str = "npz") -> list[str]:
        """What a job on `block` reads: the same block if there is one, or else every block."""
        blocks = [block] if block in self.blocks else self.blocks
        return [f"{self.folder}/{each}.{suffix}" for each in blocks]


class Plan:
    """All stages of one config, and the look-ups that the rules need."""

    def __init__(self, config: Config) -> None:
        self.restart(config)

    def restart(self, config: Config) -> None:
        """Forget all stages. The rules hold this object, so a new plan must take its place."""
        self.config = config
        entries = sorted(filter(is_reference, config.metrics))
        self._own_metrics = {entry: reference_digest(entry) for entry in entries}
        self.results = f"results/{config.name}"
        self.reports = f"reports/{config.name}"
        self.stages: list[Stage] = []
        self._by_rule: dict[str, dict[str, list[Stage]]] = defaultdict(lambda: defaultdict(list))
        self._jobs: dict[tuple[str, str], Stage] = {}
        self._job_count = 0

    def blocks(self, splits: int) -> tuple[str, ...]:
        """Block names such as "splits-0-9". Raising `splits` keeps the full blocks."""
        step = self.config.splits_per_job
        starts = range(0, splits, step)
        return tuple(f"splits-{start}-{min(start + step, splits) - 1}" for start in starts)

    def add(
        self,
        rule: str,
        label: str,
        settings: object = None,
        *,
        blocks: tuple[str, ...] = (WHOLE,),
        depends_on: object = None,
        needs: Collection[str] = (),
        members: int = 0,
        **where: str,
    ) -> Stage:
        """Add a stage, after those that it reads.

        Parameters
        ----------
        label : str
            Begins the name of its folder.
        settings : dataclass
            Reaches the step as `job.settings`.
        depends_on : JSON values
            What else decides its result, such as a library's version.
        needs : names
            Switches on the rule's optional inputs; see `upstream`.
        members : int
            The size of the pool that it fits or reads, for its memory and run time on a cluster.
        **where
            Its place in the study, such as its `dataset`, `pool` and `method`.
        """
        self._job_count += len(blocks)
        if self._job_count > MOST_JOBS:
            raise UserError(
                f"this study has more than {MOST_JOBS:,} jobs, which is the limit. Raise "
                "splits_per_job, or divide the data sets or methods among several studies."
            )
        stage = Stage(rule, label, settings, where, blocks, depends_on, needs, members)
        self.stages.append(stage)
        self._by_rule[rule][stage.dataset].append(stage)
        return stage

    def of_rule(self, rule: str, dataset: str = "") -> list[Stage]:
        """The rule's stages, on one data set or on all."""
        if dataset:
            return self._by_rule[rule][dataset]
        return [stage for stages in self._by_rule[rule].values() for stage in stages]

    def upstream(
        self, *outputs: str | Iterable[str], if_needed: str | None = None
    ) -> Callable[[Wildcards | Stage], list[str]]:
        """An input function: these outputs of other rules, from the stages that agree with a job's.

        Two stages agree unless they name another data set, pool or method. So `evaluate` gets one
        file from `prune`, while `scores`, which names only a pool, gets all of that pool's.
        """
        sources = _rules_and_suffixes(outputs)

        def paths(job: Wildcards | Stage) -> list[str]:
            stage = job if isinstance(job, Stage) else self.stage_of(job)
            block = stage.blocks[0] if isinstance(job, Stage) else job.block
            if if_needed and if_needed not in stage.needs:
                return []
            return [
                path
                for rule, suffix in sources
                for other in self.of_rule(rule, stage.dataset)
                if stage.agrees_with(other)
                for path in other.paths(block, suffix)
            ]

        return paths

    def files(self, *outputs: str | Iterable[str]) -> list[str]:
        """These outputs of every stage of their rules."""
        return [
            path
            for rule, suffix in _rules_and_suffixes(outputs)
            for stage in self.of_rule(rule)
            for path in stage.paths(WHOLE, suffix)
        ]

    def link(self, rules: object) -> None:
        """Give each stage its fingerprint, along the inputs that Snakemake's `rules` declare."""
        for stage in self.stages:
            declared = getattr(rules, stage.rule).input.items()
            self.place(stage, {name: function(stage) for name, function in declared})

    def place(self, stage: Stage, inputs: dict[str, list[str]]) -> None:
        """Give one stage its fingerprint and its folder."""
        # Paths hold the upstream fingerprints. Their start and a block of our own change nothing.
        lineage = {
            name: ["/".join(path.split("/")[-4:]).replace(stage.blocks[0], "") for path in paths]
            for name, paths in inputs.items()
        }
        stage.inputs = inputs
        stage.fingerprint = stage.fingerprint or fingerprint(
            [
                (stage.rule, stage.dataset, stage.label, stage.settings, stage.depends_on),
                (lineage, source_digest(step_file(stage.rule)), *self._own_metric_code(stage)),
            ]
        )
        parent = slug(stage.dataset) if stage.dataset else SUMMARY
        key = f"{slug(stage.label)}-{stage.fingerprint}"
        stage.folder = f"{self.results}/{parent}/{stage.rule}/{key}"
        # Stages that are alike but for their place share their files, and may differ in blocks.
        self._jobs.update({(stage.fingerprint, block): stage for block in stage.blocks})

    def _own_metric_code(self, stage: Stage) -> list[str]:
        """Digests of those of the user's metrics that the stage's settings name."""
        named = repr(stage.settings) if self._own_metrics else ""
        return [digest for entry, digest in self._own_metrics.items() if repr(entry) in named]

    def stage_of(self, wildcards: Wildcards) -> Stage:
        if (wildcards.fingerprint, wildcards.block) not in self._jobs:
            raise UserError(
                f"this study has no job {wildcards.fingerprint}/{wildcards.block}. "
                "If its config, data or code changed while it ran, run it again."
            )
        return self._jobs[wildcards.fingerprint, wildcards.block]


def _rules_and_suffixes(outputs: Iterable[str | Iterable[str]]) -> list[tuple[str, str]]:
    """Each output pattern's rule, and its file's ending."""
    patterns = [one for item in outputs for one in ([item] if isinstance(item, str) else item)]
    parts = [str(pattern).split("/") for pattern in patterns]
    return [(own[-3], own[-1].partition(".")[2]) for own in parts]
