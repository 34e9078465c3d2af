"""Names and counts as messages and sentences give them."""

import hashlib
import re
from collections.abc import Iterable


def listed(names: Iterable[str], most: int | None = None) -> str:
    """Names as "a, b and c". Past `most` of them, the rest are counted."""
    shown = list(names)
    if most is not None and len(shown) > most + 1:
        shown = [*shown[:most], f"{len(shown) - most} others"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def quoted(values: Iterable[object], most: int = 6) -> str:
    """The first few of a user's values as "'a', 'b', 3", with long texts cut short."""
    shown = [repr(str(value)[:60]) if isinstance(value, str) else str(value) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def slug(name: str) -> str:
    """A user's name as one safe part of a path. Names stay distinct, even where case is ignored."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("_-")[:60]
    if safe == name != "":
        return name
    return f"{safe or 'x'}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
