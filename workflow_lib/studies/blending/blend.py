"""Rule blend: one method's weights, from out-of-fold predictions alone."""

from dataclasses import replace

import numpy as np

from workflow_lib.artifacts import write_artifact
from workflow_lib.blending.costs import check_bounds
from workflow_lib.blending.methods.table import ready_method
from workflow_lib.blending.pool import BlendPool, Tried, front_of
from workflow_lib.blending.validation import CrossValidation
from workflow_lib.core.job import Job
from workflow_lib.core.metric import positive_class
from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.core.stopwatch import stopwatch
from workflow_lib.metrics import metric_named
from workflow_lib.studies.blending.settings import BlendStepSettings
from workflow_lib.studies.blending.stored import StoredPool, mixture_record, stored_pools


def run(job: Job[BlendStepSettings]) -> None:
    settings = job.settings
    method = ready_method(settings.use, settings.params)
    with write_artifact(job.output) as output:
        for number, stored in stored_pools(job, "out_of_fold"):
            pool = _pool_of(stored, settings)
            blind = replace(pool, cost=np.ones(pool.n_members), has_costs=False)
            seen = pool if settings.sees_costs else blind
            rng = named_rng(settings.seed, job.dataset, number, "blend")
            validation = CrossValidation(
                seen, method, settings.folds or 0, draw_seed(rng), stored.groups
            )
            with stopwatch() as elapsed:
                proposal = method(seen, rng)
            # At their true costs, whatever the method was told.
            met = [
                Tried.on(pool, one.mixture, one.loss) for one in (proposal.chosen, *proposal.others)
            ]
            front = {place: mixture_record(one.mixture) for place, one in enumerate(front_of(met))}
            record = {
                "chosen": mixture_record(proposal.chosen.mixture),
                "front": front,
                "loss": proposal.chosen.loss,
                "cv_loss": validation.loss() if settings.folds else np.nan,
                "cost": pool.cost,
                "positive": pool.positive,
                "seconds": elapsed.seconds,
            }
            output.put(number, record)


def _pool_of(stored: StoredPool, settings: BlendStepSettings) -> BlendPool:
    metric = metric_named(settings.metric)
    cost = np.array([stored.cost.get(name, 1) for name in stored.names], dtype=float)
    check_bounds(settings.size, settings.max_cost, cost, list(stored.names))
    return BlendPool(
        list(stored.names),
        stored.predictions,
        stored.y,
        metric,
        cost,
        has_costs=bool(stored.cost),
        size=settings.size,
        max_cost=settings.max_cost,
        positive=1 if metric.for_regression else positive_class(stored.y),
    )
