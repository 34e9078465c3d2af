"""The tables and figures that rank and test the pruners of one pool."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workflow_lib.core.words import listed
from workflow_lib.metrics import metric_named
from workflow_lib.plots.critical_difference import critical_difference_diagram
from workflow_lib.report.error_tables import SUMMARY, error_table, marks_sentence
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed, friedman_sentence, p_value
from workflow_lib.stats.comparison import MethodComparison
from workflow_lib.stats.coverage import Coverage
from workflow_lib.stats.ranks import alike_strays
from workflow_lib.studies.pruning import findings
from workflow_lib.studies.pruning.plots import (
    differences,
    error_against_size,
    ordering_curves,
    three_costs,
)

OUTCOMES = {-1: "better", 0: "no significant difference", 1: "worse"}


def add_missing(section: Section, coverage: Coverage, pool: str | None) -> None:
    section.warning(findings.missing_scores(coverage, pool))
    section.table("missing", pd.DataFrame(coverage.missing), "The scores that are missing.")


def add_constant(section: Section, scores: pd.DataFrame) -> None:
    if len(constant := findings.constant_rows(scores)):
        counts = constant.groupby(["method", "dataset"]).size().reset_index(name="splits")
        caption = "The splits on which a method predicts only the commonest class."
        table = counts.rename(columns={"dataset": "data set"})
        section.table("commonest-class", table, caption, folded=True)


def add_overview(section: Section, comparison: MethodComparison) -> None:
    """The answers, the table of methods and the ranks."""
    several = len(comparison.methods) > 1
    best = findings.best_method(comparison)
    section.answer(f"{best} {findings.significance(comparison)}" if several else best)
    if comparison.reference not in (None, comparison.best):
        section.answer(findings.against_reference(comparison))
    methods, metric = comparison.methods, comparison.metric
    table = pd.DataFrame(
        {
            "method": methods["method"],
            "average rank": _fixed(methods["rank"], 2),
            "count of the best": methods["best"],
            f"test {metric.label}": _fixed(methods[metric.name], 4),
            f"validation {metric.label}": _fixed(methods[f"validation_{metric.name}"], 4),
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
        f"at least as good in test {metric.label} and size, and better in one.",
    )
    section.text(friedman_sentence(comparison.ranking, comparison.uses_nemenyi))
    if comparison.ranking.friedman:
        _add_diagram(section, comparison)


def _add_diagram(section: Section, comparison: MethodComparison) -> None:
    caption = (
        f"Average ranks by test {comparison.metric.label}; 1 is best. A bar joins methods that "
        f"cannot be told apart by {findings.post_hoc_test(comparison)}."
    )
    if alike_strays(comparison.ranking.ranks, comparison.alike):
        caption += " Nor can the method at a dotted line's full dot from those at its rings."
    alike = None if comparison.uses_nemenyi else comparison.alike
    diagram = critical_difference_diagram(comparison.ranking, alike=alike)
    section.figure("critical-difference", diagram, caption)


def add_other_metrics(
    section: Section, comparison: MethodComparison, scores: pd.DataFrame, names: list[str]
) -> None:
    """Every metric's mean, if there is more to show than the first."""
    metrics = [metric_named(name) for name in dict.fromkeys([*names, "error"])]
    for own in (metric for metric in metrics if metric.reference):
        better = "higher" if own.higher_is_better else "lower"
        section.text(f"{own.label} is this study's own metric, and {better} is better.")
    if len(metrics) == 1:
        return
    by_dataset = scores.groupby(["method", "dataset"])[[f"test_{one.name}" for one in metrics]]
    means = by_dataset.mean().groupby("method").mean().loc[comparison.methods["method"]]
    losses = means * [metric.as_loss(1) for metric in metrics]
    section.table(
        "metrics",
        means.set_axis([one.label for one in metrics], axis=1).map(fixed, digits=4).reset_index(),
        "Each metric on the test rows, as a mean over the data sets. The best of each is bold. "
        "With two classes, the positive one is the second in sorted order, or the first if that "
        "has under a quarter of the rows. With more, each class counts equally against the rest.",
        bold=np.pad(losses <= losses.min() + 1e-12, ((0, 0), (1, 0))),
    )


def add_tests(section: Section, comparison: MethodComparison) -> None:
    """Each method against the reference, and all pairs."""
    if comparison.pairs.empty or comparison.test is None:
        return
    section.heading("Paired tests")
    test, level = findings.TESTS[comparison.test], comparison.ranking.level
    favourable = "positive" if comparison.metric.higher_is_better else "negative"
    if comparison.reference is None:
        section.text("The reference method lacks scores, so nothing is tested against it.")
    else:
        if obstacle := findings.too_few(comparison, len(comparison.against_reference)):
            section.text(f"{obstacle} See the tests within each data set, below.")
        section.table(
            "tests",
            _tests_table(comparison.against_reference).drop(columns="against"),
            f"Each method against the reference, {comparison.reference}, by {test} with Holm's "
            f"correction, at level {level:g}. A {favourable} difference in test "
            f"{comparison.metric.label} favours the method. Wins, ties and losses count data sets. "
            "The correction is for these comparisons only, and milder than that for all pairs.",
        )
    pairs = comparison.pairs.assign(outcome=comparison.pairs["outcome"].map(OUTCOMES))
    caption = "Every pair of methods by the same test, with Holm's correction for all pairs."
    section.download("pairs", pairs, caption)


def add_tradeoff(section: Section, comparison: MethodComparison) -> None:
    methods, metric = comparison.methods, comparison.metric
    if len(methods) < 2:
        return
    title = metric.label[0].upper() + metric.label[1:]
    section.heading(f"{title}, size and time")
    front = f"Blue methods are on the front of {metric.label} and size."
    section.figure(
        "error-against-size",
        error_against_size(methods, metric),
        f"{title} against size. {front} A triangle, if any, lies beyond the scale. A dot that "
        "would cover another is moved sideways, and a line ties it to its place.",
    )
    if 2 * methods["size"].round(6).duplicated(keep=False).sum() >= len(methods):
        reference = comparison.reference or comparison.best
        scores = comparison.grid(metric.name)[methods["method"]]
        section.figure(
            "differences",
            differences(scores.sub(scores[reference], axis=0), reference, metric),
            "Sizes are equal, so here is each method against the reference, best rank first. A "
            "grey dot is one data set, and the diamond is their mean.",
        )
    caption = f"The three costs, best rank first. {front}"
    section.figure("front", three_costs(methods, metric), caption)


def add_curves(
    section: Section, comparison: MethodComparison, curves: Mapping[str, np.ndarray]
) -> None:
    """The metric against size for those of the compared methods that order the pool."""
    ordered = {name: curves[name] for name in comparison.methods["method"] if name in curves}
    if not ordered:
        return
    section.figure(
        "curves",
        ordering_curves(ordered, comparison.methods, comparison.metric),
        f"Test {comparison.metric.label} of the first members in each ordering method's order, "
        "with the other orders in grey. The dot is the method's own result. It may lie off the "
        "curve, because each split has its own size. No method sees these curves.",
    )
    points = [(name, *point) for name, own in ordered.items() for point in enumerate(own, 1)]
    table = pd.DataFrame(points, columns=["method", "size", f"test_{comparison.metric.name}"])
    section.download("curves", table, "The curves as numbers.")


def add_datasets(section: Section, comparison: MethodComparison) -> None:
    """Scores and sizes on each data set."""
    section.heading("Each data set")
    reference, metric = comparison.reference, comparison.metric
    methods = sorted(comparison.methods["method"], key=lambda name: name != reference)
    sizes = comparison.grid("size")[methods]
    layout = comparison.cells, comparison.methods, sizes.index.tolist(), methods
    caption = (
        f"Test {metric.label} over the splits (mean ± standard deviation); each row's "
        f"{'highest' if metric.higher_is_better else 'lowest'} is bold."
    )
    outcome, marks = _marks(comparison)
    if (comparison.cells["splits"] < 2).any():
        marks += " One split is too few for a deviation or a test within its data set."
    table, bold = error_table(*layout, outcome, metric)
    section.table("errors", table, f"{caption} {marks.strip()}", bold=bold, footer=len(SUMMARY))
    if comparison.cells["rank_sum_p"].notna().any() and not comparison.has_folds:
        table, bold = error_table(*layout, "corrected_t_outcome", metric)
        section.table(
            "errors-corrected-t",
            table,
            f"The same, marked by {_paired_tests(comparison)}. Unlike the rank-sum test, it "
            "allows for splits being paired and overlapping.",
            bold=bold,
            footer=len(SUMMARY),
            folded=True,
        )
    table = sizes.map(lambda size: fixed(size, 1))
    table.insert(0, "data set", sizes.index, allow_duplicates=True)
    section.table("sizes", table, "Mean number of members kept.", folded=True)
    section.download("cells", comparison.cells, "Every cell and its tests, unrounded.")


def _paired_tests(comparison: MethodComparison) -> str:
    tests = listed(findings.TESTS[name] for name in comparison.cell_tests)
    return f"{tests} with Holm's correction in each row"


def _marks(comparison: MethodComparison) -> tuple[str, str]:
    """The column of the cells' marks, and a sentence on them.

    Random splits get the rank-sum test, as in the pruning literature. Folds get their own test.
    """
    outcome, test = "rank_sum_outcome", "Wilcoxon's rank-sum test"
    if comparison.has_folds:
        outcome, test = "corrected_t_outcome", _paired_tests(comparison)
    if comparison.cells["rank_sum_p"].isna().all():
        return outcome, ""
    return outcome, marks_sentence(str(comparison.reference), test, comparison.ranking.level)


def add_retrained(section: Section, forests: MethodComparison, best: str, sized_like: str) -> None:
    """The retrained forest against the best pruner and the reference, apart from their ranks."""
    section.answer(findings.retrained_forest(forests, best, sized_like))
    section.heading("Retraining instead of pruning")
    forest = str(forests.reference)
    rivals = forests.against_reference["method"].tolist()
    datasets, (outcome, marks) = forests.grid("size").index.tolist(), _marks(forests)
    layout = forests.cells, forests.methods, datasets, [forest, *rivals]
    table, bold = error_table(*layout, outcome, forests.metric)
    # These few are not the pruners' field, so ranks among them would mislead.
    kept = np.arange(len(table)) != len(datasets) + list(SUMMARY).index("average rank")
    section.table(
        "retrained",
        table[kept],
        f"Test {forests.metric.label} of {forest}: a plain random forest with as many trees as "
        f"{sized_like} kept, trained on the training and validation rows together, which averages "
        f"its trees' probabilities. It is no pruner, and has no rank. {marks}",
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
