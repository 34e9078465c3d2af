"""Rule combinations: the experiment of the DEP paper's Figure 3, on one fresh draw per split."""

from typing import Any

import numpy as np
from sklearn.datasets import make_gaussian_quantiles

from workflow_lib.artifacts import write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.problem import Problem
from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.core.votes import Votes
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Rows
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pools.training import train_pool
from workflow_lib.pruners.dep import DEP, DEPDiversity, DEPMargin, DEPRandom
from workflow_lib.search.bits import pack
from workflow_lib.search.subset_votes import SubsetVotes
from workflow_lib.stats.combinations import combination_distribution, generalisation_bound
from workflow_lib.studies.dep_paper.settings import DrawSettings

STRATEGIES = {"Random": DEPRandom, "Margin": DEPMargin, "Diversity": DEPDiversity, "2-obj": DEP}
ROWS_PER_PART = 1000  # The paper does not say how many it drew.


def run(job: Job[DrawSettings]) -> None:
    with write_artifact(job.output) as output:
        for split in job.splits:
            names = (job.settings.seed, job.dataset, split)
            problem, test = _draw(named_rng(*names, "pool"))
            strategies = {
                name: _strategy(kind(), problem, test, named_rng(*names, name))
                for name, kind in STRATEGIES.items()
            }
            output.put(split, {"strategies": strategies, "n_rows": problem.validation.n_rows})


def _draw(rng: np.random.Generator) -> tuple[Problem, Votes]:
    """The paper's pool on new Gaussian quantiles, and its test votes."""
    X, y = make_gaussian_quantiles(
        n_samples=3 * ROWS_PER_PART, n_features=6, n_classes=2, random_state=draw_seed(rng)
    )
    parts = list(zip(np.split(X.astype(np.float32), 3), np.split(y, 3), strict=True))
    collector = Collector(train_pool(PoolSpec(), *parts[0], 2, rng)[0])
    train, validation, test = (collector.votes(Rows(rows), labels) for rows, labels in parts)
    return Problem(validation, train, collector.trees()), test


def _strategy(
    pruner: DEP, problem: Problem, test: Votes, rng: np.random.Generator
) -> dict[str, Any]:
    selection = pruner.select(problem, rng)
    half = selection.diagnostics["first_stage"]
    validation, test_scorer = (
        problem.validation.of_members(half),
        SubsetVotes(test.of_members(half)),
    )
    distribution = combination_distribution(validation, rng)
    searched = pack(np.isin(half, selection.indices)[None])
    picks = {"search": (float(SubsetVotes(validation).errors(searched)[0]), searched)}
    if (common := distribution.lowest_common_error()) is not None:
        picks["sample"] = common, distribution.subsets[distribution.hits(common)]
    scored = {}
    for rule, (error, subsets) in picks.items():
        bound = generalisation_bound(distribution, error)
        scored[rule] = {
            "validation_error": error,
            "test_error": test_scorer.errors(subsets).mean(),
            "bits": bound.bits,
            "worst_case": bound.worst_case,
        }
    front = {key: selection.diagnostics.get(key) for key in ("front", "pick")}
    return {"errors": distribution.errors, "picks": scored, **front}
