"""Texts for CatBoost, which keeps only their hashes.

It cannot list its categories, but it can be asked: it answers every text that it never saw alike.
"""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from workflow_lib.cli.cells import ENCODING_ADVICE, FEWEST_UNSEEN
from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.notation import tidy

ASKED_ROWS = 500
NEVER_SEEN = "\ufffe no category \ufffe"


class HashedColumn:
    """One column of texts in a frame that the model `answers`."""

    def __init__(
        self, frame: pd.DataFrame, name: object, answers: Callable[[pd.DataFrame], np.ndarray]
    ) -> None:
        self._frame = frame
        self._name = name
        self._answers = answers
        self._texts = frame[name].unique().tolist()

    def unpadded(self) -> pd.Series:
        """The cells, without spaces around them unless the model saw those too."""
        padded = {text: tidy(text) for text in self._texts if text != tidy(text)}
        cells = self._frame[self._name]
        if not padded or self._knows_any(padded):
            return cells
        return cells.map(lambda text: padded.get(text, text)).astype(cells.dtype)

    def check(self, guessed_code_page: bool) -> None:
        """Refuse empty cells, and letters of a guessed code page, if the model saw none of them."""
        accented = [text for text in self._texts if guessed_code_page and not text.isascii()]
        filling = "CatBoost takes no gaps there, so fill them in the file as you did for training."
        for doubted, advice in (([""], filling), (accented, ENCODING_ADVICE)):
            count = self._frame[self._name].isin(doubted).sum()
            others = set(self._texts).difference(doubted)
            # Of two categories, a model need tell only one from all other texts.
            if count < FEWEST_UNSEEN or len(self._texts) <= 2 or self._knows_any(doubted):
                continue
            if self._knows_any(others) or not others:
                raise UserError(
                    f"the model answers {count:,} cells of {self._name!r} as it does any unseen "
                    f"text: {quoted(doubted)}. {advice} If they are right as they stand, add "
                    f"--keep {self._name!r}."
                )

    def _knows_any(self, texts: Collection[str]) -> bool:
        rows = self._frame[self._frame[self._name].isin(texts)]
        rows = rows.iloc[:: len(rows) // ASKED_ROWS + 1]
        if rows.empty:
            return False
        blind = rows.copy()
        blind[self._name] = NEVER_SEEN
        return not np.array_equal(self._answers(rows), self._answers(blind))
