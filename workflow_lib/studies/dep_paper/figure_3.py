"""The DEP paper's Figure 3, Theorem 2's bound and stage 1's front, on Gaussian quantiles."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from workflow_lib.core.words import counted
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed
from workflow_lib.stats.combinations import FEWEST_HITS
from workflow_lib.studies.dep_paper.first_stage import (
    LOW_SHARE,
    mean_strategies,
    strategy_rows,
    summarise_bounds,
)
from workflow_lib.studies.dep_paper.plots import combination_densities, pareto_front

RULES = {"search": "stage 2's search", "sample": "lowest common error"}


def add_first_stage(section: Section, draws: Sequence[Mapping[str, Any]]) -> None:
    """`draws` are the records of the combinations step."""
    errors = [{name: own["errors"] for name, own in draw["strategies"].items()} for draw in draws]
    first = draws[0]["strategies"]["2-obj"]
    section.heading("Figure 3: what stage 1 does")
    section.figure(
        "figure-3",
        combination_densities(errors),
        f"Figure 3. Validation errors of {len(first['errors']):,} random combinations from the "
        "half of the pool that each strategy keeps, on two-class Gaussian quantiles in six "
        f"dimensions. Each draw has new data ({draws[0]['n_rows']:,} rows each for training, "
        "validation and test) and a new pool. The paper gives no number of rows. Diversity is "
        "measured on training rows, and a tied vote costs half an error.",
    )
    strategies = pd.DataFrame(
        {
            "stage 1": row.strategy,
            "mean error": fixed(row.mean, 4),
            "standard deviation": fixed(row.std, 4),
            "in the low-error region": f"{row.low_share:.1%}",
            "draws led": row.leads,
        }
        for row in mean_strategies(strategy_rows(draws)).itertuples()
    )
    section.table(
        "combinations",
        strategies,
        f"The distributions, as means over {counted(len(draws), 'draw')}. A draw's low-error "
        f"region holds the best {LOW_SHARE:.0%} of the four strategies' combinations together.",
    )
    _add_bounds(section, draws)
    section.figure(
        "pareto-front",
        pareto_front(first["front"], first["pick"]),
        "Stage 1's Pareto front in the first draw. Both objectives are maximised.",
    )


def _add_bounds(section: Section, draws: Sequence[Mapping[str, Any]]) -> None:
    table = pd.DataFrame(
        {
            "selected by": RULES[row.rule],
            "stage 1": row.strategy,
            "validation error": fixed(row.validation_error, 4),
            "test error": fixed(row.test_error, 4),
            "bound": fixed(row.bound, 4) or "sample too small",
            "draws with an estimate": f"{row.estimable} of {len(draws)}",
            "worst-case bound": fixed(row.worst_case, 4),
        }
        for row in summarise_bounds(draws).itertuples()
    )
    section.table(
        "theorem-2",
        table,
        "Theorem 2's bound on the expected test error. It needs the share of combinations with "
        f"the selected validation error, which takes {FEWEST_HITS} of them in each draw's sample. "
        "The lowest common error is the lowest that has so many. The worst case assumes that "
        "only one combination has the selected error.",
    )
