"""What the sections on parallel ensembles say alike: what was run, and how methods rank."""

from collections.abc import Mapping, Sequence

import pandas as pd

from workflow_lib.plots.critical_difference import critical_difference_diagram
from workflow_lib.report.section import Section
from workflow_lib.report.words import friedman_sentence
from workflow_lib.stats.ranks import rank_methods
from workflow_lib.studies.vote_tests.cases import Case
from workflow_lib.studies.vote_tests.published import PUBLISHED_LIMIT, PUBLISHED_REPEATS, by_value


def what_was_run(cases: Sequence[Case], published: bool, grows: bool = False) -> str:
    """Describe cases of one kind of pool, and how they fall short of the published protocol."""
    first = cases[0]
    text = (
        f"Pools of the kind {first.kind}, with {'at most ' * grows}{first.size:,} members; "
        f"{by_value(((case.dataset, case.splits) for case in cases), 'repeat')}."
    )
    limits = [(case.dataset, case.limit_size) for case in cases if case.limit_size]
    if limits:
        text += f" The limit is a separate ensemble of {by_value(limits, 'member')}."
    if published and is_scaled_down(cases):
        limit = f" and {PUBLISHED_LIMIT:,} members for the limit" if limits else ""
        text += f" The full protocol has {PUBLISHED_REPEATS} repeats{limit}."
    return text


def is_scaled_down(cases: Sequence[Case]) -> bool:
    return any(
        case.splits < PUBLISHED_REPEATS or (case.limit_size or PUBLISHED_LIMIT) < PUBLISHED_LIMIT
        for case in cases
    )


def add_ranks(
    section: Section, name: str, splits: pd.DataFrame, labels: Mapping[str, str], level: float
) -> None:
    """Rank the columns `labels` of `splits` by their mean errors on each data set."""
    means = splits.groupby("dataset")[list(labels)].mean().rename(columns=labels)
    complete = means.dropna()
    if left_out := list(means.index.difference(complete.index)):
        section.text(f"Not ranked, for want of a figure: {', '.join(left_out)}.")
    if len(complete):
        ranking = rank_methods(complete, level)
        caption = f"Average ranks by test error. {friedman_sentence(ranking)}"
        section.figure(name, critical_difference_diagram(ranking), caption)


def add_scores(
    section: Section, splits: pd.DataFrame, method: str, error: str, size: str | int
) -> None:
    """Add one method to scores.csv. `error` names a column in percent, and `size` may name one."""
    scores = splits[["dataset", "split"]].assign(
        method=method,
        test_error=(splits[error] / 100).round(12),
        size=splits[size] if isinstance(size, str) else size,
    )
    section.add_scores(scores.dropna())
