"""All that needs Snakemake's `workflow` object, because there is no directive or setting for it.

A profile cannot do these things: compute nodes and workflows that import ours never read it.
These attributes change between minor versions, so `pyproject.toml` allows only the tested one.
"""

import logging
import os
import sys
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake.resources import Resources
from snakemake.utils import available_cpu_count
from snakemake_interface_logger_plugins.common import LogEvent

from workflow_lib.config.reading import read_assignments, read_config
from workflow_lib.core.words import slug
from workflow_lib.studies.plan import Plan

Layers = list[tuple[str, dict[str, Any]]]


class Snakemake:
    """The running Snakemake. Make it while the Snakefile is being read."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._modifier = workflow, workflow.modifier
        self.is_imported = not workflow.modifier.is_main_snakefile()
        self.is_main_process: bool = workflow.is_main_process

    def config_layers(self, merged: dict[str, Any]) -> Layers:
        """Each config file and the command line, by name. A later one replaces an earlier's keys.

        They are read again because Snakemake merges them deeply, and by YAML's looser rules.
        """
        if self.is_imported:
            return [("the module's config", merged)]
        given = self._workflow.config_settings
        layers = [(Path(path).name, read_config(Path(path))) for path in given.configfiles]
        return [*layers, ("--config", read_assignments(given.config_args or []))]

    def real_path(self, path: str) -> Path:
        """Where a rule's path leads, under the `prefix` of a module."""
        return Path(self._modifier.modify_path(path, "output"))

    def users_default_resources(self) -> set[str]:
        """What `--default-resources` sets. A rule's directive would override it in silence."""
        defaults = self._workflow.resource_settings.default_resources or {}
        built_in = Resources.DEFAULTS["full"]
        given = {name for name, own in defaults.items() if own.raw != built_in.get(name)}
        return {"mem_mb" if name in ("mem", "mem_mib") else name for name in given}

    def adjust_at_start(self, plan: Plan) -> None:
        """Change some settings once the executor is known, and before the jobs are laid out."""

        def on_record(record: logging.LogRecord) -> bool:
            if getattr(record, "event", None) == LogEvent.WORKFLOW_STARTED:
                self._adjust(plan)
            return True

        logger.addFilter(on_record)

    def _adjust(self, plan: Plan) -> None:
        workflow = self._workflow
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
        # Jobs of one group share a submission even where none feeds another.
        groups = {f"{slug(one.dataset)}-{block}" for one in plan.stages for block in one.blocks}
        settings = workflow.group_settings
        settings.group_components = dict.fromkeys(groups, 10**6) | {**settings.group_components}

    def _set_cores(self, cores: int) -> None:
        if cores:
            self._workflow.resource_settings.cores = cores
            self._workflow.register_resource("_cores", cores)
