"""What a front of blends is worth on the test rows.

A front is chosen on the out-of-fold rows. At each budget it offers its dearest blend that fits,
whether or not the test rows agree, so they choose nothing.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class TestedFront:
    """Ascending `costs` as shares of the whole pool's, and the blends' test `losses`."""

    costs: np.ndarray
    losses: np.ndarray

    def losses_at(self, budgets: np.ndarray) -> np.ndarray:
        """NaN where no blend fits."""
        places = np.searchsorted(self.costs, budgets, side="right")
        return np.concatenate([[np.nan], self.losses])[places]

    def hypervolume(self, cheapest: float, best: float, worst: float) -> float:
        """The share of a box that the front's staircase covers, or NaN if the box is flat.

        The box spans the costs from `cheapest` to 1 on a logarithmic scale, and the losses from
        `best` to `worst`.
        """
        if not (0 < cheapest < 1 and best < worst < np.inf):
            return np.nan
        edges = np.log(np.append(self.costs, 1).clip(cheapest, 1)) / -np.log(cheapest)
        heights = ((worst - self.losses) / (worst - best)).clip(0, 1)
        return float(np.diff(edges) @ heights)
