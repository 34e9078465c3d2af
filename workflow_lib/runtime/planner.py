"""Planning the study: at once, or after other rules have made its data files."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from workflow_lib.core.errors import UserError
from workflow_lib.runtime.edits import user_code
from workflow_lib.runtime.snakemake_shim import Layers, Snakemake
from workflow_lib.studies.common.stages import add_report
from workflow_lib.studies.plan import Plan, Stage
from workflow_lib.studies.registry import add_stages, config_class, load_config

Outputs = Iterable[str | Iterable[str]]


class Checkpoint(Protocol):
    def get(self) -> object:
        """Raises, for Snakemake to catch, until the checkpoint's job is done."""


class Planner:
    """Gives the rules their plan, or exits with one message.

    Fingerprints follow the data's content. So if a rule of the importing workflow makes a data
    file, the targets wait for the checkpoint `made_data`, and the study is planned again after it.

    Attributes
    ----------
    report : Stage or None
        None until the study could be planned.
    """

    def __init__(self, snakemake: Snakemake) -> None:
        self._snakemake = snakemake
        self._fault: SystemExit | None = None
        self._layers: Layers = []
        self.report: Stage | None = None
        try:
            self._layers = snakemake.config_layers()
            self._given = {key: value for _, keys in self._layers for key, value in keys.items()}
            with user_code.recording():
                self.plan = Plan(load_config(self._given))
        except (UserError, OSError) as error:
            raise self._exit_for(error) from None
        self._data_files = self.plan.config.data_files
        self._planned_for = _state_of(self._data_files)
        try:
            self._add_stages()
        except SystemExit as fault:
            # The importing workflow's rules are not all known yet, and one may mend the fault.
            if not (snakemake.is_imported and self._data_files):
                raise
            self._fault = fault

    def link(self, rules: object, made_data: Checkpoint, **report_inputs: Outputs) -> None:
        """Give the stages their fingerprints. Call it when all rules before `report` exist."""
        self._rules = rules
        self._made_data = made_data
        self._report_inputs = report_inputs
        if self._fault is None:
            self._place_stages()

    def made_files(self) -> list[str]:
        """The data files that some rule makes."""
        return self._snakemake.outputs_among(self._data_files)

    def files(self, *outputs: str | Iterable[str]) -> Callable[[object], list[str]]:
        """An input function: these outputs of every stage of their rules."""

        def paths(_: object) -> list[str]:
            self.wait_for_data()
            return self.plan.files(*outputs)

        return paths

    def wait_for_data(self) -> None:
        """For an input function. When it returns, the plan is that of the data as they are."""
        if self._snakemake.is_main_process and self.made_files():
            self._made_data.get()
            if (state := _state_of(self._data_files)) != self._planned_for:
                self._planned_for = state
                self._add_stages(anew=True)
                self._place_stages()
                self._snakemake.join_groups(self.plan)
                self._fault = None
        if self._fault:
            raise self._fault

    def _add_stages(self, anew: bool = False) -> None:
        try:
            with user_code.recording():
                if anew:
                    self.plan.restart(load_config(self._given))
                add_stages(self.plan)
        except (UserError, OSError) as error:
            raise self._exit_for(error) from None

    def _place_stages(self) -> None:
        self.plan.link(self._rules)
        inputs = {name: self.plan.files(*own) for name, own in self._report_inputs.items()}
        self.report = add_report(self.plan, inputs)

    def _exit_for(self, error: Exception) -> SystemExit:
        """A message about a key begins with the name of the file that set it."""
        message = str(error)
        about = re.match(r"(\w+)[.: ]", message)
        known = set(config_class().model_fields)
        for origin, keys in reversed(self._layers):
            has_unknown_key = message.startswith("unknown key") and set(keys) - known
            if has_unknown_key or (about and about[1] in keys):
                return SystemExit(f"ensprune: {origin}: {message}")
        return SystemExit(f"ensprune: {message}")


def _state_of(files: list[str]) -> list[tuple[int, int] | None]:
    found = [path.stat() if path.exists() else None for path in map(Path, files)]
    return [stat and (stat.st_mtime_ns, stat.st_size) for stat in found]
