"""The claims of sections 6.2 to 6.5 of the DEP paper, each with its check on our results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from workflow_lib.core.words import listed
from workflow_lib.report.words import p_equals
from workflow_lib.stats.paired import signed_rank
from workflow_lib.studies.dep_paper.first_stage import LOW_SHARE
from workflow_lib.studies.dep_paper.sample import Sample

LABELS = {
    "all": "All",
    "dep": "DEP",
    "dep_rho": "DEP_ρ",
    "dep_random": "DEP_random",
    "dep_margin": "DEP_margin",
    "dep_div": "DEP_div",
    "kappa": "Kappa",
    **{name: name.upper() for name in ("cp", "drep", "md", "ea", "pep", "mdep")},
}
STRONG_RIVALS = ["mdep", "pep"]
WEAKER_RIVALS = ["kappa", "cp", "drep", "md", "ea", "all"]

Finding = tuple[list[bool], str]
"""Whether each part of a claim is true (no parts: it cannot be tested), and the evidence."""


@dataclass(frozen=True)
class Claim:
    """One claim.

    Attributes
    ----------
    basis : str
        The sample of `paper_statistics` that `check` takes, or "figure".
    left_open : str
        What the paper does not specify, and the claim depends on.
    """

    section: str
    text: str
    basis: str
    check: Callable[[Any], Finding]
    left_open: str = ""


def names_of(methods: Iterable[str]) -> str:
    return listed(LABELS[name] for name in methods) or "none"


def _values(values: pd.Series, pattern: str) -> str:
    return ", ".join(f"{LABELS.get(key, key)} {value:{pattern}}" for key, value in values.items())


def _column(sample: Sample, name: str) -> pd.Series:
    """One figure per method, lowest first."""
    values = pd.Series(sample.ranking.ranks) if name == "rank" else sample.means(name).mean()
    return values.sort_values(kind="stable")


def _lowest(values: pd.Series, method: str) -> bool:
    return bool(values[method] < values.drop(method).min())


def _densest(strategies: pd.DataFrame) -> Finding:
    shares, leads = (strategies.set_index("strategy")[name] for name in ("low_share", "leads"))
    return [_lowest(-shares, "2-obj")], (
        f"Share of combinations among the {LOW_SHARE:.0%} lowest errors: {_values(shares, '.1%')}. "
        f"Draws in which each leads: {_values(leads, 'd')}."
    )


def _slightly_better(strategies: pd.DataFrame) -> Finding:
    shares = strategies.set_index("strategy")["low_share"]
    gains = 100 * (shares.drop("Random") - shares["Random"])
    return [0 < gains[name] < gains["2-obj"] / 2 for name in ("Margin", "Diversity")], (
        f"Gain in that share over Random, in points: {_values(gains, '+.1f')}. "
        "We read 'slightly' as a gain below half of 2-obj's. "
        f"Mean errors: {_values(strategies.set_index('strategy')['mean'], '.3f')}."
    )


def _best_rank(sample: Sample) -> Finding:
    ranks = _column(sample, "rank")
    return [_lowest(ranks, "dep")], f"Average ranks: {_values(ranks.iloc[:5], '.2f')}."


def _random_is_worst(sample: Sample) -> Finding:
    ranks = _column(sample, "rank").drop("all")
    return [_lowest(-ranks, "dep_random")], f"Average ranks: {_values(ranks, '.2f')}."


def _marks(sample: Sample, outcome: int) -> pd.Series | None:
    """Per rival, the data sets with this outcome of the rank-sum test. None without any test."""
    return None if sample.marks is None else (sample.marks == outcome).sum()


def _better_on_most(sample: Sample) -> Finding:
    bullets, total = _marks(sample, 1), len(sample.scores)
    if bullets is None:
        return [], "One split is too few for the rank-sum test."
    counts = bullets[WEAKER_RIVALS]
    short = counts.index[2 * counts <= total]
    return (2 * counts > total).tolist(), (
        f"Bullets out of {total}: {_values(counts, 'd')}. Not on most: {names_of(short)}."
    )


def _not_everywhere(sample: Sample) -> Finding:
    bullets, total = _marks(sample, 1), len(sample.scores)
    if bullets is None:
        return [], "One split is too few for the rank-sum test."
    counts = bullets[STRONG_RIVALS]
    return (counts < total).tolist(), f"Bullets out of {total}: {_values(counts, 'd')}."


def _never_worse(sample: Sample) -> Finding:
    if sample.marks is None:
        return [], "One split is too few for the rank-sum test."
    marks = sample.marks.stack()
    where = listed(f"{LABELS[method]} on {dataset}" for dataset, method in marks.index[marks < 0])
    return [not where], f"Circles: {where or 'none'}."


def _nemenyi(sample: Sample, rivals: list[str] | None = None) -> Finding:
    ranking, ranks = sample.ranking, _column(sample, "rank")
    if ranking.friedman is None:
        return [], "One data set is too few for the Friedman and Nemenyi tests."
    if absent := [name for name in ["dep", *(rivals or [])] if name not in ranks]:
        return [False], f"Not among the six top-ranked methods: {names_of(absent)}."
    leads = ranks[rivals or ranks.index.drop("dep")] - ranks["dep"]
    parts = [lead > 0 and ranking.separates("dep", name) for name, lead in leads.items()]
    return parts, (
        f"DEP's lead in average rank: {_values(leads, '+.2f')}. The critical difference is "
        f"{ranking.critical_difference:.2f}, and Iman–Davenport {p_equals(ranking.friedman.f_p)}."
    )


def _closest_rivals(sample: Sample) -> Finding:
    ranks = _column(sample, "rank").drop("dep")
    bar = ranks.drop(STRONG_RIVALS).min()
    return (
        ranks[STRONG_RIVALS] < bar
    ).tolist(), f"Average ranks: {_values(ranks.iloc[:4], '.2f')}."


def _lower_validation_error(sample: Sample) -> Finding:
    errors = _column(sample, "validation_error")[[*STRONG_RIVALS, "dep"]]
    parts = (errors[STRONG_RIVALS] < errors["dep"]).tolist()
    return parts, f"Mean validation error: {_values(errors, '.4f')}."


def _medium_size(sample: Sample) -> Finding:
    sizes = _column(sample, "size").drop("all")
    return [sizes.min() < sizes["dep"] < sizes.max()], f"Average sizes: {_values(sizes, '.1f')}."


def _mdep_second_and_smallest(sample: Sample) -> Finding:
    ranks, sizes = _column(sample, "rank"), _column(sample, "size")
    second = ranks["dep"] < ranks["mdep"] and _lowest(ranks.drop("dep"), "mdep")
    return [second, _lowest(sizes, "mdep")], (
        f"MDEP's average rank, {ranks['mdep']:.2f}, is number {ranks.index.get_loc('mdep') + 1}. "
        f"The smallest sizes: {_values(sizes.iloc[:3], '.1f')}."
    )


def _rho_ranks_better(sample: Sample) -> Finding:
    ranks = _column(sample, "rank")
    return [ranks["dep_rho"] < ranks["dep"]], f"Average ranks: {_values(ranks, '.2f')}."


def _rho_is_smaller(sample: Sample) -> Finding:
    sizes = sample.means("size")[["dep_rho", "dep"]]
    p, direction = signed_rank(sizes["dep_rho"], sizes["dep"])
    return [direction < 0 and p < sample.ranking.level], (
        f"Average sizes: {_values(sizes.mean(), '.1f')}; signed-rank test, {p_equals(p)}."
    )


def _rho_beats_rivals(sample: Sample) -> Finding:
    if len(sample.scores) < 2:
        return [], "One data set is too few for the signed-rank test."
    beaten = sample.beaten()
    return beaten.tolist(), (
        "The paper names no test. By the signed-rank test with Holm's correction it beats "
        f"{names_of(beaten.index[beaten])}. Not shown for: {names_of(beaten.index[~beaten])}."
    )


def _rho_smaller_than_rivals(sample: Sample) -> Finding:
    sizes = _column(sample, "size").drop("mdep")
    parts = (sizes["dep_rho"] < sizes.drop("dep_rho")).tolist()
    return parts, f"Average sizes: {_values(sizes, '.1f')}."


_ON_MOST = "DEP is significantly better than Kappa, CP, DREP, MD, EA and All on most"
_FIGURE = "The paper does not say how it drew the rows and the combinations of this figure."
_EA = "The paper does not specify its EA in full; see how ours compares with the published one."
CLAIMS = [
    Claim(
        "6.2",
        "2-obj puts the most combinations in the low-error region.",
        "figure",
        _densest,
        _FIGURE,
    ),
    Claim(
        "6.2",
        "Margin and Diversity beat Random only slightly.",
        "figure",
        _slightly_better,
        _FIGURE,
    ),
    Claim("6.2", "In the ablation, DEP has the best average rank.", "ablation", _best_rank),
    Claim("6.2", "Of DEP's variants, DEP_random ranks worst.", "ablation", _random_is_worst),
    Claim("6.3", "DEP has the best average rank on two-class tasks.", "2", _best_rank),
    Claim("6.3", f"{_ON_MOST} two-class tasks.", "2", _better_on_most, _EA),
    Claim("6.3", "By Nemenyi's test, DEP beats the rest of the top six.", "top", _nemenyi, _EA),
    Claim("6.3", "MDEP and PEP are DEP's closest rivals.", "2", _closest_rivals, _EA),
    Claim("6.3", "MDEP and PEP reach a lower validation error.", "2", _lower_validation_error),
    Claim("6.3", "DEP does not beat MDEP and PEP on every task.", "2", _not_everywhere),
    Claim(
        "6.3",
        "By Nemenyi's test among the top six, DEP beats MDEP and PEP.",
        "top",
        partial(_nemenyi, rivals=STRONG_RIVALS),
    ),
    Claim("6.4", "DEP has the best average rank on multi-class tasks.", "3", _best_rank),
    Claim("6.4", f"{_ON_MOST} multi-class tasks.", "3", _better_on_most, _EA),
    Claim("6.4", "DEP is never significantly worse on a multi-class task.", "3", _never_worse),
    Claim("6.5", "DEP's ensembles are of medium size among the pruners'.", "2", _medium_size),
    Claim(
        "6.5", "MDEP is second to DEP in error, and smallest.", "2", _mdep_second_and_smallest, _EA
    ),
    Claim("6.5", "DEP_ρ has a better average rank than DEP.", "4", _rho_ranks_better),
    Claim("6.5", "DEP_ρ keeps clearly fewer members than DEP.", "4", _rho_is_smaller),
    Claim(
        "6.5", "DEP_ρ is significantly better than the seven rivals.", "rho", _rho_beats_rivals, _EA
    ),
    Claim("6.5", "DEP_ρ is smaller than every rival but MDEP.", "rho", _rho_smaller_than_rivals),
]
