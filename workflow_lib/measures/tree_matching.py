"""Tree matching distance (Sun and Zhou, 2018): the edit distance between trees' split features."""

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.core.problem import Trees


def tree_matching_distances(trees: Trees, depth: int | None = None) -> np.ndarray:
    """The fewest insertions, deletions and relabellings that turn one tree into another.

    Trees are ordered, leaves are dropped, and a node's label is its split feature. `depth` keeps
    only that many levels of splits. Returns (members, members) int.
    """
    walks = [_post_order(trees, root, depth) for root in trees.roots.tolist()]
    starts = np.cumsum([0, *map(len, walks)])
    nodes = np.array([node for walk in walks for node in walk], dtype=np.int64).reshape(-1, 3)
    labels, leftmost, is_key = (np.ascontiguousarray(column) for column in nodes.T)
    return _all_pairs(labels, leftmost, is_key, starts, int(np.diff(starts).max()))


def _post_order(trees: Trees, root: int, depth: int | None) -> list[tuple[int, int, bool]]:
    """Each split's feature, the position of its leftmost descendant, and if it is a key root."""
    walk: list[tuple[int, int, bool]] = []
    stack = [(root, 0, -1, True)] if trees.left[root] >= 0 else []
    while stack:
        node, level, first, is_key = stack.pop()
        if first >= 0:
            walk.append((trees.feature[node], first, is_key))
            continue
        stack.append((node, level, len(walk), is_key))
        if level + 1 != depth:
            splits = [c for c in (trees.left[node], trees.right[node]) if trees.left[c] >= 0]
            stack += [(child, level + 1, -1, child != splits[0]) for child in reversed(splits)]
    return walk


@kernel
def _all_pairs(
    labels: np.ndarray, leftmost: np.ndarray, is_key: np.ndarray, starts: np.ndarray, largest: int
) -> np.ndarray:
    """Zhang and Shasha (1989), for every pair."""
    n_trees = len(starts) - 1
    distances = np.zeros((n_trees, n_trees), dtype=np.int64)
    subtrees = np.zeros((largest, largest), dtype=np.int64)
    forests = np.zeros((largest + 1, largest + 1), dtype=np.int64)
    for count in range(largest + 1):
        forests[count, 0] = forests[0, count] = count
    for one in range(n_trees):
        for two in range(one):
            at_one, at_two = starts[one], starts[two]
            size_one, size_two = starts[one + 1] - at_one, starts[two + 1] - at_two
            for key_one in range(size_one):
                if not is_key[at_one + key_one]:
                    continue
                for key_two in range(size_two):
                    if not is_key[at_two + key_two]:
                        continue
                    from_one, from_two = leftmost[at_one + key_one], leftmost[at_two + key_two]
                    for i in range(key_one - from_one + 1):
                        before_i = leftmost[at_one + from_one + i] - from_one
                        for j in range(key_two - from_two + 1):
                            before_j = leftmost[at_two + from_two + j] - from_two
                            cost = min(forests[i, j + 1], forests[i + 1, j]) + 1
                            if before_i == 0 and before_j == 0:
                                differ = (
                                    labels[at_one + from_one + i] != labels[at_two + from_two + j]
                                )
                                cost = min(cost, forests[i, j] + differ)
                                subtrees[from_one + i, from_two + j] = cost
                            else:
                                matched = subtrees[from_one + i, from_two + j]
                                cost = min(cost, forests[before_i, before_j] + matched)
                            forests[i + 1, j + 1] = cost
            both = size_one > 0 and size_two > 0
            distance = subtrees[size_one - 1, size_two - 1] if both else size_one + size_two
            distances[one, two] = distances[two, one] = distance
    return distances
