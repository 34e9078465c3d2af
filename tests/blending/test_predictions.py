"""Predictions as people hold them give the blend of the clean arrays, or a message."""

import numpy as np
import pandas as pd
import pytest

from tests.support.blends import class_pool, named, number_pool
from workflow_lib import blend

ANIMALS = np.array(["cat", "dog", "eel"])
TWO, Y_TWO = class_pool(members=3)
THREE, Y_THREE = class_pool(members=3, classes=3)
IDS = pd.Index([f"id{row}" for row in range(120)])


def weights_of(*arguments, **options):
    return blend(*arguments, **options).weights.to_numpy()


def shuffled(frame, seed):
    return frame.sample(frac=1, random_state=seed)


@pytest.mark.parametrize(
    ("predictions", "y"),
    [
        (TWO[:, :, 1], Y_TWO),
        (TWO[:, :, 1:], Y_TWO.astype(bool)),
        (TWO.tolist(), Y_TWO.tolist()),
        (TWO.astype(np.float32) * np.float32(1.00001), Y_TWO.astype(float)),
        (pd.DataFrame(named(TWO[:, :, 1])), pd.DataFrame({"y": ANIMALS[Y_TWO]})),
        (pd.DataFrame(named(TWO[:, :, 1])).convert_dtypes(), pd.Series(Y_TWO, dtype="category")),
        (shuffled(pd.DataFrame(named(TWO[:, :, 1]), IDS), 0), pd.Series(Y_TWO, IDS)),
        (
            {"a": TWO[0], "b": TWO[1, :, 1], "c": pd.DataFrame({"cat": TWO[2, :, 0]})},
            ANIMALS[Y_TWO],
        ),
        ({at: pd.DataFrame(TWO[at, :, 1]) for at in range(3)}, Y_TWO),
    ],
)
def test_forms_of_two_classes(predictions, y):
    np.testing.assert_allclose(weights_of(predictions, y), weights_of(TWO, Y_TWO), atol=1e-4)


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        (ANIMALS, ANIMALS),
        (["p_cat", "p_dog", "p_eel"], ANIMALS),
        ([0, 1, 2], ANIMALS),
        (["0", "1", "2"], [1, 2, 3]),
        (["1", "2", "10"], [1.0, 2.0, 10.0]),
        (["class_10", "class_11", "class_12"], [10, 11, 12]),
    ],
)
def test_frames_are_matched_by_their_labels(columns, labels):
    frames = {
        name: shuffled(pd.DataFrame(own, IDS, columns).iloc[:, np.roll([0, 1, 2], seed + 1)], seed)
        for seed, (name, own) in enumerate(named(THREE).items())
    }
    y = pd.Series(np.array(labels)[Y_THREE], IDS)
    clean = blend(THREE, Y_THREE)
    for given in (frames, pd.concat(frames, axis=1)):
        mix = blend(given, y)
        np.testing.assert_allclose(mix.weights, clean.weights)
        answer = mix.predict(given)
        assert answer.columns.equals(frames["a"].columns)
        np.testing.assert_allclose(answer.loc[IDS, list(columns)], clean.predict(THREE))


def test_classes_that_y_lacks_or_in_another_order():
    rows = Y_THREE != 1
    clean = weights_of(THREE[:, rows], Y_THREE[rows])
    y = ANIMALS[Y_THREE[rows]]
    frames = [pd.DataFrame(own[rows], columns=ANIMALS) for own in THREE]
    np.testing.assert_allclose(weights_of(frames, y), clean)
    backwards = weights_of(THREE[:, rows, ::-1], y, classes=ANIMALS[::-1])
    np.testing.assert_allclose(backwards, clean)


def test_predict_needs_the_kept_members_and_answers_in_their_form():
    mix = blend(named(TWO), Y_TWO, size=2)
    kept = {name: named(TWO)[name][:7] for name in mix.weights.index}
    both = mix.predict(kept | {"other": None})
    assert both.shape == (7, 2)
    np.testing.assert_allclose(both.sum(axis=1), 1)
    np.testing.assert_allclose(mix.predict(np.array(list(kept.values()))), both)
    np.testing.assert_allclose(mix.predict(TWO[:, :7, 1]), both[:, 1])
    series = mix.predict(pd.DataFrame({name: own[:, 1] for name, own in kept.items()}, IDS[:7]))
    pd.testing.assert_series_equal(series, pd.Series(both[:, 1], IDS[:7]))
    assert mix.predict(TWO[:, :0]).shape == (0, 2)
    with pytest.raises(ValueError, match=f"needs the member '{mix.weights.index[0]}'"):
        mix.predict({})


def test_the_callers_arrays_are_left_alone():
    predictions, y = number_pool()
    cost = np.arange(5.0)
    mix = blend(predictions, y, cost=cost)
    expected = blend(predictions, y, cost=cost).cv_loss
    for array in (predictions, y, cost):
        array[:] = 0
    assert mix.cv_loss == expected


def test_whole_numbers_are_a_quantity_unless_there_are_two():
    predictions, y = number_pool()
    assert blend(predictions, y.round().astype(int)).classes is None
    assert list(blend(TWO[:, :, 1], Y_TWO).classes) == [0, 1]
    assert blend(predictions - 10, Y_TWO, metric="rmse").classes is None


def with_nan(values):
    values = values.copy()
    values[7] = np.nan
    return values


@pytest.mark.parametrize(
    ("member", "message"),
    [
        (TWO[1, :-1], "119 rows, but y has 120"),
        (with_nan(TWO[1]), "NaN or infinite in 1 row, first in row 7"),
        (np.log(TWO[1, :, 1] / TWO[1, :, 0]), "no probabilities"),
        (TWO[1] * 100, "no probabilities"),
        (TWO[1] / 2, "sum to 0.5"),
        (THREE[1], "3 columns, but there are 2 classes"),
        (ANIMALS[Y_TWO], "no labels"),
        (TWO, "its shape is"),
        (pd.DataFrame(TWO[1], columns=["yes", "no"]), "Name each column after its class"),
        (pd.Series(TWO[1, :, 1], IDS), "its index lacks 0, 1, 2 and 117 more"),
        (pd.Series(TWO[1, :, 1], [0] * 120), "labels repeat"),
    ],
)
def test_a_bad_member_is_named(member, message):
    with pytest.raises(ValueError, match=f"the member 'b': .*{message}"):
        blend({"a": TWO[0], "b": member}, pd.Series(Y_TWO))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": {"a": 1, "c": 1}}, "'b' has no cost"),
        ({"cost": pd.Series({"c": 1, "b": -2, "a": 1})}, "'b' costs -2"),
        ({"cost": [1, np.nan, 1]}, "'b' costs nan"),
        ({"cost": [1, 1]}, "'c' has none"),
        ({"cost": [3, 2, 4], "max_cost": 1}, "The cheapest, 'b', costs 2"),
        ({"size": 0}, "size must be"),
        ({"folds": 1}, "folds must be"),
        ({"metric": "auc_roc"}, "unknown metric"),
        ({"metric": "rmse"}, "'a': it has 2 columns"),
        ({"y": with_nan(Y_TWO.astype(float))}, "y is missing in 1"),
        ({"y": np.zeros(120)}, "only the class"),
        ({"classes": [1, 2]}, "y holds '0'"),
        ({"groups": np.zeros(120)}, "at least two"),
        ({"predictions": THREE.argmax(axis=2), "y": Y_THREE}, "give each member's probabilities"),
        ({"predictions": {}}, "no members"),
        ({"predictions": TWO[:, :, 1].T}, "members first"),
        ({"predictions": TWO[0, :, 1]}, "a dict from each member's name"),
        ({"predictions": dict.fromkeys(range(2001), TWO[0])}, "2,001 members are over"),
        ({"predictions": np.broadcast_to(0.5, (2, 120, 1001))}, "1,001 classes are over"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        blend(**{"predictions": named(TWO), "y": Y_TWO, **options})


def test_costs_that_sum_to_the_bound_fit_it():
    mix = blend(TWO[:2], Y_TWO, method="mean", cost=[0.1, 0.2], max_cost=0.3)
    assert len(mix.weights) == 2
