"""The answer in words: which pruner is best, whether that is significant, and at what size."""

from collections.abc import Iterator

import pandas as pd

from workflow_lib.core.metric import Metric
from workflow_lib.core.words import counted, listed
from workflow_lib.metrics import metric_named
from workflow_lib.report.words import p_equals
from workflow_lib.stats.comparison import MethodComparison
from workflow_lib.stats.coverage import Coverage

TESTS = {
    "signed-rank": "Wilcoxon's signed-rank test over the data sets",
    "corrected t": "the corrected resampled t-test over the splits",
    "5x2": "the combined 5×2 cross-validated F test",
}
NAMED = 6  # A longer list of names ends in a count.


def missing_scores(coverage: Coverage, pool: str | None) -> str:
    """Name what is missing, and what the ranks and tests do about it."""
    datasets: dict[str, list[str]] = {}
    for cell in coverage.missing:
        datasets.setdefault(cell["method"], []).append(cell["dataset"])
    gaps = "; ".join(
        f"{_name(name)} on {listed(own, NAMED)}" for name, own in sorted(datasets.items())
    )
    where = "" if pool is None else f" in the pool {pool}"
    text = f"Scores are missing{where}: {gaps}."
    if not coverage.methods:
        return f"{text} Nothing is left to compare."
    for kind, names in (
        ("method", coverage.left_out_methods),
        ("data set", coverage.left_out_datasets),
    ):
        if names:
            plural = "s" * (len(names) > 1)
            text += f" All means, ranks and tests leave out the {kind}{plural} {listed(names)}."
    return text


def score_warnings(scores: pd.DataFrame, metrics: list[str], pool: str | None) -> Iterator[str]:
    """Name each metric that is undefined somewhere, and each method that says only one thing."""
    where = "" if pool is None else f" in the pool {pool}"
    for metric in map(metric_named, metrics if len(scores) else ()):
        if len(undefined := scores[scores[f"test_{metric.name}"].isna()]):
            cause = "it gave no finite number" if metric.reference else "the test rows lack a class"
            yield (
                f"The {metric.label} is undefined{where} on {_splits(undefined)}, as {cause}. "
                "Those splits are left out of its means, ranks and tests."
            )
    if len(constant := constant_rows(scores)):
        counts = constant.groupby("method").size().sort_values(ascending=False, kind="stable")
        worst, *others = counts.index
        splits = _splits(constant[constant["method"] == worst])
        verb = "do" if len(others) > 1 else "does"
        also = f" So {verb} {listed(map(_name, others))}, on some splits." * bool(others)
        yield f"{_name(worst)} predicts only the commonest class{where} on {splits}.{also}"


def constant_rows(scores: pd.DataFrame) -> pd.DataFrame:
    """The scores of selections that give every test row the commonest class."""
    return scores[scores["is_constant"].eq(True)] if "is_constant" in scores else scores[:0]


def _splits(scores: pd.DataFrame) -> str:
    counts = scores.groupby("dataset")["split"].nunique()
    return listed((f"{counted(count, 'split')} of {name}" for name, count in counts.items()), NAMED)


def variants_sentence(scores: pd.DataFrame, metric: Metric) -> str:
    return (
        f"Swept methods have one rank each: {_names(sorted(scores['family'].dropna().unique()))}. "
        f"On each split, the variant with the best validation {metric.label} stands for its method."
    )


def best_method(comparison: MethodComparison) -> str:
    methods, n_datasets = comparison.methods, comparison.ranking.n_datasets
    best = methods.iloc[0]
    where = counted(n_datasets, "data set") if n_datasets > 1 else comparison.cells["dataset"][0]
    if len(methods) == 1:
        result = _result(comparison, best)
        return f"{_name(best['method'])}, the only method compared, has {result} on {where}."
    tied = methods["method"][methods["rank"] == best["rank"]].tolist()
    among = f"{len(methods)} methods on {where}"
    if len(tied) > 1:
        shared = f"{_names(tied)} share the best rank of {among}"
        return f"{shared}. {_name(best['method'])} has {_result(comparison, best)}."
    rank = f"an average rank of {best['rank']:.2f}, and " if n_datasets > 1 else ""
    return (
        f"{_name(best['method'])} is the best of {among}, with {rank}{_result(comparison, best)}."
    )


def significance(comparison: MethodComparison) -> str:
    """Whether the best method's lead is significant.

    It was chosen by looking at all methods, so the correction is for all pairs.
    """
    if comparison.test is None:
        return "One split of one data set is too little for a test of significance."
    obstacle = too_few(comparison, len(comparison.pairs))
    if obstacle and not comparison.uses_nemenyi:
        return obstacle
    best, *others = comparison.methods["method"]
    beaten, alike, ahead = (
        [other for other in others if comparison.outcome(best, other) == sign]
        for sign in (-1, 0, 1)
    )
    parts = []
    if beaten:
        everyone = len(beaten) == len(others) > 1
        parts.append(f"is significantly better than {'all others' if everyone else _names(beaten)}")
    if alike:
        parts.append(f"shows no significant difference from {_names(alike)}")
    if ahead:
        parts.append(f"is significantly worse than {_names(ahead)}")
    found = f"{_name(best)} {'; it '.join(parts)} ({post_hoc_test(comparison)})."
    return f"{found} {obstacle}" if obstacle else found


def post_hoc_test(comparison: MethodComparison) -> str:
    """The test behind `comparison.outcome`."""
    level = f"at level {comparison.ranking.level:g}"
    if comparison.uses_nemenyi:
        return f"the Friedman and Nemenyi tests {level}"
    return f"{TESTS[str(comparison.test)]} {level}, with Holm's correction for all pairs"


def too_few(comparison: MethodComparison, family: int) -> str | None:
    """Say so if not even a win on every data set would be significant among `family` tests."""
    n_datasets, level = comparison.ranking.n_datasets, comparison.ranking.level
    if not comparison.has_too_few_datasets(family):
        return None
    return (
        f"{n_datasets} data sets are too few for the signed-rank test to find a significant "
        f"difference at level {level:g} among {counted(family, 'pair')} of methods."
    )


def against_reference(comparison: MethodComparison) -> str:
    """The best method against the reference, by the same test as against any other."""
    best, reference = comparison.best, str(comparison.reference)
    pair = comparison.pairs.set_index(["method", "other"]).loc[best, reference]
    p = None if comparison.uses_nemenyi else pair["holm_p"]
    tally = _tally(comparison, pair["wins"], p, comparison.outcome(best, reference))
    return (
        f"The reference, {_name(reference)}, has {_result(comparison, comparison.of(reference))}. "
        f"Against it, {_name(best)} {tally}."
    )


def retrained_forest(comparison: MethodComparison, rival: str, sized_like: str) -> str:
    """How the comparison's reference, the retrained forest, does against `rival`."""
    forest = comparison.of(str(comparison.reference))
    row = comparison.against_reference.set_index("method").loc[rival]
    return (
        f"A new random forest as large as {_name(sized_like)}, trained on the training and "
        f"validation rows together ({comparison.reference}), has {_result(comparison, forest)}. "
        f"Against {_name(rival)} ({comparison.of(rival)[comparison.metric.name]:.4f}) it "
        f"{_tally(comparison, row['losses'], row['holm_p'], -row['outcome'])}."
        + (" If you can retrain, try that first." if row["outcome"] > 0 else "")
    )


def _name(method: str) -> str:
    """In a sentence, "better than all" would mean something else."""
    return "“all”" if method == "all" else method


def _names(methods: list[str]) -> str:
    return listed(map(_name, methods), NAMED)


def _result(comparison: MethodComparison, method: pd.Series) -> str:
    metric = comparison.metric
    return (
        f"a mean test {metric.label} of {method[metric.name]:.4f} at {method['size']:.1f} members"
    )


def _tally(comparison: MethodComparison, wins: int, p: float | None, outcome: int) -> str:
    n_datasets = comparison.ranking.n_datasets
    better = (
        f"{'higher' if comparison.metric.higher_is_better else 'lower'} {comparison.metric.label}"
    )
    text = f"has the {better} on {wins:.0f} of {counted(n_datasets, 'data set')}"
    if n_datasets == 1:
        text = f"{'has' if wins else 'does not have'} the {better}"
    if comparison.test is None:
        return text
    verdict = {-1: "significantly better", 0: "no significant difference", 1: "significantly worse"}
    evidence = "" if p is None else f" (Holm-corrected {p_equals(p)})"
    return f"{text}: {verdict[outcome]}{evidence}"
