"""Numbers and lists as the report's sentences and cells give them."""

import math

from workflow_lib.core.words import counted
from workflow_lib.stats.ranks import Ranking


def fixed(value: float | None, digits: int, sign: str = "") -> str:
    """A number with this many decimals, or a blank. `sign` is "+" to show either sign."""
    return "" if value is None or math.isnan(value) else f"{value:{sign}z.{digits}f}"


def p_value(p: float) -> str:
    if math.isnan(p):
        return ""
    return "< 0.0001" if p < 1e-4 else f"{p:.4f}" if p < 0.01 else f"{p:.3f}"


def p_equals(p: float) -> str:
    return f"p {'' if p < 1e-4 else '= '}{p_value(p)}"


def friedman_sentence(ranking: Ranking, nemenyi: bool = True) -> str:
    """What the tests on ranks say, or why there are none."""
    test = ranking.friedman
    size = f"{counted(len(ranking.ranks), 'method')} on {counted(ranking.n_datasets, 'data set')}"
    if test is None:
        return (
            "Too few for the Friedman and Nemenyi tests, which need three methods and two data "
            f"sets: there {'is' if len(ranking.ranks) == 1 else 'are'} {size}."
        )
    f = "infinite, as all data sets agree" if math.isinf(test.f) else f"= {test.f:.2f}"
    found = "the ranks differ" if test.f_p < ranking.level else "it finds no difference in ranks"
    sentence = (
        f"{size}: Friedman χ² = {test.chi_square:.2f} ({p_equals(test.chi_square_p)}), "
        f"Iman–Davenport F {f} ({p_equals(test.f_p)}), so at level {ranking.level:g} {found}."
    )
    distance = f" Nemenyi's critical difference is {ranking.critical_difference:.3f}."
    return sentence + distance * nemenyi
