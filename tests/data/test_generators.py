import numpy as np
import pytest

from workflow_lib.data.generators import GENERATORS, generate

ROWS = 40_000
A = 2 / np.sqrt(20)


def drawn(name):
    return generate(name, ROWS, np.random.default_rng(0))


def log_density(X, mean, sd=1):
    return -(((X - mean) / sd) ** 2).sum(axis=1) / 2 - X.shape[1] * np.log(sd)


@pytest.mark.parametrize(
    ("name", "features", "classes"),
    list(zip(GENERATORS, [20, 20, 20, 21, 7, 24], [2, 2, 2, 3, 10, 10], strict=True)),
)
def test_shapes_balance_and_seeds(name, features, classes):
    X, y = drawn(name)
    assert X.shape == (ROWS, features)
    np.testing.assert_allclose(np.bincount(y) / ROWS, np.full(classes, 1 / classes), atol=0.01)
    np.testing.assert_array_equal(X, drawn(name)[0])


@pytest.mark.parametrize(
    ("name", "densities", "bayes_error"),
    [
        ("twonorm", lambda X: [log_density(X, A), log_density(X, -A)], 0.0228),
        ("ringnorm", lambda X: [log_density(X, 0, 2), log_density(X, A / 2)], 0.015),
        (
            "threenorm",
            lambda X: [
                np.logaddexp(log_density(X, A), log_density(X, -A)) - np.log(2),
                log_density(X, np.tile([A, -A], 10)),
            ],
            0.104,
        ),
    ],
)
def test_bayes_errors(name, densities, bayes_error):
    X, y = drawn(name)
    assert np.mean(np.argmax(densities(X), axis=0) != y) == pytest.approx(bayes_error, rel=0.08)


def test_the_bayes_error_of_led():
    X, y = drawn("led")
    table = np.zeros((128, 10))
    np.add.at(table, ((X @ 2 ** np.arange(7)).astype(int), y), 1)
    assert 1 - table.max(axis=1).sum() / ROWS == pytest.approx(0.26, abs=0.008)


def test_each_waveform_class_blends_two_waves():
    X, y = drawn("waveform")
    at_the_peaks = [X[y == code][:, [6, 10, 14]].mean(axis=0) for code in range(3)]
    np.testing.assert_allclose(at_the_peaks, [[3, 2, 3], [4, 4, 1], [1, 4, 4]], atol=0.06)
    assert np.corrcoef(X[y == 0][:, [6, 14]].T)[0, 1] == pytest.approx(-0.75, abs=0.02)
