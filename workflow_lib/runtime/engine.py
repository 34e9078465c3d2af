"""All that depends on Snakemake's `workflow` object, for which it has no directive.

A profile cannot do these things: compute nodes and workflows that import ours never read it.
"""

import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workflow_lib.config.reading import read_assignments, read_config
from workflow_lib.plan.graph import Plan
from workflow_lib.runtime.resources import Demands

Layers = list[tuple[str, dict[str, Any]]]


class Engine:
    """The running Snakemake. Make it while the Snakefile is being read."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_imported = not workflow.modifier.is_main_snakefile()
        self.is_main_process: bool = workflow.is_main_process
        self._modifier = workflow.modifier
        output = workflow.output_settings
        self.is_dry_run: bool = output.dryrun
        self.is_verbose: bool = output.verbose or output.debug_dag or output.show_failed_logs
        self.is_quiet = bool({"ALL", "PROGRESS"} & {level.name for level in output.quiet or ()})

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

    def listen(self, listener: Callable[[logging.LogRecord], None]) -> None:
        """Call `listener` with every log record, before it is printed."""

        def passing_on(record: logging.LogRecord) -> bool:
            listener(record)
            return True

        self._workflow.logger_manager.logger.addFilter(passing_on)

    def filter_terminal(self, shows: Callable[[logging.LogRecord], bool]) -> None:
        """Print only the records that `shows` accepts. Log files and plugins get them all."""
        for handler in self._workflow.logger_manager.logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(shows)

    def prepare(self, plan: Plan) -> None:
        """Call once the executor is known, and before the jobs are laid out."""
        workflow = self._workflow
        ours = [rule for rule in workflow.rules if rule.module_globals.get("plan") is plan]
        # Without threads, every job starts Snakemake again. Another workflow's rules may need that.
        if all(rule in ours for rule in workflow.rules if rule.is_run):
            workflow.execution_settings.use_threads = True
        if workflow.remote_exec:
            self._fit_submission()
        if not workflow.local_exec or workflow.resource_settings.resources:
            self._set_demands(ours, Demands(plan))
        if workflow.local_exec and not self.is_imported:
            self._lighten_scheduling()

    def _fit_submission(self) -> None:
        """The executor passes on neither `--keep-going` nor the cores that it was granted."""
        self._workflow.execution_settings.keep_going = True
        if cores := int(os.environ.get("SLURM_CPUS_PER_TASK", 0)):
            self._workflow.resource_settings.cores = cores
            self._workflow.register_resource("_cores", cores)

    def _set_demands(self, rules: list[Any], demands: Demands) -> None:
        workflow = self._workflow
        for rule in rules:
            # A host may have renamed the rule, but its paths still tell which step it runs.
            step = re.search(r"/(\w+)/\{key\b", " ".join(rule.output))
            if not step or step[1] not in demands.submitted_rules:
                workflow.localrules(rule.name)
                continue
            chosen = {
                *workflow.resource_settings.overwrite_resources.get(rule.name, ()),
                *(rule.ruleinfo.resources[1] if rule.ruleinfo.resources else ()),
            }
            if not chosen & {"mem", "mem_mb", "mem_mib"}:
                rule.resources["mem_mb"] = demands.mem_mb
            if "runtime" not in chosen:
                rule.resources["runtime"] = demands.runtime
            if "slots" not in chosen:
                rule.resources["slots"] = 1
            if rule.ruleinfo.group is None:
                rule.group = demands.group
        # Jobs of one group share a submission even where none feeds another.
        whole = dict.fromkeys(demands.groups(), 10**6)
        settings = workflow.group_settings
        settings.group_components = {**whole, **dict(settings.group_components or {})}

    def _lighten_scheduling(self) -> None:
        """Snakemake weighs every ready job whenever one ends, and once more a second later."""
        settings, limits = self._workflow.scheduling_settings, self._workflow.resource_settings
        rate = settings.max_jobs_per_timespan
        if rate and (rate.max_jobs, rate.timespan) == (100, 1):  # Its default, meant for clusters.
            settings.max_jobs_per_timespan = None
        if not settings.subsample and not settings.prioritytargets and not limits.resources:
            settings.subsample = 4 + 2 * min(limits.nodes or limits.cores, 10**6)
