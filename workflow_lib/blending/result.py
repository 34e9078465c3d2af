"""What `blend` returns."""

import textwrap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.blending.estimator import BlendedClassifier, BlendedRegressor, blended_estimator
from workflow_lib.blending.fitted import FittedMembers, fitted_for
from workflow_lib.blending.pool import BlendPool, Proposal, front_of, loss_name
from workflow_lib.blending.predictions import (
    GivenPredictions,
    Held,
    RowOrder,
    as_held,
    checked_predictions,
    in_form_of,
    members_of,
)
from workflow_lib.blending.validation import CrossValidation
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.words import counted

LINE_WIDTH = 88


class Blend:
    """Some members and their weights. Print it to see what was kept, and why.

    Attributes
    ----------
    weights : Series
        By name, for the kept members only, in the order in which they were given. They sum to 1.
    scale : float
        What `auto` multiplies the weights by, to calibrate the blend. It is 1 for a plain mean.
    cost : float
        The kept members' summed cost.
    member_costs : Series
        Every member's cost, by name.
    loss : float
        On the rows that chose the weights, so it is too good. Lower is better: it is 1 less a score
        such as the ROC AUC, and a scikit-learn scorer's value negated.
    cv_loss : float
        The loss to expect on new rows.
    front : DataFrame
        The `cost`, `loss`, `size` and `members` of each blend that the method met within the
        bounds, and that no cheaper one beats. The cheapest is first.
    classes : array or None
        In the order of the columns of an array of probabilities.
    """

    def __init__(
        self,
        method: str,
        proposal: Proposal,
        validation: CrossValidation,
        classes: np.ndarray | None,
    ) -> None:
        pool = validation.pool
        mixture = proposal.chosen.mixture
        self.method = method
        self.classes = classes
        self.member_costs = pd.Series(
            pool.cost, pd.Index(pool.names, tupleize_cols=False), name="cost", copy=True
        )
        kept = self.member_costs.index[mixture.kept]
        self.scale = float(mixture.weights.sum())
        self.weights = pd.Series(mixture.weights[mixture.kept] / self.scale, kept, name="weight")
        self.cost = proposal.chosen.cost
        self.loss = proposal.chosen.loss
        self.front = _front_table(proposal, pool)
        self._mixture = replace(mixture, weights=mixture.weights[mixture.kept])
        self._kept = kept.tolist()
        self._reason = proposal.reason
        self._loss_name = loss_name(pool.metric)
        self._has_costs = pool.has_costs
        self._folds = validation.folds
        self._cv_loss: float | CrossValidation = validation

    @property
    @usual_float_errors
    def cv_loss(self) -> float:
        """The cross-validated loss of the whole procedure, with the choice of members.

        It takes a run of the method per fold, so it is computed when it is first read, printed or
        pickled. Until then, the blend holds a copy of the predictions.
        """
        if isinstance(self._cv_loss, CrossValidation):
            self._cv_loss = self._cv_loss.loss()
        return self._cv_loss

    @usual_float_errors
    def predict(self, predictions: GivenPredictions) -> Held:
        """Blend the members' predictions for new rows. Only the kept members' are needed.

        They come in any form that `blend` takes. The answer has the form of the first kept
        member's: probabilities or numbers, as an array, a Series or a frame.
        """
        by_name = members_of(predictions)
        has_names = isinstance(predictions, Mapping | pd.DataFrame)
        given = self._of_kept(by_name if has_names else list(by_name.values()))
        members = {name: as_held(name, own) for name, own in given.items()}
        rows = RowOrder.of((repr(name), held) for name, held in members.items())
        checked = [checked_predictions(*item, rows, self.classes) for item in members.items()]
        predicted = self._mixture.pooling.combine(checked, self._mixture.weights)
        return in_form_of(members[self._kept[0]], predicted, rows, self.classes)

    def estimator(self, members: FittedMembers) -> BlendedClassifier | BlendedRegressor:
        """A fitted scikit-learn estimator that holds and runs only the kept members.

        `members` are the fitted models by name. A list in a model's place, such as its folds, is
        averaged.
        """
        return blended_estimator(self._of_kept(members), self._mixture, self.classes)

    def _of_kept(self, members: FittedMembers) -> dict[Any, Any]:
        return fitted_for(members, self._kept, self.member_costs.index.tolist())

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cv_loss": self.cv_loss}

    def __repr__(self) -> str:
        table = self.weights.to_frame()
        total = self.member_costs.sum()
        head = f"{self.method} kept {len(table)} of {counted(len(self.member_costs), 'member')}"
        if self._has_costs:
            table["cost"] = self.member_costs
            head += f", at a cost of {self.cost:.4g} out of {total:.4g}"
        table = table.sort_values("weight", ascending=False, kind="stable")
        lines = [
            f"{head}:",
            table.to_string(float_format="{:.3g}".format),
            textwrap.fill(
                f"{self._reason} {self._mixture.pooling.describe(self.scale)}", LINE_WIDTH
            ),
            f"The loss ({self._loss_name}):",
            f"  {self.loss:#.4g} on the rows that chose the weights, which is too good",
            f"  {self.cv_loss:#.4g} cross-validated in {self._folds} folds, as on new rows",
        ]
        return "\n".join(lines)


def _front_table(proposal: Proposal, pool: BlendPool) -> pd.DataFrame:
    front = front_of([proposal.chosen, *proposal.others])
    members = [tuple(pool.names[member] for member in one.mixture.kept) for one in front]
    return pd.DataFrame(
        {
            "cost": [one.cost for one in front],
            "loss": [one.loss for one in front],
            "size": list(map(len, members)),
            "members": members,
        }
    )
