"""The whole study: what the Snakefile asks for."""

from importlib import import_module

from workflow_lib import __version__
from workflow_lib.config.schema import STUDIES, Config
from workflow_lib.core.sources import PACKAGE, file_digest
from workflow_lib.plan.graph import WHOLE, Plan, describe_job, input_paths
from workflow_lib.plan.pools import add_datasets, data_stages


class Study(Plan):
    """The stages of every chosen study, and the report that they end in.

    The report's paths are fixed, so they cannot carry its fingerprint. Its job also writes
    `stamp`, which does, and removes the stamps of earlier reports.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        add_datasets(self)
        modules = dict.fromkeys(STUDIES[name] for name in STUDIES if name in config.studies)
        sections = [
            section
            for module in modules
            for section in import_module(f"workflow_lib.plan.{module}").add_stages(self)
        ]
        shown = config.model_dump(mode="json", exclude_none=True, exclude={"splits_per_job"})
        templates = sorted((PACKAGE / "report" / "templates").iterdir())
        self.report = report = self.add(
            "report",
            "page",
            {"config": shown},
            {"sections": sections, "data": list(data_stages(self).values())},
            depends_on=[__version__, [file_digest(template) for template in templates]],
        )
        self.stamp = report.paths()[0]
        self.report_inputs = input_paths(report, WHOLE)
        self.report_job = describe_job(report, WHOLE)
