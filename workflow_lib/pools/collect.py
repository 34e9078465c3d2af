"""Asking a pool for its votes."""

import numpy as np

from workflow_lib.core.problem import Trees
from workflow_lib.core.votes import CLASS_CODE, Probabilities, Votes
from workflow_lib.pools.members import Pool, Rows
from workflow_lib.trees.sklearn_trees import node_links, node_values


class Collector:
    """Collects one pool's votes on any number of row sets, which share one table of nodes."""

    def __init__(self, pool: Pool, probabilities: bool = True) -> None:
        self.pool = pool
        self._n_classes = len(pool.classes)
        self._soft = probabilities and pool.has_probabilities
        if pool.is_forest:
            counts = [len(node_values(member.estimator)) for member in pool.members]
            self._starts = np.cumsum([0, *counts], dtype=np.int32)
            self._table = self._node_table() if self._soft else None

    def _node_table(self) -> np.ndarray:
        table = np.zeros((self._starts[-1], self._n_classes), dtype=np.float32)
        every_class = list(range(self._n_classes))
        for member, start, end in zip(
            self.pool.members, self._starts, self._starts[1:], strict=False
        ):
            columns = slice(None) if member.codes.tolist() == every_class else member.codes
            table[start:end, columns] = node_values(member.estimator)
        return table

    def votes(self, rows: Rows, y: np.ndarray, out_of_bag: np.ndarray | None = None) -> Votes:
        """The members' answers on `rows`, whose class codes are `y`."""
        shape = (len(self.pool.members), len(rows))
        predictions = np.empty(shape, dtype=CLASS_CODE)
        soft = None
        if self._soft and self.pool.is_forest and self._table is not None:
            soft = Probabilities(self._table, np.empty(shape, dtype=np.int32))
            for position, member in enumerate(self.pool.members):
                leaves = member.leaves(rows)
                soft.index[position] = leaves + self._starts[position]
                predictions[position] = member.answers_at(leaves)
        else:
            for position, member in enumerate(self.pool.members):
                predictions[position] = member.predict(rows)
            if self._soft:
                dense = np.empty((*shape, self._n_classes), dtype=np.float32)
                for position, member in enumerate(self.pool.members):
                    dense[position] = member.predict_proba(rows, self._n_classes)
                soft = Probabilities.from_dense(dense)
        return Votes(predictions, y, self._n_classes, soft, out_of_bag)

    def trees(self) -> Trees | None:
        """The pool's structure, or None unless every member is a tree."""
        if not self.pool.is_forest or self.pool.n_features is None:
            return None
        left, right, feature = np.full((3, self._starts[-1]), -1, dtype=np.int32)
        for member, start in zip(self.pool.members, self._starts, strict=False):
            links = node_links(member.estimator)
            inner = np.flatnonzero(links[0] >= 0)
            left[start + inner], right[start + inner] = start + links[:2, inner]
            own = links[2, inner]
            feature[start + inner] = own if member.columns is None else member.columns[own]
        return Trees(self._starts[:-1], left, right, feature, self.pool.n_features)
