"""Entropy and mutual information between class codes."""

import numpy as np

from workflow_lib.core.compiled import kernel, popcount

MOST_CLASSES_BY_BITS = 12  # With more, a popcount per pair of classes costs more than a tally.


class JointEntropies:
    """Between pairs of rows of `codes`, (members, rows), in nats. A row with itself has its own."""

    def __init__(self, codes: np.ndarray, n_classes: int) -> None:
        self._codes = codes
        n_words = -(-codes.shape[1] // 64) * (n_classes <= MOST_CLASSES_BY_BITS)
        self._masks = np.zeros((len(codes), n_classes, n_words), dtype=np.uint64)
        for code in range(n_classes if n_words else 0):
            packed = np.packbits(codes == code, axis=1)
            self._masks.view(np.uint8)[:, code, : packed.shape[1]] = packed

    def __call__(self, members: np.ndarray, others: np.ndarray | int) -> np.ndarray:
        """The joint entropy of each of `members` with its own of `others`, or with the one."""
        return _joint_entropies(self._codes, self._masks, members, np.full(len(members), others))


@kernel
def _joint_entropies(
    codes: np.ndarray, masks: np.ndarray, members: np.ndarray, others: np.ndarray
) -> np.ndarray:
    n_rows, (_, n_classes, n_words) = codes.shape[1], masks.shape
    result = np.zeros(len(members))
    cells = np.zeros(n_classes * n_classes, dtype=np.int64)
    for pair in range(len(members)):
        member, other = members[pair], others[pair]
        if n_words:
            for theirs in range(n_classes):
                for own in range(n_classes):
                    both = 0
                    for word in range(n_words):
                        both += popcount(masks[other, theirs, word] & masks[member, own, word])
                    cells[theirs * n_classes + own] = both
        else:
            for row in range(n_rows):
                cells[np.uint64(codes[other, row] * n_classes + codes[member, row])] += 1
        for cell in range(len(cells)):
            if cells[cell]:
                result[pair] -= cells[cell] / n_rows * np.log(cells[cell] / n_rows)
                cells[cell] = 0
    return result
