"""Feature contribution vectors (He, Wu, Qian and Zhou, Definition 5)."""

import numpy as np
from scipy import sparse

from workflow_lib.core.problem import Trees
from workflow_lib.core.votes import Votes


def feature_contributions(trees: Trees, votes: Votes, rows: np.ndarray) -> sparse.csr_array:
    """Split each tree's probability for a row's true class over the features on its path.

    Returns
    -------
    sparse (members, len(rows) * (features + 1))
        For each row in turn: the root's share of the true class, then what the splits on each
        feature added to it. A row's entries sum to the tree's probability for its true class.
    """
    if votes.probabilities is None:
        raise ValueError("feature contributions need the leaf that each row reaches")
    shares = votes.probabilities.table
    parent = np.full(len(trees.left), -1, dtype=np.int32)
    inner = np.flatnonzero(trees.left >= 0)
    parent[trees.left[inner]] = parent[trees.right[inner]] = inner

    width = trees.n_features + 1
    node = votes.probabilities.index[:, rows].ravel()
    member, position = np.divmod(np.arange(len(node)), len(rows))
    y = votes.y[rows]
    entries = [(shares[trees.roots[member], y[position]].astype(float), member, position * width)]
    while len(node):  # All paths climb one level at a time, until each has reached its root.
        climbing = parent[node] >= 0
        node, member, position = node[climbing], member[climbing], position[climbing]
        above, label = parent[node], y[position]
        gain = shares[node, label].astype(float) - shares[above, label]
        entries.append((gain, member, position * width + 1 + trees.feature[above]))
        node = above
    gains, members, cells = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((gains, (members, cells)), shape=(votes.n_members, len(rows) * width))


def answer_vectors(votes: Votes, rows: np.ndarray) -> sparse.csr_array:
    """The behavioural stand-in for contributions: probabilities, or else one-hot votes.

    Returns sparse (members, len(rows) * classes).
    """
    if votes.probabilities is None:
        answers = np.eye(votes.n_classes, dtype=np.float32)[votes.predictions[:, rows]]
    else:
        answers = votes.probabilities.table[votes.probabilities.index[:, rows]]
    return sparse.csr_array(answers.reshape(votes.n_members, -1))
