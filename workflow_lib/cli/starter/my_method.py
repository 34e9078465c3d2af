"""Two ways to write a pruning method. `python my_method.py` checks both."""

from typing import Any

import numpy as np

from ensprune import Problem, Pruner, Selection, check_pruner


class MyPruner(Pruner):
    """Keep the members that are right where most of the pool is wrong."""

    # More for `problem`, if wanted: "train", "probabilities", "trees", "mixed", "metric".
    needs = ()

    def __init__(self, size: int = 15) -> None:  # Filled from `params` in the config.
        self.size = size

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        correct = problem.validation.correct  # (members, rows) bool
        difficulty = 1 - correct.mean(axis=0)
        scores = correct @ difficulty
        shuffled = rng.permutation(problem.n_members)  # Breaks ties. Draw only from `rng`.
        best_first = shuffled[np.argsort(-scores[shuffled], kind="stable")]
        return Selection(best_first[: self.size])


def right_on_close_rows(state: Any) -> np.ndarray:
    """A greedy criterion: one score for each member. The highest is added next.

    Without a `size`, the ensemble is cut where its validation error is lowest.
    """
    votes = state.votes
    for_true_class = state.counts[np.arange(votes.n_rows), votes.y]
    close = np.abs(for_true_class / len(state.chosen) - 0.5) <= 0.25
    return votes.correct[:, close].sum(axis=1)


if __name__ == "__main__":
    check_pruner(MyPruner)
    check_pruner(right_on_close_rows)
    print("Both methods keep the contract.")
