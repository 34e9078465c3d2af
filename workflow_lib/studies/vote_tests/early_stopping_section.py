"""Rule early_stopping_section: early stopping against a fixed ensemble and against the limit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workflow_lib.artifacts import save_record
from workflow_lib.core.job import Job
from workflow_lib.core.voting import class_counts
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed
from workflow_lib.sequential.posterior import win_lower_bound, win_probability
from workflow_lib.sequential.stopping import RULES, Poll, poll_votes, stopping_table
from workflow_lib.studies.vote_tests.cases import Record, job_cases, percent
from workflow_lib.studies.vote_tests.plots import open_rows, stopping_rules
from workflow_lib.studies.vote_tests.published import CREDIT, Published, mean_table, within_points
from workflow_lib.studies.vote_tests.sections import add_ranks, add_scores, what_was_run
from workflow_lib.studies.vote_tests.settings import SectionSettings

SLIDE_RIVALS = [5, 3, 2, 1]
ERRORS = {"error_fixed": "fixed", "error_stopped": "stopped", "error_limit": "limit"}
SETTLED = {"reached": "% reaching α", "asked": "members asked"} | {
    column: f"error: {name}" for column, name in ERRORS.items()
}
DISAGREEMENTS = {"disagreement_fixed": "fixed", "disagreement_stopped": "stopped"}
EVERY_ROW = {"error_all": "error: all members"} | {
    f"{rule}_{column}": f"{rule}: {heading}"
    for rule in RULES
    for column, heading in (("asked", "asked"), ("error", "error"), ("changed", "% changed"))
}


def run(job: Job[SectionSettings]) -> None:
    cases, confidence = job_cases(job), job.settings.confidence
    size = cases[0].size
    tables = {alpha: stopping_table(size, alpha) for alpha in job.settings.confidences}
    finite = stopping_table(size, confidence, "finite")
    measured, by_alpha, still_open = [], [], []
    for case in cases:
        for split, votes, limit in case.records("votes", "limit"):
            where = {"dataset": case.dataset, "split": split}
            recorded = votes["predictions"], votes["n_classes"]
            polls = {alpha: poll_votes(*recorded, table) for alpha, table in tables.items()}
            settled = {alpha: _on_settled_rows(poll, votes, limit) for alpha, poll in polls.items()}
            by_rule = {"infinite": polls[confidence], "finite": poll_votes(*recorded, finite)}
            measured.append(where | settled[confidence] | _on_every_row(by_rule, votes))
            by_alpha += [where | {"α": alpha} | own for alpha, own in settled.items()]
            still_open.append(_open_rows(polls[confidence], size).assign(**where))

    splits, published = (
        pd.DataFrame(measured),
        Published.table("stopping", job.settings.published),
    )
    section = Section("Early stopping", "early-stopping")
    _add_answers(section, splits, published, size, confidence)
    section.text(f"{what_was_run(cases, bool(published))} α is {confidence:g}.")
    if published:
        section.text(f"{CREDIT} They are for random forests of 101 trees and α = 0.99.")
    _add_settled_rows(section, splits, published, pd.DataFrame(by_alpha), job.settings.level)
    _add_every_row(section, splits, pd.concat(still_open), size)
    _add_rules(section, size, confidence)
    section.download("splits", splits, "Every repeat's figures.")
    save_record(job.output, section.record())


def _on_settled_rows(poll: Poll, votes: Record, limit: Record) -> dict[str, float]:
    """The columns of the slides' tables, which cover only the rows that reach α."""
    settled = poll.stopped
    measured = dict.fromkeys([*SETTLED, *DISAGREEMENTS], np.nan) | {"reached": percent(settled)}
    if settled.any():
        measured["asked"] = asked = float(poll.asked[settled].mean())
        as_many = class_counts(votes["predictions"][: round(asked)], votes["n_classes"])
        in_the_limit = limit["counts"].argmax(axis=1)
        for name, given in (("fixed", as_many.argmax(axis=1)), ("stopped", poll.predictions)):
            measured[f"error_{name}"] = percent((given != votes["y"])[settled])
            measured[f"disagreement_{name}"] = percent((given != in_the_limit)[settled])
        measured["error_limit"] = percent((in_the_limit != votes["y"])[settled])
    return measured


def _on_every_row(polls: Mapping[str, Poll], votes: Record) -> dict[str, float]:
    majority = class_counts(votes["predictions"], votes["n_classes"]).argmax(axis=1)
    measured = {"error_all": percent(majority != votes["y"])}
    for rule, poll in polls.items():
        measured[f"{rule}_asked"] = float(poll.asked.mean())
        measured[f"{rule}_error"] = percent(poll.predictions != votes["y"])
        measured[f"{rule}_changed"] = percent(poll.predictions != majority)
    return measured


def _open_rows(poll: Poll, size: int) -> pd.DataFrame:
    settled = np.bincount(poll.asked[poll.stopped], minlength=size + 1).cumsum()
    return pd.DataFrame({"asked": range(size + 1), "open": 100 - 100 * settled / len(poll.stopped)})


def _add_answers(
    section: Section, splits: pd.DataFrame, published: Published, size: int, confidence: float
) -> None:
    by_dataset = splits.groupby("dataset").mean()
    means = by_dataset.mean()
    section.answer(
        f"At α = {confidence:g}, early stopping asks {fixed(means['infinite_asked'], 1)} of "
        f"{size:,} members on average, and changes {fixed(means['infinite_changed'], 2)}% of the "
        f"labels. The test error is {fixed(means['infinite_error'], 2)}%, against "
        f"{fixed(means['error_all'], 2)}% with all members."
    )
    for column, subject, gap, unit in (
        ("reached", "The share of rows that reach α", 3, "point"),
        ("asked", "The number of trees asked about those rows", 2, "tree"),
    ):
        pairs = published.beside(by_dataset[column], column)
        if len(pairs):
            section.answer(within_points(subject, pairs, gap, unit))


def _add_settled_rows(
    section: Section,
    splits: pd.DataFrame,
    published: Published,
    by_alpha: pd.DataFrame,
    level: float,
) -> None:
    section.heading("On the rows that reach α")
    section.text(
        "Every column after the share that reaches α covers those rows alone, which are the easier "
        "ones. “Stopped” is early stopping. “Fixed” asks the same members about every row, as many "
        "as early stopping asks on average."
    )
    spread = "mean ± standard deviation over the repeats."
    section.table(
        "settled-rows",
        mean_table(splits, SETTLED, published),
        published.caption(f"Cost, and test error in percent: {spread}"),
    )
    section.table(
        "disagreement",
        mean_table(splits, DISAGREEMENTS, published),
        published.caption(f"Disagreement with the limit in percent: {spread}"),
    )
    add_ranks(section, "ranks", splits, ERRORS, level)
    headings = SETTLED | {name: f"disagreement: {text}" for name, text in DISAGREEMENTS.items()}
    means = by_alpha.groupby(["α", "dataset"])[list(headings)].mean().groupby("α").mean()
    table = means.map(fixed, digits=2).rename(columns=headings, index="{:g}".format).reset_index()
    section.table("by-confidence", table, "The dependence on α: means over the data sets.")


def _add_every_row(section: Section, splits: pd.DataFrame, shares: pd.DataFrame, size: int) -> None:
    section.heading("On every row")
    means = splits.groupby("dataset")[list(EVERY_ROW)].mean().map(fixed, digits=2)
    section.table(
        "every-row",
        means.rename(columns=EVERY_ROW).rename_axis("data set").reset_index(),
        "What a user gets: rows that never reach α ask every member. The rule “infinite” aims at "
        "the limit, and “finite” at the vote of all members. Means over the repeats.",
    )
    section.figure(
        "open-rows",
        open_rows(shares.groupby(["dataset", "asked"])["open"].mean().reset_index()),
        "The rows that have not reached α after so many members, a line per data set.",
    )
    add_scores(section, splits, "stop_never", "error_all", size)
    for rule in RULES:
        add_scores(section, splits, f"stop_{rule}", f"{rule}_error", f"{rule}_asked")


def _add_rules(section: Section, size: int, confidence: float) -> None:
    section.heading("The rules")
    needed = {rule: pd.Series(stopping_table(size, confidence, rule).needed) for rule in RULES}
    bound = pd.DataFrame({"votes": range(21)})
    bound["exact"] = [win_probability([votes, *SLIDE_RIVALS], 0) for votes in bound["votes"]]
    bound["bound"] = [win_lower_bound([votes, *SLIDE_RIVALS], 0) for votes in bound["votes"]]
    section.figure(
        "rules",
        stopping_rules({rule: votes[votes <= size] for rule, votes in needed.items()}, bound),
        "Left: when each rule stops with two classes. Right: the probability that a class wins in "
        f"the limit, and its lower bound, against four rivals with the votes {SLIDE_RIVALS}.",
    )
