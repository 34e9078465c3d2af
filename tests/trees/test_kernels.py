"""The compiled walk and the sums over nodes, against slow readings of their definitions."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from tests.support.boosted import made, table
from workflow_lib.trees import models, routing
from workflow_lib.trees.nodes import nodes_of
from workflow_lib.trees.rows import AbsentIsMissing


def leaf_of(tree, row):
    node = 0 if len(tree.column) else -1
    while node >= 0:
        cell = row[tree.column[node]]
        if np.isnan(cell):
            right = tree.missing_right[node]
        elif np.isnan(tree.threshold[node]):
            sides = tree.categories_right[node]
            right = sides[int(cell)] if 0 <= cell < len(sides) else sides[-1]
        else:
            right = cell > tree.threshold[node]
        node = tree.children[node, int(right)]
    return ~node


def leaves_below(tree, link):
    if link < 0:
        return [~link]
    return [leaf for child in tree.children[link] for leaf in leaves_below(tree, child)]


@pytest.mark.parametrize("threads", [1, 3])
def test_rows_reach_their_leaves_and_add_their_values(threads, monkeypatch):
    monkeypatch.setattr(routing, "ROWS_AT_ONCE", 270)
    X, y = table(0, 3)
    model = made("histogram", 3, max_iter=2).fit(X, y)
    form = models.read(model)
    rows = models.rows_of(model, X)
    rows[::9, 1] = 1000
    rows[::11, 1] = -1
    expected = np.array([[leaf_of(tree, row) for row in rows] for tree in form.trees])
    assert np.array_equal(routing.route(form.trees, rows, threads, form.dtype), expected)
    total = np.tile(form.base, (len(rows), 1))
    for tree, leaves in zip(form.trees, expected, strict=True):
        total[:, tree.output] += tree.values[leaves, 0]
    assert routing.scores(form, rows, threads) == pytest.approx(total)


def test_sparse_rows_with_columns_that_no_tree_tests():
    X = sparse.random(80, 500, 0.05, format="csr", random_state=0, dtype=np.float32)
    forest = RandomForestClassifier(3, random_state=0).fit(X, np.arange(80) % 3)
    assert routing.scores(models.read(forest), X) == pytest.approx(forest.predict_proba(X))


@pytest.mark.parametrize("kind", [sparse.csr_matrix, AbsentIsMissing])
@pytest.mark.parametrize("seed", range(3))
def test_sparse_rows_follow_chains_to_their_leaves(kind, seed, monkeypatch):
    monkeypatch.setattr(routing, "ROWS_AT_ONCE", 70)
    monkeypatch.delattr(routing, "_leaves")
    rng = np.random.default_rng(seed)
    cells = rng.choice(np.float32([-2, -1, 1, 2, np.nan]), (200, 120))
    X = kind(np.where(rng.random(cells.shape) < 0.04, cells, 0))
    X.data[::7] = 0  # Stored zeros, which need not mean the same as absent cells.
    forest = RandomForestRegressor(4, max_features=0.3, random_state=seed)
    trees = models.read(forest.fit(X.toarray(), rng.normal(size=200))).trees
    trees.insert(seed, models.read(forest.fit(X.toarray(), np.ones(200))).trees[0])
    expected = [[leaf_of(tree, row) for row in X.toarray()] for tree in trees]
    assert routing.route(trees, X, threads=2).tolist() == expected


def test_many_classes_with_mostly_empty_leaves():
    X = np.random.default_rng(0).normal(size=(400, 3))
    forest = RandomForestClassifier(3, min_samples_leaf=2, random_state=0)
    forest.fit(X[:60], np.arange(60) % 20)
    assert routing.scores(models.read(forest), X) == pytest.approx(forest.predict_proba(X))


def test_each_split_sums_the_leaves_below_it():
    X, y = table(1, 0, plain=True)
    forest = RandomForestRegressor(1, max_leaf_nodes=20, random_state=0).fit(X, y)
    form = models.read(forest)
    [tree] = form.trees
    nodes = nodes_of(tree)
    impurity = models.write(forest, form).estimators_[0].tree_.impurity

    def spread(link):
        below = leaves_below(tree, link)
        mean = np.average(tree.values[below, 0], weights=tree.rows[below])
        return mean, tree.rows[below] @ (tree.values[below, 0] - mean) ** 2

    for split, children in enumerate(tree.children):
        mean, squares = spread(split)
        assert nodes.rows[split] == tree.rows[leaves_below(tree, split)].sum()
        assert nodes.values[split, 0] == pytest.approx(mean)
        assert nodes.gain[split] == pytest.approx(squares - sum(spread(own)[1] for own in children))
        assert impurity[split] == pytest.approx(squares / nodes.rows[split], rel=1e-3)
        assert (nodes.depth[nodes.children[split]] == nodes.depth[split] + 1).all()
