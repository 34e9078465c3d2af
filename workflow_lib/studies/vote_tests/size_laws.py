"""The part of the section on adequate size that checks the T^(-1/2) laws."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed
from workflow_lib.sequential import laws
from workflow_lib.studies.vote_tests.cases import Case
from workflow_lib.studies.vote_tests.plots import power_laws

SIZES = (1, 3, 5, 11, 21, 51, 99, 201, 501, 1001, 2001)
FITTED_FROM = 11
# The limit must be this many times larger than a size, to pass for infinite beside it.
LIMIT_RATIO = 4


def add_laws(section: Section, cases: Sequence[Case], confidence: float) -> None:
    """Add the figure and the table. `cases` are of one kind of pool."""
    curves = pd.concat(_measure(case, confidence) for case in cases)
    has_close_votes = curves[curves["density"] > 0]
    density = has_close_votes["density"]
    scaled = has_close_votes.assign(
        disagreement=has_close_votes["disagreement"] / (density * laws.disagreement_law(1, 1)),
        tail=has_close_votes["tail"] / (density * laws.tail_law(1, 1, confidence)),
    )
    section.heading("The square-root laws")
    section.text(
        "For a large size T, the share of rows that differ from the limit should be f/√(2πT), and "
        "the share whose own T* is above T should be f·Φ⁻¹(α)/√T. Here f is the density of rows "
        f"whose vote share is ½, counted within {laws.WINDOW} of it in the limit's votes."
    )
    section.figure(
        "laws",
        power_laws(scaled),
        f"For {cases[0].kind}, a line per data set. Where a law holds, the line joins 1/√T.",
    )
    rows = []
    for name, own in curves.groupby("dataset"):
        large, f = own[own["size"] >= FITTED_FROM], own["density"].iloc[0]
        slopes = (laws.exponent(large["size"], large[law]) for law in ("disagreement", "tail"))
        size = laws.size_by_law(f, confidence)
        rows.append([name, fixed(f, 2), *(fixed(slope, 2) for slope in slopes), fixed(size, 0)])
    columns = ["data set", "f", "exponent: disagreement", "exponent: T* above T", "T* by the law"]
    section.table(
        "laws",
        pd.DataFrame(rows, columns=columns),
        f"Exponents fitted from T = {FITTED_FROM} on, which should be −0.5, and the adequate size "
        "that follows from f alone.",
    )


def _measure(case: Case, confidence: float) -> pd.DataFrame:
    """Per size, means over the splits: density, disagreement and tail."""
    sizes = [size for size in SIZES if size == 1 or LIMIT_RATIO * size <= (case.limit_size or 0)]
    measured = []
    for _, sizing, limit in case.records("sizing", "limit"):
        votes, counts = sizing["votes"], limit["counts"]
        density = laws.density_at_half(counts)
        for size in sizes:
            grown = size <= len(votes)
            differing = laws.observed_disagreement(votes, counts, size) if grown else np.nan
            measured.append([density, differing, laws.observed_tail(counts, size, confidence)])
    # NaN unless every split grew this far: those that did are the harder ones.
    means = np.reshape(measured, (-1, len(sizes), 3)).mean(axis=0)
    table = pd.DataFrame(means, columns=["density", "disagreement", "tail"])
    return table.assign(dataset=case.dataset, size=sizes)
