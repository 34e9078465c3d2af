"""Rule evaluate_blend: one method's blends and fronts on the test rows."""

from typing import Any

import numpy as np

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.blending.pool import BlendPool, loss_of
from workflow_lib.core.job import Job
from workflow_lib.metrics import metric_named
from workflow_lib.studies.blending.settings import EvaluateBlendSettings
from workflow_lib.studies.blending.stored import StoredPool, mixture_in, stored_pools


def run(job: Job[EvaluateBlendSettings]) -> None:
    with Artifact(job.input("blend")) as blends, write_artifact(job.output) as output:
        for number, test in stored_pools(job, "test"):
            place = {"dataset": job.dataset, "split": number, "method": job.settings.method}
            output.put(number, place | _evaluated(blends.get(number), test, job.settings))


def _evaluated(
    blend: dict[str, Any], test: StoredPool, settings: EvaluateBlendSettings
) -> dict[str, Any]:
    metrics = [metric_named(entry) for entry in settings.metrics]
    leading = metrics[0]
    cost = blend["cost"]
    pool = BlendPool(
        list(test.names), test.predictions, test.y, leading, cost, positive=blend["positive"]
    )
    chosen = mixture_in(blend["chosen"])
    shares = chosen.weights / chosen.weights.sum()
    answers = pool.answers(chosen.predict(test.predictions))
    front = [mixture_in(record) for record in blend["front"].values()]
    # `loss_of` is its own inverse, so it turns a loss back into the metric's own value.
    scores = {
        **{f"test_{metric.name}": metric.score(answers) for metric in metrics},
        f"validation_{leading.name}": loss_of(leading, blend["loss"]),
        f"cv_{leading.name}": loss_of(leading, blend["cv_loss"]),
        "size": len(chosen.kept),
        "cost": cost[chosen.kept].sum(),
        "seconds": blend["seconds"],
    }
    return {
        "scores": scores,
        "kept": {test.names[member]: shares[member] for member in chosen.kept},
        "member_costs": dict(zip(test.names, cost, strict=True)),
        "median_member_loss": np.median([pool.loss_of(own) for own in test.predictions]),
        "front_costs": np.array([cost[one.kept].sum() for one in front]),
        "front_losses": np.array([pool.loss_of(one.predict(test.predictions)) for one in front]),
    }
