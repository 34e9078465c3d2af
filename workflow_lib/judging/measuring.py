"""The figures of models on the same test rows, beside the full model's."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workflow_lib.core.metric import Answers, Metric
from workflow_lib.judging.answering import as_estimator, changed
from workflow_lib.judging.held_out import HeldOut
from workflow_lib.judging.latency import latencies
from workflow_lib.judging.sizes import bytes_or_nan, compressed_pickle_bytes, count_trees, weigher
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.trees.form import Model


class Measurer:
    """Scores, weighs and times models.

    Attributes
    ----------
    measure : str
        The name of the leading metric or, without labels, of the changed answers.
    weigh : function
        A model's bytes in the format.
    """

    def __init__(self, full: Model, test: HeldOut, leading: Metric, format: str | None) -> None:
        self.test = test
        self.format = format
        self.weigh = weigher(format, test.X)
        self.full_answers = test.answers(full)
        self._metrics = test.metrics(leading)
        self.measure = next(iter(self.scores(self.full_answers)))

    def scores(self, answers: Answers) -> dict[str, float]:
        """Each metric, with the leading one first, and the changed answers."""
        scores = {metric.name: metric.score(answers) for metric in self._metrics}
        return scores | changed(answers, self.full_answers)

    def point(self, model: Model) -> tuple[float, float]:
        """Its leading measure and its bytes."""
        answers = self.test.answers(model)
        if self._metrics:
            value = self._metrics[0].score(answers)
        else:
            value = changed(answers, self.full_answers)[self.measure]
        return value, bytes_or_nan(model, self.weigh)

    def table(self, models: Mapping[str, Model], answers: Mapping[str, Answers]) -> pd.DataFrame:
        """A row for each model: its trees, scores, bytes and speed."""
        X = self.test.X
        estimators = {name: as_estimator(one, X, self.test.classes) for name, one in models.items()}
        speeds = latencies(estimators, X)
        rows = {
            name: {
                "trees": count_trees(model),
                **self.scores(answers[name]),
                **self._sizes(model),
                **speeds[name],
            }
            for name, model in models.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    def differences(self, name: str, answers: Mapping[str, Answers]) -> pd.DataFrame:
        """This model less each other in each metric, with a paired 95% interval."""
        rows = [
            (other, metric.name, *_difference(metric, answers[name], answers[other]))
            for other in answers
            for metric in self._metrics
            if other != name
        ]
        columns = ["against", "measure", "difference", "low", "high"]
        return pd.DataFrame(rows, columns=columns).set_index(["against", "measure"]).sort_index()

    def less_full(self, answers: Answers) -> tuple[float, float, float]:
        """The leading metric less the full model's, and its interval. NaN without labels."""
        if not self._metrics:
            return np.nan, np.nan, np.nan
        return _difference(self._metrics[0], answers, self.full_answers)

    def about_bytes(self) -> list[str]:
        if self.format is None:
            return []
        return [f"Bytes are counted in the format {self.format}, for each model that it can hold."]

    def _sizes(self, model: Model) -> dict[str, float]:
        sizes = {"bytes": bytes_or_nan(model, self.weigh)}
        if self.format is not None:
            sizes["pickled_bytes"] = bytes_or_nan(model, pickled_bytes)
        return sizes | {"compressed_bytes": bytes_or_nan(model, compressed_pickle_bytes)}


def _difference(metric: Metric, answers: Answers, other: Answers) -> tuple[float, float, float]:
    gap = metric.score(answers) - metric.score(other)
    low, high = (gap, gap) if np.isnan(gap) else metric.interval(answers, other)
    return gap, low, high
