"""Rule shrink_section: shrunk forests against their own first trees, and against the whole."""

import numpy as np
import pandas as pd

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.core.words import counted, listed
from workflow_lib.plots.shrinking import error_against_trees, excess_by_dataset
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed, p_value
from workflow_lib.stats.paired import corrected_t, signed_rank
from workflow_lib.studies.shrink.gap import gap_closed, gap_interval
from workflow_lib.studies.shrink.settings import SectionSettings

FULL = "full_forest"
TIE = 1e-9


def run(job: Job[SectionSettings]) -> None:
    scores = pd.DataFrame(
        [row for path in job.inputs["scores"] for row in load_record(path)["scores"]]
    )
    sizes, n_trees = job.settings.shrink.sizes, job.settings.shrink.trees
    errors = scores.pivot(index=["dataset", "split"], columns="method", values="test_error")
    means = errors.groupby("dataset").mean()
    lead = min(sizes, key=lambda size: abs(size - 10))

    section = Section("Shrinking", "shrink")
    for size in sizes:
        section.answer(_finding(means, size, n_trees))
    section.text(
        f"Each split fits {n_trees} trees ({job.settings.shrink.forest.replace('_', ' ')}) on "
        "all its rows but the test rows, and shrinks them with those same rows. The baseline is "
        "the forest's first k trees, which is what retraining with k trees gives."
    )
    section.table(
        "gap",
        pd.DataFrame([_gap_row(errors, means, size) for size in sizes]),
        "Test error, averaged over splits and then over data sets. The interval resamples the "
        "splits, so it says nothing of other data sets. Wins, ties and losses count data sets, "
        "against the first trees; p is from Wilcoxon's signed-rank test over data sets.",
    )
    first, shrunk = (
        pd.Series({size: means[f"{kind}_{size}"].mean() for size in sizes})
        for kind in ("first", "shrink")
    )
    section.figure(
        "error-against-size",
        error_against_trees(first, shrunk, means[FULL].mean(), n_trees, "Mean test error"),
        "Means over data sets.",
    )
    section.table(
        "measures",
        _measures(scores, sizes, n_trees),
        "Means over data sets. Agreement is with the full forest's labels, and bytes are those of "
        "a pickle, as a share of the full forest's. A probability of 0 for the true class adds 36 "
        "to a row's log loss, which hits few untouched trees hardest.",
    )
    section.heading("By data set")
    excess = means.sub(means[FULL], axis=0)
    section.figure(
        "by-dataset",
        excess_by_dataset(excess[f"first_{lead}"], excess[f"shrink_{lead}"], lead),
        f"{counted(lead, 'tree')} against all {n_trees}. Further left is better.",
    )
    _add_losses(section, errors, scores, sizes, job.settings.level)
    _add_errors(section, means, sizes, n_trees)
    section.add_scores(scores.drop(columns="test_ratio"))
    save_record(job.output, section.record())


def _trio(size: int) -> list[str]:
    return [f"first_{size}", f"shrink_{size}", FULL]


def _losing(means: pd.DataFrame, size: int) -> list[str]:
    return list(means.index[means[f"shrink_{size}"] - means[f"first_{size}"] > TIE])


def _finding(means: pd.DataFrame, size: int, n_trees: int) -> str:
    first, ours, full = means[_trio(size)].mean()
    share, losing = gap_closed(first, ours, full), _losing(means, size)
    if ours > first - TIE:
        outcome = "shrinking is no better than keeping the first trees"
    elif np.isnan(share):
        outcome = "the first trees were already as good as all"
    else:
        outcome = f"shrinking closes {share:.0%} of the gap"
    where = listed(losing, most=8) if losing else "no data set"
    return (
        f"Shrunk to {counted(size, 'tree')}, the mean test error is {ours:.4f}, against "
        f"{first:.4f} for the first {size} and {full:.4f} for all {n_trees}: {outcome}. "
        f"It loses to the first {size} on {where}."
    )


def _gap_row(errors: pd.DataFrame, means: pd.DataFrame, size: int) -> dict[str, object]:
    first, ours, full = (means[name] for name in _trio(size))
    share = gap_closed(first.mean(), ours.mean(), full.mean())
    low, high = gap_interval(errors[_trio(size)], named_rng(0, "gap", size))
    wins, losses = int((first - ours > TIE).sum()), len(_losing(means, size))
    return {
        "trees": size,
        "first trees": fixed(first.mean(), 4),
        "shrunk": fixed(ours.mean(), 4),
        "full forest": fixed(full.mean(), 4),
        "gap closed": "" if np.isnan(share) else f"{share:.1%}",
        "95% interval": "" if np.isnan(low) else f"{low:.0%} to {high:.0%}",
        "wins": wins,
        "ties": len(means) - wins - losses,
        "losses": losses,
        "p": p_value(signed_rank(ours, first)[0]) if len(means) > 1 else "",
    }


def _names(sizes: list[int], n_trees: int) -> dict[str, str]:
    names: dict[str, str] = {}
    for size in sizes:
        names |= {f"first_{size}": f"first {size}", f"shrink_{size}": f"shrunk {size}"}
    return {**names, FULL: f"all {n_trees}"}


def _measures(scores: pd.DataFrame, sizes: list[int], n_trees: int) -> pd.DataFrame:
    measures = ["test_error", "balanced_error", "log_loss", "agreement"]
    means = scores.groupby(["dataset", "method"])[[*measures, "bytes"]].mean()
    means["bytes"] = means["bytes"].div(means["bytes"].xs(FULL, level="method"), level="dataset")
    names = _names(sizes, n_trees)
    overall = means.groupby("method").mean().loc[list(names)]
    shown = {name.replace("_", " "): overall[name].map("{:.4f}".format) for name in measures}
    shares = overall["bytes"].map("{:.1%}".format)
    return pd.DataFrame({"model": list(names.values()), **shown, "bytes": shares})


def _add_losses(
    section: Section, errors: pd.DataFrame, scores: pd.DataFrame, sizes: list[int], level: float
) -> None:
    ratios, rows = scores.groupby("dataset")["test_ratio"].mean(), []
    for size in sizes:
        for name in _losing(errors.groupby("dataset").mean(), size):
            first, ours = (errors.loc[name, method] for method in _trio(size)[:2])
            p = corrected_t(ours, first, ratios[name])[0] if len(ours) > 1 else np.nan
            shown = {"first trees": fixed(first.mean(), 4), "shrunk": fixed(ours.mean(), 4)}
            significant = "" if np.isnan(p) else "yes" if p < level else "no"
            tested = {"p": p_value(p), "significant": significant}
            rows.append({"trees": size, "data set": name, **shown, **tested})
    if rows:
        caption = (
            "Where shrinking loses: every mean test error above that of the first trees. p is from "
            f"the corrected resampled t-test over splits, judged at level {level:g}."
        )
        section.table("losses", pd.DataFrame(rows), caption)


def _add_errors(section: Section, means: pd.DataFrame, sizes: list[int], n_trees: int) -> None:
    names = _names(sizes, n_trees)
    table = pd.concat([means, means.mean().to_frame("mean").T])[list(names)]
    bold = np.zeros((len(table), len(names) + 1), dtype=bool)
    gaps = table.iloc[:, 0:-1:2].to_numpy() - table.iloc[:, 1::2].to_numpy()
    bold[:, 1:-1:2], bold[:, 2::2] = gaps < -TIE, gaps > TIE
    shown = table.map("{:.4f}".format).rename(columns=names).rename_axis("data set").reset_index()
    caption = "Mean test error. The lower of each pair of one size is bold."
    section.table("errors", shown, caption, bold=bold, footer=1)
