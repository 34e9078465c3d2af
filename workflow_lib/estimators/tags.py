"""The scikit-learn tags of an estimator that wraps an ensemble."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags


def with_input_tags(tags: Tags, ensemble: Any) -> Tags:
    """A wrapper's tags: it takes NaN or sparse rows if its ensemble does."""
    inner = ensemble.estimator if isinstance(ensemble, FrozenEstimator) else ensemble
    models = inner if isinstance(inner, list | tuple) else [inner]
    inputs = [get_tags(model).input_tags for model in models if isinstance(model, BaseEstimator)]
    tags.input_tags.allow_nan = all(each.allow_nan for each in inputs)
    tags.input_tags.sparse = all(each.sparse for each in inputs)
    return tags
