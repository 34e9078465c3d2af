"""Made-up score tables, and the report's steps applied to them without Snakemake."""

import numpy as np
import pandas as pd

from workflow_lib.data.resampling import Design
from workflow_lib.stats.coverage import score_table
from workflow_lib.studies.pruning.pruning_section import pruning_section
from workflow_lib.studies.pruning.settings import RETRAINED, SectionSettings, StatisticsSettings
from workflow_lib.studies.pruning.statistics import pruning_statistics


def made_up_scores(errors, datasets=8, splits=5, noise=0.004, seed=0):
    """Scores in which each method of `errors` has that error plus its data set's and noise."""
    rng = np.random.default_rng(seed)
    names = [f"set-{number}" for number in range(datasets)] if type(datasets) is int else datasets
    sizes = {method: int(rng.integers(5, 45)) for method in errors}
    seconds = {method: 10 ** rng.uniform(-3, 0) for method in errors}
    return pd.DataFrame(
        {
            "dataset": dataset,
            "split": split,
            "method": method,
            "test_error": round(error + 0.01 * place + noise * rng.standard_normal(), 4),
            "validation_error": None if method == RETRAINED else error / 2,
            "size": sizes[method],
            "voting": "average" if method == RETRAINED else "majority",
            "seconds": seconds[method],
        }
        for place, dataset in enumerate(names)
        for split in range(splits)
        for method, error in errors.items()
    )


def settings_for(scores, reference=None, level=0.1, metric="error"):
    """The settings of the statistics steps, expecting just what `scores` holds."""
    counts = scores.groupby(["dataset", "method"]).size()
    expected = {name: own.droplevel(0).to_dict() for name, own in counts.groupby("dataset")}
    designs = dict.fromkeys(expected, Design(0.5))
    return StatisticsSettings(
        expected, designs, level, reference or scores["method"].iloc[0], metric
    )


def section_of(scores, settings=None, curves=None, **shown):
    """The record of the pruning section."""
    settings = settings or settings_for(scores)
    columns = scores.to_dict("list")
    statistics = pruning_statistics(score_table(columns), settings)
    shown = SectionSettings(**{"sized_like": settings.reference, **shown})
    return pruning_section({"scores": columns, "curves": curves or {}}, statistics, shown).record()


def table_of(section, name):
    """The cells of a section's table as the page shows them, indexed by the first column."""
    (block,) = (
        one for one in section["blocks"] if "rows" in one and one["path"].endswith(f"/{name}")
    )
    return pd.DataFrame(block["rows"], columns=block["columns"]).set_index(block["columns"][0])
