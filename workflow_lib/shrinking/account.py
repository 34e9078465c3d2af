"""What `shrink` can say of its result, beside the model itself."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from workflow_lib.trees.form import Model

# Kept beside the models, which must stay plain ones of their libraries.
_JUDGED: WeakKeyDictionary[Model, str] = WeakKeyDictionary()


@dataclass(frozen=True)
class Account:
    """A small model, and the sentence that says how its tolerance was `judged`, if it had one."""

    model: Model
    judged: str | None = None

    def remember(self) -> None:
        if self.judged is not None:
            _JUDGED[self.model] = self.judged


def how_judged(small: Model) -> str | None:
    """That sentence, for a model that `shrink` returned in this process."""
    return next((sentence for model, sentence in _JUDGED.items() if model is small), None)
