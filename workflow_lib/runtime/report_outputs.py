"""The report's files as outputs of rules: when they are current, and which are ours to make."""

import os
import re
import time
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.iocontainers import InputFiles, Log, OutputFiles

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.report.manifest import check_free, is_whole, written_files
from workflow_lib.runtime.failures import record_failure
from workflow_lib.runtime.folders import check_writable
from workflow_lib.runtime.jobs import run_stage
from workflow_lib.runtime.planner import Planner
from workflow_lib.runtime.snakemake_shim import Snakemake
from workflow_lib.studies.plan import WHOLE

ALWAYS_WRITTEN = ("index.html", "scores.csv", "timings.csv")
OTHER_FILES = (
    r"(?:tables/[a-z0-9_/-]+\.(?:csv|tex)|figures/[a-z0-9_/-]+\.(?:png|pdf)"
    r"|(?:selections|timings|(?:scores|timings)-[a-z0-9_-]+)\.csv)"
)


class ReportOutputs:
    """What the rules `report` and `report_file` need.

    The report's paths hold no fingerprint. Its step leaves a stamp in `results/` that has one.
    """

    def __init__(self, planner: Planner, snakemake: Snakemake) -> None:
        self._planner = planner
        self._snakemake = snakemake
        self._start = Path.cwd()  # Snakemake leaves a `--directory` before the last line.
        self.folder = snakemake.real_path(planner.plan.reports)
        self.notes = f".snakemake/ensprune/{planner.plan.config.name}"
        self.data_marker = f"{planner.plan.results}/.made-data"
        self._triggers: set[str] = set()

    @property
    def page(self) -> Path:
        return self._start / self.folder / "index.html"

    @property
    def is_stamped(self) -> bool:
        """Whether the last report that was written is that of this plan."""
        stage = self._planner.report
        return stage is not None and (self._start / self._real(stage.paths()[0])).exists()

    def freshness(self, _: object) -> list[str]:
        """An input function: files that are newer than the report when it must be written again.

        Snakemake would otherwise accept the `scores.csv` of an earlier config.
        """
        is_current = self._is_current()
        if self._snakemake.is_main_process and not is_current:
            self._check_replaceable()
        trigger = self._trigger("freshness", fires=not is_current)
        # The data files are listed too, or Snakemake would remove a `temp` one before it is read.
        made = self._planner.made_files()
        return [trigger, self.data_marker, *made] if made else [trigger]

    def data_inputs(self, _: object) -> list[str]:
        """The input function of the checkpoint `made_data`.

        Snakemake neither runs a checkpoint just because its output is missing, nor looks at the
        dates of a job that waits for one. So a report that is out of date must start it from here.
        """
        is_waiting = self._planner.report is None or not self._real(self.data_marker).exists()
        trigger = self._trigger("data", fires=is_waiting and not self._is_current())
        return [trigger, *self._planner.made_files()]

    def check_folders(self) -> None:
        """Early, or Snakemake would stumble over them while it lays out the jobs."""
        if self._snakemake.is_main_process and not self.is_stamped:
            try:
                for folder in (self._real(self._planner.plan.results), self.folder):
                    check_writable(folder)
            except UserError as error:
                raise SystemExit(f"ensprune: {error}") from None

    def write(self, inputs: InputFiles, outputs: OutputFiles, log: Log) -> None:
        """The body of the rule `report`."""
        stage = self._planner.report
        assert stage is not None
        stamp = str(self._real(stage.paths()[0]))
        run_stage(stage, WHOLE, inputs, {**dict(outputs.items()), "stamp": stamp}, log)

    def file_pattern(self) -> str:
        """Matches what a report may write beside its page and scores, but no file of the user's."""
        written = written_files(self.folder)
        present = (path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*.*"))
        foreign = [name for name in present if name not in written]
        lookalikes = [re.escape(name) for name in foreign if re.fullmatch(OTHER_FILES, name)]
        return "".join(f"(?!{name}$)" for name in sorted(lookalikes)) + OTHER_FILES

    def confirm(self, name: str, log: Log) -> None:
        """The body of the rule `report_file`. The rule `report` has written all that there is."""
        written = [own for own in written_files(self.folder) if re.fullmatch(OTHER_FILES, own)]
        if name not in written:
            message = f"{self.folder}: {unknown_name('file of the report', name, written)}"
            record_failure(str(log[0]), message)
            raise WorkflowError(message)

    def _is_current(self) -> bool:
        return self.is_stamped and is_whole(self.folder)

    def _trigger(self, name: str, fires: bool) -> str:
        """A file that is newer than all others if it fires, and else older. Set once in a run."""
        path = f"{self.notes}.{name}"
        if self._snakemake.is_main_process and name not in self._triggers:
            self._triggers.add(name)
            mark(self._real(path))
            if not fires:
                os.utime(self._real(path), (1, 1))
        return path

    def _check_replaceable(self) -> None:
        try:
            check_free(self.folder, ALWAYS_WRITTEN)
        except UserError as error:
            raise SystemExit(f"ensprune: {error}") from None

    def _real(self, path: str) -> Path:
        return self._snakemake.real_path(path)


def mark(path: str | Path) -> None:
    """Renew a marker. Its content changes too, as Snakemake compares that of small files."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(str(time.time_ns()), encoding="utf-8")
