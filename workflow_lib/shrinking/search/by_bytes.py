"""The largest student within a number of bytes, given a way to weigh one."""

from collections.abc import Callable
from functools import cache

from workflow_lib.shrinking.errors import NothingFits
from workflow_lib.shrinking.fit.base import Budget
from workflow_lib.shrinking.search.steps import first_size
from workflow_lib.shrinking.shrinker import Shrinker
from workflow_lib.trees.form import Model
from workflow_lib.trees.models import read

FULL_ENOUGH = 0.93
"""A model that takes this share of the bytes asked for is not fitted again."""

BytesOf = Callable[[Model], int]


def within_bytes(shrinker: Shrinker, most: float, bytes_of: BytesOf) -> Model:
    search = _leaves_within_bytes if shrinker.spends_leaves else _trees_within_bytes
    return search(shrinker, most, bytes_of)


def _trees_within_bytes(shrinker: Shrinker, most: float, bytes_of: BytesOf) -> Model:
    of_size = cache(shrinker.of_size)
    size = first_size(lambda size: bytes_of(of_size(size)) > most, shrinker.n_rounds, 2) - 1
    if size == 0:
        raise NothingFits(
            f"no model fits in {most:,.0f} bytes: the smallest, of one tree, takes "
            f"{bytes_of(of_size(1)):,} bytes. Allow that many, or let the trees be regrown."
        )
    return of_size(size)


def _leaves_within_bytes(shrinker: Shrinker, most: float, bytes_of: BytesOf) -> Model:
    """Three small models give the bytes of a tree and of a leaf, and so a budget.

    That is nearly exact for a pickle. For a compressed file, each fit corrects the next's budget.
    """
    per_round = shrinker.trees_per_round
    probes = [
        shrinker.within(Budget(leaves * rounds * per_round, rounds, rough=True))
        for rounds, leaves in ((1, 2), (3, 2), (3, 40))
    ]
    best, sizes = probes[0], [bytes_of(probe) for probe in probes]
    if sizes[0] > most:
        raise NothingFits(
            f"no model fits in {most:,.0f} bytes: the smallest, of one tree with one split, takes "
            f"{sizes[0]:,} bytes. Allow that many."
        )
    n_leaves = [_shape(probe)[1] for probe in probes]
    per_leaf = max((sizes[2] - sizes[1]) / max(n_leaves[2] - n_leaves[1], 1), 1)
    tree_cost = max((sizes[1] - sizes[0]) / (2 * per_round * per_leaf) - 2, 0) + 0.1
    least = per_round * (2 + tree_cost)
    leaves = least + (most - sizes[0]) / per_leaf
    # Leaves that were not regrown may compress much better.
    if (
        leaves > shrinker.n_leaves / 4
        and (whole := shrinker.whole()) is not None
        and bytes_of(whole) <= most
    ):
        return whole
    taken, tries = 0, 0
    while leaves > least + 0.5 and (tries < 3 or not taken):
        budget = Budget(min(leaves, shrinker.n_leaves + shrinker.n_rounds), None, tree_cost)
        small = shrinker.within(budget)
        size, (n_trees, used) = bytes_of(small), _shape(small)
        if size <= most:
            best, taken = (small, size) if size >= taken else (best, taken)
            if size >= FULL_ENOUGH * most or used < 0.8 * budget.leaves_of(n_trees):
                break
        tries += 1
        scale = max(1 - 0.02 * tries, 0.5) * (most - sizes[0]) / max(size - sizes[0], 1)
        leaves = least + (min(budget.leaves, used + n_trees * tree_cost) - least) * scale
    return best


def _shape(model: Model) -> tuple[int, int]:
    """The trees and the leaves of the first tree model."""
    trees = read(model).trees
    return len(trees), sum(len(tree.values) for tree in trees)
