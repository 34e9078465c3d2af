"""What scikit-learn's two kinds of gradient boosting share."""

import numpy as np

from workflow_lib.trees.form import Link, Model
from workflow_lib.trees.library import Library, check_fitted

LINKS: dict[str, Link] = {
    **dict.fromkeys(("squared_error", "absolute_error", "huber", "quantile"), "identity"),
    **dict.fromkeys(("poisson", "gamma"), "exp"),
    **dict.fromkeys(("log_loss", "exponential"), "logistic"),
}


class SklearnBoosting(Library):
    def __init__(self, model: Model, labels: np.ndarray | None = None) -> None:
        super().__init__(model, labels)
        check_fitted(model, "train_score_")
        self.n_outputs = model.n_trees_per_iteration_
        self.loss = model.loss if isinstance(model.loss, str) else "custom"

    def checked_link(self) -> Link:
        link = self.link_of(self.loss, LINKS)
        return "softmax" if self.n_outputs > 1 else link

    def student_parameters(self) -> dict[str, str]:
        return {"loss": self.loss} if LINKS.get(self.loss) == "exp" else {}
