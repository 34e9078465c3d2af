"""The bytes of a model's pickle."""

import pickle
from typing import Any

PROTOCOL = 5


def pickled_bytes(model: Any) -> int:
    return len(pickle.dumps(model, protocol=PROTOCOL))


def longest_pickle_bytes(model: Any) -> int:
    """For a budget that must also hold with protocol 4, the default up to Python 3.13."""
    return max(pickled_bytes(model), len(pickle.dumps(model, protocol=4)))
