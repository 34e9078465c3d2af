"""The keys of a config that all studies share, with their defaults. A study adds its own."""

import os
import re
import unicodedata
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from workflow_lib.config.limits import MOST_SPLITS, Splits
from workflow_lib.core.settings import OneOrMany, Positive, Settings
from workflow_lib.data.folders import expand_datasets
from workflow_lib.data.resampling import LabelNoise, Resampling, Shares
from workflow_lib.data.spec import DatasetSpec
from workflow_lib.metrics import metric_named
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.stats.post_hoc import PostHoc


def _known_metric(entry: str) -> str:
    metric_named(entry)
    return entry


MetricName = Annotated[str, AfterValidator(_known_metric)]


class StatisticsSettings(Settings):
    """The method that the others are tested against, the level, and the test of all pairs."""

    reference: str | None = None
    level: Annotated[float, Field(gt=0, lt=1)] = 0.1
    post_hoc: PostHoc = PostHoc.HOLM


class Config(Settings):
    """One study. The default data sets are in `config.yaml`."""

    name: str = "default"
    preset: str | None = None
    seed: int = 0
    splits: Splits = 10
    splits_per_job: Positive = 10
    resampling: Resampling = Resampling()
    shares: Shares = Shares()
    label_noise: LabelNoise = 0
    data_dir: str | None = None
    studies: Annotated[list[str], OneOrMany, Field(min_length=1)] = ["pruning"]  # noqa: RUF012
    datasets: Annotated[dict[str, DatasetSpec], Field(min_length=1)]
    pool: PoolSpec = PoolSpec()
    metrics: Annotated[list[MetricName], OneOrMany, Field(min_length=1)] = ["error"]  # noqa: RUF012
    statistics: StatisticsSettings = StatisticsSettings()

    _datasets_by_name = field_validator("datasets", mode="before")(expand_datasets)

    @field_validator("name")
    @classmethod
    def _one_folder(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        # In many scripts, vowels and accents stay marks of their own.
        letters = "".join("a" if unicodedata.category(one)[0] == "M" else one for one in name)
        if not re.fullmatch(r"\w([\w .+-]{0,98}[\w+-])?", letters):
            raise ValueError(
                f"{name!r} becomes a folder's name: use letters, digits, spaces and . _ + - only."
            )
        try:
            os.fsencode(name)
        except UnicodeError:
            raise ValueError(f"this locale cannot spell {name!r}. Set PYTHONUTF8=1.") from None
        return name

    @field_validator("metrics")
    @classmethod
    def _one_column_each(cls, entries: list[str]) -> list[str]:
        by_name: dict[str, str] = {}
        for entry in entries:
            if (other := by_name.setdefault(metric_named(entry).name, entry)) != entry:
                raise ValueError(f"{other} and {entry} would share a column. Rename one.")
        return entries

    @field_validator("label_noise", mode="before")
    @classmethod
    def _one_level(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise ValueError(f"give one share. For several, write sweep: {{label_noise: {given}}}.")
        return given

    @model_validator(mode="after")
    def _splits_within_limit(self) -> Self:
        for name in self.datasets:
            if (splits := self.splits_of(name)) > MOST_SPLITS:
                raise ValueError(
                    f"datasets.{name} would have {splits:,} splits. The limit is {MOST_SPLITS:,}."
                )
        return self

    @property
    def data_files(self) -> list[str]:
        """The files that `datasets` names, whether or not they exist."""
        specs = self.datasets.values()
        votes = [path for spec in specs for fold in spec.vote_files for path in fold.values()]
        paths = [spec.path for spec in specs if spec.path] + votes
        return sorted(set(map(os.path.expanduser, paths)))

    def splits_of(self, dataset: str) -> int:
        return self.resampling.splits or self.datasets[dataset].splits or self.splits
