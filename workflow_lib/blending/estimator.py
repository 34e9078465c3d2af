"""A blend and its fitted members as one scikit-learn estimator."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from workflow_lib.blending.fitted import check_can_answer, folds_of, member_answers
from workflow_lib.blending.mixtures import Mixture
from workflow_lib.core.floats import usual_float_errors


class _Blended(BaseEstimator):
    """`mixture` has a weight for each of `members`, in their order. `Blend.estimator` makes it."""

    def __init__(
        self, members: dict[Hashable, Any], mixture: Mixture, classes: np.ndarray | None = None
    ) -> None:
        self.members = members
        self.mixture = mixture
        self.classes = classes

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit a copy of each member on these rows. The weights stay as they are."""
        options = {} if sample_weight is None else {"sample_weight": sample_weight}
        blanks = {name: clone(folds_of(member)[0]) for name, member in self.members.items()}
        return self._adopt({name: blank.fit(X, y, **options) for name, blank in blanks.items()})

    def _adopt(self, fitted: dict[Hashable, Any]) -> Self:
        for name, member in fitted.items():
            check_can_answer(name, member, self.classes)
        self.members_ = fitted
        models = [folds_of(member)[0] for member in fitted.values()]
        for attribute in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(attribute, None)
            for model in (model for model in reversed(models) if hasattr(model, attribute)):
                setattr(self, attribute, getattr(model, attribute))
        if self.classes is not None:
            self.classes_ = np.sort(self.classes)
        return self

    @usual_float_errors
    def _blended(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        answers = [member_answers(*item, X, self.classes) for item in self.members_.items()]
        return self.mixture.pooling.combine(answers, self.mixture.weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        models = [folds_of(member)[0] for member in self.members.values()]
        tags.input_tags.allow_nan = all(
            isinstance(model, BaseEstimator) and get_tags(model).input_tags.allow_nan
            for model in models
        )
        return tags


class BlendedClassifier(ClassifierMixin, _Blended):
    """Runs the kept members, which are in `members_`, and blends their probabilities."""

    def predict_proba(self, X: Any) -> np.ndarray:
        assert self.classes is not None
        return self._blended(X)[:, np.argsort(self.classes)]

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class BlendedRegressor(RegressorMixin, _Blended):
    """Runs the kept members, which are in `members_`, and blends their numbers."""

    def predict(self, X: Any) -> np.ndarray:
        return self._blended(X)


def blended_estimator(
    fitted: dict[Hashable, Any], mixture: Mixture, classes: np.ndarray | None
) -> BlendedClassifier | BlendedRegressor:
    """Ready to predict, with the given models themselves."""
    if classes is None:
        return BlendedRegressor(fitted, mixture)._adopt(fitted)
    return BlendedClassifier(fitted, mixture, classes)._adopt(fitted)
