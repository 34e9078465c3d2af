"""Rule adequate_size_section: the size that each rule chooses, and how near the limit it comes."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from workflow_lib.artifacts import save_record
from workflow_lib.core.job import Job
from workflow_lib.core.words import counted, listed
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed
from workflow_lib.studies.vote_tests.cases import Case, Record, job_cases, percent
from workflow_lib.studies.vote_tests.plots import by_confidence
from workflow_lib.studies.vote_tests.published import (
    CREDIT,
    Published,
    closeness,
    mean_table,
    median_table,
)
from workflow_lib.studies.vote_tests.sections import (
    add_ranks,
    add_scores,
    is_scaled_down,
    what_was_run,
)
from workflow_lib.studies.vote_tests.settings import SectionSettings
from workflow_lib.studies.vote_tests.size_laws import add_laws

RULES = {
    "unlabelled": "unlabelled test rows",
    "validation": "validation rows",
    "out_of_bag": "out of bag",
    "banfield": "Banfield",
}
MEASURES = ("size", "size_disagreement", "size_error")


def run(job: Job[SectionSettings]) -> None:
    cases, confidence = job_cases(job), job.settings.confidence
    found = pd.DataFrame(row for case in cases for row in _measure(case))
    chosen = found[found["confidence"].isna() | (found["confidence"] == confidence)]
    published = {name: Published.table(name, job.settings.published) for name in MEASURES}

    section = Section("Adequate size", "adequate-size")
    section.text(
        "The doubling procedure starts with 100 members, and grows until its own votes say that it "
        f"gives the limit's label on {100 * confidence:g}% of the rows. It reads those votes on "
        "the test rows without their labels, on validation rows, or out of bag. Banfield's rule "
        "grows until the out-of-bag accuracy stalls. A limit of M members is itself uncertain, "
        "which raises the disagreement of T members by a factor of about √(1 + T/M)."
    )
    if job.settings.published:
        section.text(f"{CREDIT} For bagging they give only the disagreement.")
    kinds = list(dict.fromkeys(case.kind for case in cases))
    for kind in kinds:
        own = [case for case in cases if case.kind == kind]
        rows = chosen[chosen["kind"] == kind]
        _add_answers(section, rows, kind, confidence, published["size"])
        section.heading(f"Pools of the kind {kind}")
        section.text(what_was_run(own, job.settings.published, grows=True))
        if absent := sorted({case.dataset for case in cases} - {case.dataset for case in own}):
            section.text(f"This kind was not run on {listed(absent)}.")
        _add_tables(section, rows, kind, published, job.settings.level)
    if job.settings.published and is_scaled_down(cases):
        section.warning(
            "This run is smaller than the published protocol: it has fewer repeats, or smaller "
            "ensembles standing for the infinite one. Each section says what was run."
        )
    _add_confidences(section, found[found["kind"] == kinds[0]], kinds[0])
    add_laws(section, [case for case in cases if case.kind == kinds[0]], confidence)
    section.download("splits", found, "Every repeat's figures.")
    save_record(job.output, section.record())


def _measure(case: Case) -> Iterator[Record]:
    for split, sizing, limit in case.records("sizing", "limit"):
        where = {"dataset": case.dataset, "kind": case.kind, "split": split}
        in_the_limit = limit["counts"].argmax(axis=1)
        for rule, given in zip(sizing["rules"], sizing["predictions"], strict=True):
            yield (
                where
                | rule
                | {
                    "size_disagreement": percent(given != in_the_limit),
                    "size_error": percent(given != limit["y"]),
                }
            )
        error = percent(in_the_limit != limit["y"])
        yield where | {
            "rule": "limit",
            "size": case.limit_size,
            "capped": False,
            "size_error": error,
        }


def _by_rule(rows: pd.DataFrame, measure: str, kind: str) -> pd.DataFrame:
    """A row per split, and a column per rule, named as in the published tables."""
    wide = rows.pivot(index=["dataset", "split"], columns="rule", values=measure)
    return wide.add_prefix(f"{kind}.").reset_index()


def _rules_in(rows: pd.DataFrame) -> Sequence[str]:
    return [rule for rule in RULES if (rows["rule"] == rule).any()]


def _add_answers(
    section: Section, rows: pd.DataFrame, kind: str, confidence: float, published: Published
) -> None:
    by_rule = rows.groupby(["rule", "dataset"])
    sizes, disagreement = by_rule["size"].median(), by_rule["size_disagreement"].mean()
    lowest, highest = sizes["unlabelled"].min(), sizes["unlabelled"].max()
    span = f"{lowest:,.0f}" + (f" to {highest:,.0f}" if highest > lowest else "")
    shares = [f"{fixed(disagreement[rule].mean(), 2)}% ({RULES[rule]})" for rule in _rules_in(rows)]
    section.answer(
        f"For {kind}, the median adequate size at α = {confidence:g} is {span} members. The mean "
        f"disagreement with the limit is {listed(shares)}."
    )
    for rule in _rules_in(rows):
        pairs = published.beside(sizes[rule], f"{kind}.{rule}")
        if len(pairs):
            close = np.abs(np.log2(pairs["ours"] / pairs["published"])) <= 1
            subject = f"The median size ({RULES[rule]})"
            section.answer(closeness(subject, pairs, close, "a factor of 2", 0))


def _add_tables(
    section: Section, rows: pd.DataFrame, kind: str, published: dict[str, Published], level: float
) -> None:
    headings = {f"{kind}.{rule}": RULES[rule] for rule in _rules_in(rows)}
    with_limit = {f"{kind}.limit": "limit"} | headings
    sizes, disagreements, errors = (_by_rule(rows, measure, kind) for measure in MEASURES)
    if capped := rows.loc[rows["capped"], "dataset"].value_counts().sort_index().to_dict():
        named = listed(f"{name} ({counted(times, 'time')})" for name, times in capped.items())
        section.text(f"A rule was cut short by the largest size on {named}.")
    spread = "in percent: mean ± standard deviation over the repeats."
    section.table(
        f"{kind}-sizes",
        median_table(sizes, headings, published["size"]),
        "The chosen size: median, and lower to upper quartile.",
    )
    section.table(
        f"{kind}-disagreement",
        mean_table(disagreements, headings, published["size_disagreement"]),
        f"Disagreement with the limit {spread}",
    )
    section.table(
        f"{kind}-errors",
        mean_table(errors, with_limit, published["size_error"], digits=2),
        f"Test error {spread}",
    )
    add_ranks(section, f"{kind}-ranks", errors, with_limit, level)
    for rule, own in rows.groupby("rule"):
        add_scores(section, own, f"size_{kind}_{rule}", "size_error", "size")


def _add_confidences(section: Section, found: pd.DataFrame, kind: str) -> None:
    section.heading("The dependence on α")
    groups = found[found["rule"] == "unlabelled"].groupby(["dataset", "confidence"])
    levels = groups.agg(size=("size", "median"), disagreement=("size_disagreement", "mean"))
    levels = levels.reset_index().assign(risk=lambda table: 100 * (1 - table["confidence"]))
    section.figure(
        "by-confidence",
        by_confidence(levels),
        f"The doubling procedure on unlabelled rows, for {kind}: a line per data set.",
    )
