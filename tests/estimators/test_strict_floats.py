"""Importing some libraries makes NumPy raise on every underflow."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB

import ensprune

X, Y = make_classification(400, 30, n_informative=25, class_sep=6, flip_y=0.02, random_state=0)
TRAIN, NEW = (X[:200], Y[:200]), (X[200:], Y[200:])
FAR = 30 * X[200:]  # Where naive Bayes underflows.


def answers(ensemble):
    frozen = FrozenEstimator(ensemble)
    models = [
        ensprune.prune(ensemble, *NEW),
        ensprune.prune(ensemble, *TRAIN, metric="log_loss"),
        ensprune.PrunedEnsembleClassifier(frozen).fit(*NEW),
        ensprune.EarlyStoppingClassifier(frozen, rule="finite").fit(*TRAIN),
        ensprune.AdequateSizeClassifier(ensemble, 0.9, random_state=0).fit(*TRAIN),
    ]
    return [
        *(model.predict_proba(FAR).tolist() for model in models),
        *(model.predict(FAR).tolist() for model in models),
        ensprune.adequate_size(ensemble, NEW[0], 0.9),
        ensprune.difficult_instances(ensemble, FAR)["p_value"].tolist(),
    ]


@pytest.mark.parametrize(
    "ensemble",
    [
        RandomForestClassifier(15, random_state=0),
        BaggingClassifier(GaussianNB(), 5, random_state=0),
    ],
)
def test_the_answers_are_the_same_and_the_setting_stays(ensemble):
    expected = answers(ensemble.fit(*TRAIN))
    with np.errstate(all="raise"):
        assert answers(ensemble) == expected
        assert set(np.geterr().values()) == {"raise"}
