"""Which class each column of a member's probabilities stands for."""

from collections.abc import Iterable

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.notation import spelling


def spelled(labels: Iterable[object]) -> list[str]:
    """Labels as texts, in which 1, 1.0 and a file's "1" are the same."""
    return [spelling(str(label)) for label in labels]


def column_classes(columns: Iterable[object], classes: np.ndarray) -> np.ndarray:
    """(classes,): each column's position in `classes`.

    Columns bear the classes' names or their positions from 0, perhaps after a shared start, as in
    "p_cat" and "p_dog". Names come before positions.
    """
    texts = list(map(str, columns))
    starts = [at for at in range(len(texts[0])) if len({text[:at] for text in texts}) == 1]
    for known in (spelled(classes), spelled(range(len(classes)))):
        for start in starts:
            names = spelled(text[start:] for text in texts)
            if sorted(names) == sorted(known):
                return np.array([known.index(name) for name in names])
    raise UserError(
        f"its columns are {quoted(texts)}, but the classes are {quoted(classes.tolist())}. Name "
        "each column after its class, and make any column of ids the index."
    )


def lone_column_class(column: object, classes: np.ndarray) -> int:
    """One column for two classes is the second's, unless it bears the first one's name.

    "0" is no such name: pandas calls any first column so.
    """
    (name,) = spelled([column])
    return 0 if name == spelled(classes)[0] != "0" else 1
