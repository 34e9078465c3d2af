"""Facts that take a pass over all of a booster's trees, and that every write needs again."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Fact = TypeVar("Fact")

_FACTS: WeakKeyDictionary[object, tuple[object, Any]] = WeakKeyDictionary()


def remembered(booster: object, state: object, find: Callable[[], Fact]) -> Fact:
    """What `find` gave for this booster, unless its `state` has changed since."""
    known = _FACTS.get(booster)
    if known is None or known[0] != state:
        known = _FACTS[booster] = state, find()
    return known[1]
