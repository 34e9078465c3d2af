"""Ranks over data sets, and the tests of Friedman, Iman-Davenport and Nemenyi (Demšar, 2006)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special, stats

from workflow_lib.stats.ties import merge_ties


@dataclass(frozen=True)
class Friedman:
    """Friedman's statistic with the correction for ties, and Iman and Davenport's F from it."""

    chi_square: float
    chi_square_p: float
    f: float
    f_p: float


@dataclass(frozen=True)
class Ranking:
    """Methods ranked over data sets.

    Attributes
    ----------
    ranks : dict
        Each method's average rank, best first. The lowest error has rank 1.
    friedman, critical_difference : None with fewer than three methods or two data sets
    groups : list of lists of methods
        The longest runs of methods that the tests cannot tell apart: the diagram's bars.
    """

    ranks: dict[str, float]
    n_datasets: int
    level: float
    friedman: Friedman | None
    critical_difference: float | None
    groups: list[list[str]]

    def separates(self, first: str, second: str) -> bool:
        """Whether Friedman's test and then Nemenyi's find these two methods different."""
        together = any(first in group and second in group for group in self.groups)
        return self.friedman is not None and first != second and not together


def rank_methods(errors: pd.DataFrame, level: float) -> Ranking:
    """Rank and test a complete table of errors, (data sets, methods). Ties share a rank."""
    n_datasets, n_methods = errors.shape
    ranks = rank_rows(errors)
    average = dict(sorted(ranks.mean().items(), key=lambda item: (item[1], item[0])))
    if n_methods < 3 or n_datasets < 2:
        return Ranking(average, n_datasets, level, None, None, [])
    test = friedman(ranks.to_numpy())
    distance = critical_difference(n_methods, n_datasets, level)
    groups = alike_groups(average, distance) if test.f_p < level else [list(average)]
    return Ranking(average, n_datasets, level, test, distance, groups)


def rank_rows(errors: pd.DataFrame) -> pd.DataFrame:
    """Each row's ranks, from 1 for the lowest value. Ties get the mean of their ranks."""
    ranks = stats.rankdata([merge_ties(row) for row in errors.to_numpy(float)], axis=1)
    return pd.DataFrame(ranks, errors.index, errors.columns, dtype=float)


def lowest_cells(errors: pd.DataFrame) -> pd.DataFrame:
    """True where a cell is the lowest of its row, alone or tied."""
    ranks = rank_rows(errors)
    return ranks.eq(ranks.min(axis=1), axis=0)


def friedman(ranks: np.ndarray) -> Friedman:
    """Test ranks of shape (data sets, methods).

    When all data sets rank alike F is infinite, and its p is the exact chance of that agreement.
    """
    n_datasets, n_methods = ranks.shape
    if not np.ptp(ranks):
        return Friedman(0.0, 1.0, 0.0, 1.0)
    chi_square, chi_square_p = map(float, stats.friedmanchisquare(*ranks.T))
    if (ranks == ranks[0]).all():
        tied = np.unique(ranks[0], return_counts=True)[1]
        log_orders = special.gammaln(n_methods + 1) - special.gammaln(tied + 1).sum()
        return Friedman(chi_square, chi_square_p, math.inf, math.exp((1 - n_datasets) * log_orders))
    f = (n_datasets - 1) * chi_square / (n_datasets * (n_methods - 1) - chi_square)
    f_p = stats.f.sf(f, n_methods - 1, (n_methods - 1) * (n_datasets - 1))
    return Friedman(chi_square, chi_square_p, f, float(f_p))


@cache
def critical_difference(n_methods: int, n_datasets: int, level: float) -> float:
    """The gap between two average ranks from which Nemenyi's test calls them different."""
    q = stats.studentized_range.isf(level, n_methods, np.inf) / math.sqrt(2)
    return float(q * math.sqrt(n_methods * (n_methods + 1) / (6 * n_datasets)))


def alike_groups(ranks: dict[str, float], distance: float) -> list[list[str]]:
    """The longest runs of two or more methods whose ranks span less than `distance`."""
    return alike_runs(ranks, lambda one, other: abs(ranks[one] - ranks[other]) < distance)


def alike_runs(ranks: dict[str, float], alike: Callable[[str, str], bool]) -> list[list[str]]:
    """The longest runs of two or more methods, by rank, in which every pair is alike."""
    ordered = sorted(ranks, key=ranks.__getitem__)
    runs: list[list[str]] = []
    for start, first in enumerate(ordered):
        run = [first]
        for name in ordered[start + 1 :]:
            if not all(alike(member, name) for member in run):
                break
            run.append(name)
        if len(run) > 1 and not (runs and run[-1] == runs[-1][-1]):
            runs.append(run)
    return runs


def alike_strays(
    ranks: dict[str, float], alike: Callable[[str, str], bool]
) -> dict[str, list[str]]:
    """The alike pairs that share none of `alike_runs`, under the better-ranked method of each."""
    runs = alike_runs(ranks, alike)
    strays: dict[str, list[str]] = {}
    for one, other in combinations(sorted(ranks, key=ranks.__getitem__), 2):
        if alike(one, other) and not any(one in run and other in run for run in runs):
            strays.setdefault(one, []).append(other)
    return strays
