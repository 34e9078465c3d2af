"""The report's section on the pruners of one pool."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workflow_lib.plots.critical_difference import critical_difference_diagram
from workflow_lib.plots.tradeoff import error_against_size, ordering_curves, three_costs
from workflow_lib.report import findings
from workflow_lib.report.error_tables import SUMMARY, error_table, marks_sentence
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed, friedman_sentence, p_value
from workflow_lib.stats.comparison import Comparison
from workflow_lib.stats.coverage import Coverage

OUTCOMES = {-1: "better", 0: "no significant difference", 1: "worse"}


def add_missing(section: Section, coverage: Coverage, pool: str | None) -> None:
    section.warning(findings.missing_scores(coverage, pool))
    section.table("missing", pd.DataFrame(coverage.missing), "The scores that are missing.")


def add_overview(section: Section, comparison: Comparison) -> None:
    """The answers, the table of methods and the ranks."""
    several = len(comparison.methods) > 1
    best = findings.best_method(comparison)
    section.answer(f"{best} {findings.significance(comparison)}" if several else best)
    if comparison.reference not in (None, comparison.best):
        section.answer(findings.against_reference(comparison))
    methods = comparison.methods
    table = pd.DataFrame(
        {
            "method": methods["method"],
            "average rank": _fixed(methods["rank"], 2),
            "count of the best": methods["best"],
            "test error": _fixed(methods["error"], 4),
            "validation error": _fixed(methods["validation_error"], 4),
            "size": _fixed(methods["size"], 1),
            "seconds": _fixed(methods["seconds"], 4),
            "voting": methods["voting"],
            "on the front": methods["on_front"].map({True: "yes", False: ""}),
        }
    )
    section.table(
        "methods",
        table,
        "The methods, best first, as means over the data sets. The run time is that of one "
        "selection (the median over splits), without training the pool. Voting is by majority of "
        "labels or by the average of probabilities. A method is on the front unless another is "
        "at least as good in test error, size and time, and better in one.",
    )
    section.text(friedman_sentence(comparison.ranking))
    if comparison.ranking.friedman:
        section.figure(
            "critical-difference",
            critical_difference_diagram(comparison.ranking),
            "Average ranks by test error; 1 is best. A bar joins methods that the Friedman and "
            f"Nemenyi tests cannot tell apart at level {comparison.ranking.level:g}.",
        )


def add_tests(section: Section, comparison: Comparison) -> None:
    """Each method against the reference, and all pairs."""
    if comparison.pairs.empty or comparison.test is None:
        return
    section.heading("Paired tests")
    test, level = findings.TESTS[comparison.test], comparison.ranking.level
    if comparison.reference is None:
        section.text("The reference method lacks scores, so nothing is tested against it.")
    else:
        if obstacle := findings.too_few(comparison, len(comparison.against_reference)):
            section.text(f"{obstacle} See the tests within each data set, below.")
        section.table(
            "tests",
            _tests_table(comparison.against_reference).drop(columns="against"),
            f"Each method against the reference, {comparison.reference}, by {test} with Holm's "
            f"correction, at level {level:g}. A negative difference in test error favours the "
            "method. Wins, ties and losses count data sets.",
        )
    pairs = comparison.pairs.assign(outcome=comparison.pairs["outcome"].map(OUTCOMES))
    caption = "Every pair of methods by the same test, with Holm's correction for all pairs."
    section.download("pairs", pairs, caption)


def add_tradeoff(section: Section, comparison: Comparison) -> None:
    methods = comparison.methods
    if len(methods) > 1:
        section.heading("Error, size and time")
        front = "Blue methods are on the front of error, size and time."
        section.figure(
            "error-against-size",
            error_against_size(methods),
            f"Error against size. {front} A triangle, if any, lies above the scale.",
        )
        section.figure("front", three_costs(methods), f"The three costs, best rank first. {front}")


def add_curves(section: Section, comparison: Comparison, curves: Mapping[str, np.ndarray]) -> None:
    """Error against size for those of the compared methods that order the pool."""
    ordered = {name: curves[name] for name in comparison.methods["method"] if name in curves}
    if not ordered:
        return
    section.figure(
        "curves",
        ordering_curves(ordered, comparison.methods),
        "Test error of the first members in each ordering method's order, with the other orders "
        "in grey. The dot is the method's own result. It may lie off the curve, because each "
        "split has its own size. No method sees these curves.",
    )
    points = [(name, *point) for name, own in ordered.items() for point in enumerate(own, 1)]
    table = pd.DataFrame(points, columns=["method", "size", "test_error"])
    section.download("curves", table, "The curves as numbers.")


def add_datasets(section: Section, comparison: Comparison) -> None:
    """Errors and sizes on each data set."""
    section.heading("Each data set")
    reference, level = comparison.reference, comparison.ranking.level
    methods = sorted(comparison.methods["method"], key=lambda name: name != reference)
    sizes = comparison.grid("size")[methods]
    layout = comparison.cells, comparison.methods, sizes.index.tolist(), methods
    caption = "Test error over the splits (mean ± standard deviation); each row's lowest is bold."
    tested = comparison.cells["rank_sum_p"].notna().any()
    marks = marks_sentence(str(reference), "Wilcoxon's rank-sum test", level) if tested else ""
    if (comparison.cells["splits"] < 2).any():
        marks += " One split is too few for a deviation or a test within its data set."
    table, bold = error_table(*layout)
    section.table("errors", table, f"{caption} {marks.strip()}", bold=bold, footer=len(SUMMARY))
    if tested:
        table, bold = error_table(*layout, "corrected_t_outcome")
        section.table(
            "errors-corrected-t",
            table,
            "The same, marked by the corrected resampled t-test with Holm's correction in each "
            "row. Unlike the rank-sum test, it allows for splits being paired and overlapping.",
            bold=bold,
            footer=len(SUMMARY),
            folded=True,
        )
    table = sizes.map(lambda size: fixed(size, 1))
    table.insert(0, "data set", sizes.index, allow_duplicates=True)
    section.table("sizes", table, "Mean number of members kept.", folded=True)
    section.download("cells", comparison.cells, "Every cell and its tests, unrounded.")


def add_retrained(section: Section, forests: Comparison, best: str, sized_like: str) -> None:
    """The retrained forest against the best pruner and the reference, apart from their ranks."""
    section.answer(findings.retrained_forest(forests, best, sized_like))
    section.heading("Retraining instead of pruning")
    forest = str(forests.reference)
    rivals = forests.against_reference["method"].tolist()
    datasets = forests.grid("error").index.tolist()
    table, bold = error_table(forests.cells, forests.methods, datasets, [forest, *rivals])
    # These few are not the pruners' field, so ranks among them would mislead.
    kept = np.arange(len(table)) != len(datasets) + list(SUMMARY).index("average rank")
    tested = forests.cells["rank_sum_p"].notna().any()
    marks = marks_sentence(forest, "Wilcoxon's rank-sum test", forests.ranking.level) * int(tested)
    section.table(
        "retrained",
        table[kept],
        f"Test error of {forest}: a plain random forest with as many trees as {sized_like} kept, "
        "trained on the training and validation rows together, which averages its trees' "
        f"probabilities. It is no pruner, and has no rank. {marks}",
        bold=bold[kept],
        footer=len(SUMMARY) - 1,
    )
    if forests.test:
        section.table(
            "retrained-tests",
            _tests_table(forests.against_reference),
            f"Pruners against {forest}, by {findings.TESTS[forests.test]} with Holm's correction.",
        )


def _tests_table(pairs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": pairs["method"],
            "against": pairs["other"],
            "difference": _fixed(pairs["difference"], 4, "+"),
            **{name: pairs[name] for name in ("wins", "ties", "losses")},
            "p": pairs["p"].map(p_value),
            "Holm's p": pairs["holm_p"].map(p_value),
            "outcome": pairs["outcome"].map(OUTCOMES),
        }
    )


def _fixed(values: pd.Series, digits: int, sign: str = "") -> pd.Series:
    return values.map(lambda value: fixed(value, digits, sign))
