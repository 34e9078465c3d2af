"""Stages and their fingerprints.

A stage is one rule applied to one data set with one set of settings; it has a job per block of
splits. Its fingerprint covers its settings, its source code and its upstream stages, and is part
of its paths:

    results/<name>/<data set>/<rule>/<label>-<fingerprint>/<block>.npz

So a file that exists is current, whatever Snakemake remembers, and a change asks for new files.
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workflow_lib.config.schema import Config
from workflow_lib.core.errors import UserError
from workflow_lib.core.sources import PACKAGE, source_digest

WHOLE = "all"
"""The one block of a stage that is not cut into splits."""

SUMMARY = "_summary"
"""The folder of stages that belong to no one data set."""


def canonical(value: Any) -> str:
    """JSON in which the order of keys leaves no trace."""
    return json.dumps(value, sort_keys=True, default=str)


def fingerprint(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:12]


def slug(name: str) -> str:
    """A user's name as one safe part of a path. Distinct names stay distinct."""
    safe = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("_.-")[:60]
    return name if safe == name and name else f"{safe or 'x'}-{fingerprint(name)[:6]}"


@dataclass(frozen=True)
class Stage:
    """See the module's docstring. `Plan.add` makes these."""

    rule: str
    dataset: str | None
    folder: str
    key: str
    blocks: tuple[str, ...]
    settings: Mapping[str, Any]
    inputs: Mapping[str, Sequence["Output"]]

    def part(self, name: str) -> "Output":
        """One of several files that each job writes, `<block>.<name>.npz`."""
        return Output(self, f"{name}.npz")

    def paths(self) -> list[str]:
        return Output(self, "npz").paths(WHOLE)


@dataclass(frozen=True)
class Output:
    """One file per block of a stage."""

    stage: Stage
    suffix: str

    def paths(self, block: str) -> list[str]:
        """What a job on `block` reads: the same block if there is one, or else every block."""
        blocks = [block] if block in self.stage.blocks else self.stage.blocks
        return [f"{self.stage.folder}/{each}.{self.suffix}" for each in blocks]


Upstream = Stage | Output | Sequence[Stage | Output]


class Plan:
    """All stages of a study, and the look-ups that its rules need."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.results = f"results/{config.name}"
        self.reports = f"reports/{config.name}"
        self.stages: dict[tuple[str, str], Stage] = {}
        # By key and block: two studies may ask for different blocks of one stage.
        self.jobs: dict[tuple[str, str], Stage] = {}

    def blocks(self, splits: int, per_job: int | None = None) -> tuple[str, ...]:
        """Block names such as "splits-0-9". Raising `splits` keeps the full blocks."""
        step = per_job or self.config.splits_per_job
        starts = range(0, splits, step)
        return tuple(f"splits-{start}-{min(start + step, splits) - 1}" for start in starts)

    def add(
        self,
        rule: str,
        label: str,
        settings: Mapping[str, Any],
        inputs: Mapping[str, Upstream] | None = None,
        *,
        dataset: str | None = None,
        blocks: tuple[str, ...] = (WHOLE,),
        depends_on: Any = None,
        context: Mapping[str, Any] | None = None,
    ) -> Stage:
        """Add a stage whose jobs call `workflow_lib.steps.<rule>.run`.

        `settings` and `context` both reach the job as `job.settings`, but `context` must not
        change its result and is not fingerprinted. `depends_on` is fingerprinted only.
        """
        outputs = {name: _outputs(upstream) for name, upstream in (inputs or {}).items()}
        lineage = {
            name: [(one.stage.key, one.suffix, _gathered(one.stage, blocks)) for one in upstream]
            for name, upstream in outputs.items()
        }
        code = source_digest(PACKAGE / "steps" / f"{rule}.py")
        key = f"{slug(label)}-{fingerprint([rule, dataset, settings, lineage, code, depends_on])}"
        folder = f"{self.results}/{SUMMARY if dataset is None else slug(dataset)}/{rule}/{key}"
        known = self.stages.get((rule, key))
        everything = {**settings, **(context or {})}
        if known is None or known.blocks != blocks:
            known = Stage(rule, dataset, folder, key, blocks, everything, outputs)
        self.stages[rule, key] = known
        self.jobs.update({(key, block): known for block in blocks})
        return known

    def output(self, rule: str, part: str | None = None) -> str:
        """The rule's output pattern."""
        return self._pattern(rule, f"{part}.npz" if part else "npz")

    def log(self, rule: str) -> str:
        return self._pattern(rule, "log")

    def _pattern(self, rule: str, suffix: str) -> str:
        return f"{self.results}/{{dataset,[^/]+}}/{rule}/{{key,[^/]+}}/{{block,[^/.]+}}.{suffix}"

    def inputs(self, rule: str) -> Callable[[Any], dict[str, list[str]]]:
        """The rule's input function, for `unpack`."""
        return lambda wildcards: input_paths(self._stage(rule, wildcards), wildcards.block)

    def job(self, rule: str) -> Callable[[Any], str]:
        """The rule's one param: all that its job needs to know, as sorted JSON."""
        return lambda wildcards: describe_job(self._stage(rule, wildcards), wildcards.block)

    def _stage(self, rule: str, wildcards: Any) -> Stage:
        if (wildcards.key, wildcards.block) not in self.jobs:
            raise UserError(
                f"this study has no job {rule}/{wildcards.key}/{wildcards.block}. "
                "If its config, data or code changed while it ran, run it again."
            )
        return self.jobs[wildcards.key, wildcards.block]


def input_paths(stage: Stage, block: str) -> dict[str, list[str]]:
    return {
        name: [path for output in outputs for path in output.paths(block)]
        for name, outputs in stage.inputs.items()
    }


def block_splits(block: str) -> list[int]:
    first, last = (0, -1) if block == WHOLE else map(int, block.split("-")[1:])
    return list(range(first, last + 1))


def describe_job(stage: Stage, block: str) -> str:
    return canonical(
        {
            "rule": stage.rule,
            "dataset": stage.dataset,
            "splits": block_splits(block),
            "settings": stage.settings,
        }
    )


def _gathered(upstream: Stage, blocks: tuple[str, ...]) -> tuple[str, ...]:
    """The upstream blocks if a job reads them all, for then its result depends on which exist."""
    return () if set(blocks) <= set(upstream.blocks) else upstream.blocks


def _outputs(upstream: Upstream) -> list[Output]:
    several = [upstream] if isinstance(upstream, Stage | Output) else upstream
    return [Output(one, "npz") if isinstance(one, Stage) else one for one in several]
