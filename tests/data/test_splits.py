"""Stratified and grouped splits, and the encoding."""

import numpy as np
import pytest

from workflow_lib.core.errors import UserError
from workflow_lib.data.dataset import Dataset
from workflow_lib.data.resampling import Shares
from workflow_lib.data.splits import encode, split_held_out, split_rows


def split(y, seed=0, groups=None, sample=None, **shares):
    y = np.asarray(y)
    dataset = Dataset(
        np.zeros((len(y), 1)),
        y,
        list(map(str, range(y.max() + 1))),
        ["x"],
        np.array([False]),
        groups,
    )
    return split_rows(dataset, Shares(**shares), np.random.default_rng(seed), sample)


def assert_partition(parts, rows):
    assert sorted(np.concatenate(list(parts.values()))) == list(range(rows))


@pytest.mark.parametrize("shares", [(1, 1, 1), (6, 2, 2), (2, 0, 1), (0.5, 0.3, 0.2)])
def test_each_class_is_shared_out_to_within_a_row(shares):
    wanted = dict(zip(("train", "validation", "test"), np.array(shares) / sum(shares), strict=True))
    for seed in range(40):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(3, 40, rng.integers(2, 12))
        y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        parts = split(y, seed, **wanted)
        assert_partition(parts, len(y))
        for name, rows in parts.items():
            counts = np.bincount(y[rows], minlength=len(sizes))
            assert np.abs(counts - wanted[name] * sizes).max() < 1
            assert abs(len(rows) - wanted[name] * len(y)) < 2


def test_classes_of_one_and_two_rows_are_trained_on():
    y = np.array([0] * 30 + [1] * 2 + [2])
    for seed in range(20):
        parts = split(y, seed)
        assert_partition(parts, 33)
        assert set(y[parts["train"]]) == {0, 1, 2}
        assert sum(1 in y[rows] for rows in parts.values()) == 2


def test_the_seed_decides_and_a_sample_is_drawn_afresh():
    y = np.arange(90) % 2
    assert np.array_equal(split(y, 1)["test"], split(y, 1)["test"])
    first, second = (np.concatenate(list(split(y, seed, sample=30).values())) for seed in (1, 2))
    assert len(set(first)) == 30 and set(first) != set(second)


@pytest.mark.parametrize("pure", [True, False])
def test_groups_stay_together_in_balanced_parts(pure):
    tests = set()
    for seed in range(20):
        rng = np.random.default_rng(0)
        groups = rng.permutation(np.repeat(np.arange(80), rng.integers(1, 12, 80)))
        y = (groups % 4 == 0 if pure else rng.random(len(groups)) < 0.25).astype(int)
        parts = split(y, seed, groups, train=2)
        assert_partition(parts, len(y))
        assert sum(len(set(groups[rows])) for rows in parts.values()) == 80
        for rows, share in zip(parts.values(), (0.5, 0.25, 0.25), strict=True):
            assert len(rows) / len(y) == pytest.approx(share, abs=0.03)
            assert y[rows].mean() == pytest.approx(y.mean(), abs=0.04)
        tests.add(parts["test"].tobytes())
    assert len(tests) == 20


def test_few_groups_still_fill_every_part_and_train_every_class():
    groups = np.repeat(range(4), [40, 6, 6, 2])
    y = np.where(groups == 3, 2, np.arange(54) % 2)
    for seed in range(20):
        parts = split(y, seed, groups, train=8)
        assert all(map(len, parts.values())) and set(y[parts["train"]]) == {0, 1, 2}


def test_an_empty_part_is_refused():
    with pytest.raises(UserError, match="too few groups: 2 groups"):
        split(np.arange(20) % 2, groups=np.arange(20) // 10)
    with pytest.raises(UserError, match="too few rows: 6 rows leave the validation part empty"):
        split([0, 1] * 3, train=100)


def test_held_out_rows_ignore_the_training_share():
    shares, rng = Shares(train=9, validation=3, test=1), np.random.default_rng(0)
    parts = split_held_out(np.arange(80) % 2, None, shares, rng)
    assert {name: len(rows) for name, rows in parts.items()} == {"validation": 60, "test": 20}


def test_the_encoding_knows_the_training_rows_only():
    def encoded(last):
        X = np.array([[2, 0.5], [5, 1.5], [np.nan, 2.5], [5, np.nan], [np.nan, 0], [last, 9]])
        dataset = Dataset(X, np.arange(6) % 2, ["a", "b"], ["kind", "x"], np.array([True, False]))
        parts = [encode(dataset, np.arange(3), rows).X for rows in (np.arange(3), np.arange(3, 6))]
        assert dataset.X[5, 0] == last
        return parts

    train, test = encoded(last=0)
    np.testing.assert_array_equal(train, [[0, 0.5], [1, 1.5], [np.nan, 2.5]])
    np.testing.assert_array_equal(test, [[1, np.nan], [np.nan, 0], [np.nan, 9]])
    np.testing.assert_array_equal(encoded(last=3)[0], train)
