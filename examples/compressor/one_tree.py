"""A compressor for the shrink study: one decision tree that copies the model's answers."""

import pickle

import numpy as np
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor


def compress(model, X, y, max_bytes, rng, copies=10):
    """Fit the largest tree that `max_bytes` allows to the answers on noisy copies of the rows."""
    rows = np.tile(X, (copies, 1))
    rows += 0.2 * np.nanstd(X, axis=0) * rng.normal(size=rows.shape)
    answers = model.predict(rows)
    kind = DecisionTreeClassifier if is_classifier(model) else DecisionTreeRegressor
    leaves = max(max_bytes // 100, 2)
    while True:
        tree = kind(max_leaf_nodes=leaves, random_state=0).fit(rows, answers)
        if len(pickle.dumps(tree, protocol=5)) <= max_bytes or leaves == 2:
            return tree
        leaves = max(int(0.9 * leaves), 2)
