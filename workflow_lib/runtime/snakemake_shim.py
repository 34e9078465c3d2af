"""All that needs Snakemake's `workflow` object, because there is no directive or setting for it.

A profile cannot do these things: compute nodes and workflows that import ours never read it.
These attributes change between minor versions, so `pyproject.toml` allows only the tested one.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from snakemake.api import SnakemakeApi
from snakemake.io import flag
from snakemake.logging import logger
from snakemake.path_modifier import PATH_MODIFIER_FLAG
from snakemake.resources import Resources
from snakemake.settings.types import ConfigSettings, ResourceSettings
from snakemake.utils import available_cpu_count

from workflow_lib.config.reading import read_assignments, read_config
from workflow_lib.core.words import slug
from workflow_lib.studies.plan import Plan

Layers = list[tuple[str, dict[str, Any]]]

FOUND_OUTPUT = re.compile(r"output files of rule \S*report_file\S* were not present")


class Snakemake:
    """The running Snakemake. Make it while the Snakefile is being read."""

    def __init__(self, workflow: Any, merged_config: dict[str, Any]) -> None:
        self._workflow = workflow
        self._modifier = workflow.modifier
        self._merged_config = merged_config
        self.is_imported = not workflow.modifier.is_main_snakefile()
        self.is_main_process: bool = workflow.is_main_process

    @property
    def is_dry_run(self) -> bool:
        """Known from `at_start` on."""
        return bool(self._workflow.dryrun)

    def config_layers(self) -> Layers:
        """Each config file and the command line, by name. A later one replaces an earlier's keys.

        They are read again because Snakemake merges them deeply, and by YAML's looser rules.
        """
        if self.is_imported:
            return [("the module's config", self._merged_config)]
        given = self._workflow.config_settings
        layers = [(Path(path).name, read_config(Path(path))) for path in given.configfiles]
        return [*layers, ("--config", read_assignments(given.config_args or []))]

    def real_path(self, path: str) -> Path:
        """Where a rule's path leads, under the `prefix` of a module."""
        return Path(self._modifier.modify_path(path, "output"))

    def outputs_among(self, paths: Iterable[str]) -> list[str]:
        """Those that a rule of the importing workflow makes, kept from the module's `prefix`."""
        others = [rule for rule in self._workflow.rules if self.is_imported and rule.output]
        return [
            flag(path, PATH_MODIFIER_FLAG)
            for path in map(os.path.normpath, paths)
            if any(rule.is_producer(path) for rule in others)
        ]

    def users_default_resources(self) -> set[str]:
        """What `--default-resources` sets. A rule's directive would override it in silence."""
        defaults = self._workflow.resource_settings.default_resources or {}
        built_in = Resources.DEFAULTS["full"]
        given = {name for name, own in defaults.items() if own.raw != built_in.get(name)}
        return {"mem_mb" if name in ("mem", "mem_mib") else name for name in given}

    def at_start(self, action: Callable[[], None]) -> None:
        """Act once the executor is known, and before the jobs are laid out."""
        workflow = self._workflow
        build_dag = workflow._build_dag

        def act_and_build() -> None:
            if (
                workflow.executor_plugin is not None
            ):  # None for `--report`, `--summary` and the like.
                action()
            build_dag()

        workflow._build_dag = act_and_build

    def adjust(self, plan: Plan) -> None:
        """Change some settings. For `at_start`."""
        workflow = self._workflow
        if not workflow.execution_settings.lock:
            # A dry run seeks locks even under `nolock`, and reads the folder's name as a pattern.
            workflow.persistence.lock = workflow.persistence.noop
        # The rule report_file is meant to find its output there.
        logger.addFilter(lambda record: not FOUND_OUTPUT.search(str(record.msg)))
        # Without threads, every job starts Snakemake again. Another workflow's rules may need that.
        if all(rule.module_globals.get("plan") is plan for rule in workflow.rules if rule.is_run):
            workflow.execution_settings.use_threads = True
        if workflow.remote_exec:
            # The executor passes on neither `--keep-going` nor the cores that it was granted.
            workflow.execution_settings.keep_going = True
            self._set_cores(int(os.environ.get("SLURM_CPUS_PER_TASK", 0)))
        elif workflow.non_local_exec and workflow.resource_settings.cores == available_cpu_count():
            self._set_cores(sys.maxsize)  # `cores: all` counted the login node's.
        rate = workflow.scheduling_settings.max_jobs_per_timespan
        if workflow.local_exec and rate and (rate.max_jobs, rate.timespan) == (100, 1):
            # A profile can raise this default but not lift it, and any limit adds a timer per job.
            workflow.scheduling_settings.max_jobs_per_timespan = None
        self.join_groups(plan)

    def join_groups(self, plan: Plan) -> None:
        """Let the jobs of one group share a submission even where none feeds another."""
        groups = {f"{slug(one.dataset)}-{block}" for one in plan.stages for block in one.blocks}
        settings = self._workflow.group_settings
        settings.group_components = dict.fromkeys(groups, 10**6) | {**settings.group_components}

    def _set_cores(self, cores: int) -> None:
        if cores:
            self._workflow.resource_settings.cores = cores
            self._workflow.register_resource("_cores", cores)


def read_plan(snakefile: Path, config_files: list[Path]) -> Plan:
    """The plan that a run would have, with its fingerprints. No job is laid out."""
    given = ConfigSettings(configfiles=config_files)
    with SnakemakeApi() as api:
        workflow = api.workflow(ResourceSettings(cores=1), given, snakefile=snakefile)._workflow
        plan: Plan = workflow.globals["plan"]
    return plan
