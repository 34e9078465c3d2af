"""Random streams that depend on names alone, never on order, blocks or workers."""

import hashlib
import json

import numpy as np


def named_rng(seed: int, *names: str | int) -> np.random.Generator:
    """Return the generator that belongs to this seed and these names."""
    digest = hashlib.sha256(json.dumps([seed, *names]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "little"))


def draw_seed(rng: np.random.Generator) -> int:
    """Draw an integer that scikit-learn accepts as a `random_state`."""
    return int(rng.integers(2**31 - 1))


def as_rng(
    random_state: int | np.random.Generator | np.random.RandomState | None,
) -> np.random.Generator:
    """Turn any scikit-learn style `random_state` into a generator."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1))
    return np.random.default_rng(random_state)
