"""From the parts of a claim to a verdict, which resampling must not often overturn."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from workflow_lib.core.seeds import named_rng
from workflow_lib.studies.dep_paper.claims import CLAIMS, Claim, names_of
from workflow_lib.studies.dep_paper.first_stage import mean_strategies, strategy_rows
from workflow_lib.studies.dep_paper.sample import Sample

HOLDS, IN_PART, FAILS, NOT_TESTED = "holds", "holds in part", "does not hold", "not tested"
INCONCLUSIVE, OUR_READING = "inconclusive", "not reproduced under our reading"

RESAMPLES = 200
OFTEN = 0.2
"""A verdict that at least this share of the resamples overturns is inconclusive."""

TOP = 6

Verdicts = dict[str, tuple[str, str]]
"""Each claim's verdict and evidence, by its text."""


def table_verdicts(samples: Mapping[str, Sample], lacking: Mapping[str, Any]) -> Verdicts:
    """The claims about tables of scores. One whose table lacks a method is not tested."""
    rng = named_rng(0, "claims")
    draws = {
        name: [sample, *(sample.resampled(rng) for _ in range(RESAMPLES))]
        for name, sample in samples.items()
    }
    if "2" in draws:
        draws["top"] = [sample.top(TOP) for sample in draws["2"]]
    verdicts = {}
    for claim in (claim for claim in CLAIMS if claim.basis != "figure"):
        absent = lacking["2" if claim.basis == "top" else claim.basis]
        if absent["methods"]:
            verdict, evidence = (
                NOT_TESTED,
                f"This run has no scores of {names_of(absent['methods'])}.",
            )
        else:
            verdict, evidence = _judged(claim, draws[claim.basis], "splits")
            if absent["datasets"]:
                evidence += f" This run lacks {len(absent['datasets'])} of the paper's tasks."
        verdicts[claim.text] = verdict, evidence
    return verdicts


def figure_verdicts(draws: Sequence[Mapping[str, Any]]) -> Verdicts:
    """The claims about Figure 3, from the records of the combinations step."""
    claims = [claim for claim in CLAIMS if claim.basis == "figure"]
    if not draws:
        return {claim.text: (NOT_TESTED, "This run has no results for it.") for claim in claims}
    rows, rng = strategy_rows(draws).set_index("draw"), named_rng(0, "claims")
    resamples = (rows.loc[rng.integers(len(draws), size=len(draws))] for _ in range(RESAMPLES))
    means = list(map(mean_strategies, [rows, *resamples]))
    return {claim.text: _judged(claim, means, "draws") for claim in claims}


def _judged(claim: Claim, samples: Sequence[Any], resampled: str) -> tuple[str, str]:
    """The first sample is the run itself, and the others are its resamples."""
    parts, evidence = claim.check(samples[0])
    if not parts:
        return NOT_TESTED, evidence
    verdict = _verdict(parts)
    overturned = np.mean([_verdict(claim.check(sample)[0]) != verdict for sample in samples[1:]])
    if overturned >= OFTEN:
        return INCONCLUSIVE, (
            f"On this run it {verdict}, but {overturned:.0%} of the resamples of the {resampled} "
            f"overturn that. {evidence}"
        )
    if verdict != HOLDS and claim.left_open:
        return OUR_READING if verdict == FAILS else verdict, f"{evidence} {claim.left_open}"
    return verdict, evidence


def _verdict(parts: list[bool]) -> str:
    return HOLDS if all(parts) else IN_PART if any(parts) else FAILS
