"""The kernels that grow and improve a tree, each against a slow and obvious twin."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from workflow_lib.shrinking.fit.averaging import SHARPNESS, set_aims
from workflow_lib.shrinking.fit.cutting import cut, merged_where_alike, trimmed
from workflow_lib.shrinking.fit.growing import LeafRules, TreeGrower
from workflow_lib.shrinking.fit.resplitting import resplit
from workflow_lib.shrinking.targets.binned_rows import BinnedRows
from workflow_lib.shrinking.targets.bins import HIGHEST, Bins
from workflow_lib.trees.form import Tree, TreeSum
from workflow_lib.trees.routing import route

EDGES = np.array([0.5, 1.5, 2.5])
BINS = Bins.of(np.arange(3), [EDGES] * 3, {})
SPLITS = list(itertools.product(range(3), [*EDGES, HIGHEST], (False, True)))
NONE = np.zeros(3, dtype=int)
OUTLINE = TreeSum([], np.zeros(1), "identity", False, None, NONE, NONE, np.float32)
FREE = LeafRules(prior=0)


def problem(seed, bins=BINS):
    """Rows with gaps and one very common value, their bins, targets and weights."""
    rng = np.random.default_rng(seed)
    rows = rng.choice(np.float32([0, 1, 2, 3, np.nan]), (300, 3))
    rows[rng.random(300) < 0.5, 1] = 2
    targets = rng.normal(size=(300, [1, 2, 9][seed % 3])).astype(np.float32)
    weights = (0.5 + rng.random(300)).astype(np.float32)
    return rows, BinnedRows.of(bins, bins.codes(rows)), targets, weights


def loss(tree, rows, targets, weights):
    return weights @ ((targets - tree.values[route([tree], rows)[0]]) ** 2).sum(axis=1)


def scatter(groups, targets, weights):
    parts = [(targets[group].astype(float), weights[group]) for group in groups if group.any()]
    return sum(w @ ((t - np.average(t, 0, w)) ** 2).sum(axis=1) for t, w in parts)


def test_a_cell_s_bin_counts_the_thresholds_below_it():
    rng = np.random.default_rng(0)
    cuts = [np.sort(rng.normal(size=count)) for count in (0, 1, 7, 126)]
    cells = rng.choice([*np.concatenate(cuts), *rng.normal(size=50), np.nan, np.inf], (500, 4))
    codes = Bins.of(np.arange(4), cuts, {}).codes(cells)
    for own, column, found in zip(cuts, cells.T, codes, strict=True):
        expected = [len(own) + 1 if np.isnan(cell) else (own < cell).sum() for cell in column]
        assert found.tolist() == expected


@pytest.mark.parametrize("seed", range(6))
def test_each_step_makes_the_best_split_of_all_leaves(seed):
    rows, binned, targets, weights = problem(seed)
    weights[::7] *= seed % 2
    groups = [np.ones(300, dtype=bool)]
    for n_leaves in range(2, 7):
        options = []
        for at, (column, edge, missing_right) in itertools.product(range(len(groups)), SPLITS):
            right = np.where(np.isnan(rows[:, column]), missing_right, rows[:, column] > edge)
            options.append(
                [*groups[:at], groups[at] & right, groups[at] & ~right, *groups[at + 1 :]]
            )
        groups = min(
            options, key=lambda one: scatter([g & (weights > 0) for g in one], targets, weights)
        )
        grown = TreeGrower(binned, OUTLINE).grow(targets, weights, n_leaves, FREE)
        tree = grown.as_tree(BINS, NONE)
        assert np.array_equal(grown.leaves, route([tree], rows)[0])
        best = scatter([group & (weights > 0) for group in groups], targets, weights)
        assert loss(tree, rows, targets, weights) == pytest.approx(best, rel=1e-5)


def test_a_split_on_categories_is_the_best_of_all_subsets():
    bins, counts = Bins.of(np.arange(3), [EDGES] * 3, {0: np.arange(4)}), np.array([4, 0, 0])
    rows, binned, targets, weights = problem(0, bins)
    codes = np.nan_to_num(rows[:, 0], nan=4).astype(int)
    targets += np.float32([1, -1, 0.6, -2, 1])[codes, None]
    stump = TreeGrower(binned, OUTLINE).grow(targets, weights, 2, FREE).as_tree(bins, counts)
    subsets = (np.array(sides)[codes] for sides in itertools.product((False, True), repeat=5))
    best = min(scatter((right, ~right), targets, weights) for right in subsets)
    assert loss(stump, rows, targets, weights) == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_each_split_in_turn_becomes_the_best_for_its_subtrees(seed):
    rows, binned, targets, weights = problem(seed)
    grown = TreeGrower(binned, OUTLINE).grow(targets[::-1].copy(), weights, 7, LeafRules())
    better = resplit(grown, binned, targets, weights)
    tree, ours = grown.as_tree(BINS, NONE), better.as_tree(BINS, NONE)
    assert np.array_equal(better.leaves, route([ours], rows)[0])
    names = ("column", "threshold", "missing_right")

    def moved(split, test):
        fields = {name: getattr(tree, name).copy() for name in names}
        for name, value in zip(names, test, strict=True):
            fields[name][split] = value
        return replace(tree, **fields)

    for split in range(6):
        best = min(loss(moved(split, test), rows, targets, weights) for test in SPLITS)
        tree = moved(split, [getattr(ours, name)[split] for name in names])
        assert loss(tree, rows, targets, weights) == pytest.approx(best)


def test_a_cut_tree_holds_the_means_of_its_old_leaves():
    rows, binned, targets, _ = problem(0)
    grown = TreeGrower(binned, OUTLINE).grow(targets, np.ones(300, dtype=np.float32), 20, FREE)
    tree, merged = cut(grown.as_tree(BINS, NONE), 8, probabilities=False)
    leaves = route([tree], rows)[0]
    assert 1 < len(tree.values) <= 8 and np.array_equal(leaves, merged[grown.leaves])
    means = [targets[leaves == leaf].mean(axis=0) for leaf in range(len(tree.values))]
    np.testing.assert_allclose(tree.values, means, atol=1e-5)


def test_leaves_that_are_alike_merge_and_the_weakest_split_is_trimmed():
    tree = Tree(
        np.zeros(3, dtype=np.uint32),
        np.array([1.5, 0.5, 2.5]),
        np.zeros(3, dtype=bool),
        np.array([[1, 2], [~0, ~1], [~2, ~3]], dtype=np.int32),
        np.array([[0.0], [0.5], [0.96], [1.0]]),
        np.array([1, 1, 1, 3]),
    )

    def answers(one):
        return one.values[route([one], np.float32([[0], [1], [2], [3]]))[0], 0].tolist()

    assert answers(merged_where_alike(tree, 0.05)) == pytest.approx([0, 0.5, 0.99, 0.99])
    assert answers(trimmed(replace(OUTLINE, trees=[tree]), 1).trees[0]) == [0, 0.5, 1, 1]


def test_the_focused_problem_has_the_slope_of_the_loss_in_either_form():
    wanted, others, own = np.random.default_rng(0).random((3, 50, 1), dtype=np.float32)

    def problem_of(wanted, others, own):
        aims, weights = np.empty_like(wanted), np.ones(50, dtype=np.float32)
        each = np.arange(50, dtype=np.uint32)
        set_aims(aims, weights, wanted, others + own, own.astype(float), each, 2, 3.0, 1e-4)
        return aims, weights

    def slope(share):
        return share + 3 * np.sin(np.arctan(SHARPNESS * (share - 0.5))) / 2

    aims, weights = problem_of(wanted, others, own)
    expected = slope((others + own) / 2) - slope(wanted)
    np.testing.assert_allclose(weights[:, None] * (own - aims) / 2, expected, atol=1e-4)
    both, _ = problem_of(*(np.hstack([1 - table, table]) for table in (wanted, others, own)))
    np.testing.assert_allclose(both[:, 1:], aims, atol=1e-4)
