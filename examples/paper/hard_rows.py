"""The method that this paper proposes."""

import numpy as np

from ensprune import Problem, Pruner, Selection


class HardRows(Pruner):
    """Keep the members that are right on hard rows. Equal scores go to the lowest index.

    A row counts by the share of the pool that gets it wrong, raised to `power`.
    """

    def __init__(self, size: int = 9, power: float = 1) -> None:
        self.size, self.power = size, power

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        correct = problem.validation.correct  # (members, rows)
        scores = correct @ (1 - correct.mean(axis=0)) ** self.power
        order = np.argsort(-scores, kind="stable")
        return Selection(order[: self.size], diagnostics={"order": order})
