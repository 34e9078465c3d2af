"""Errors whose message is meant for the user, and is shown without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class UserError(ValueError):
    """A mistake in a config, a file or an argument. The message names the cause and the fix."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put the file or key at the start of any message."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{subject}: {error}") from None


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and offer a valid name if one is near."""
    choices = sorted(valid)
    message = f"unknown {kind} {name!r}."
    if not choices:
        return f"{message} There are none to choose from."
    by_folded = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(name).lower(), by_folded, n=1, cutoff=0.7)
    if not nearest and len(stem := str(name).lower()[:-1]) >= 4:  # As in prune for pruning.
        nearest = sorted((one for one in by_folded if one.startswith(stem)), key=len)
    if nearest:
        return f"{message} Did you mean {by_folded[nearest[0]]!r}?"
    shown = ", ".join(choices[:60]) + (", ..." if len(choices) > 60 else "")
    return f"{message} Choose from: {shown}."
