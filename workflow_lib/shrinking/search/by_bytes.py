"""The largest student within a number of bytes, given a way to weigh one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from workflow_lib.shrinking.errors import NothingFits
from workflow_lib.shrinking.fit.base import Budget, Effort
from workflow_lib.shrinking.fit.cutting import trimmed
from workflow_lib.shrinking.search.steps import first_size
from workflow_lib.shrinking.shrinker import Shrinker
from workflow_lib.trees.form import Model, TreeSum

FULL_ENOUGH = 0.93
"""A model that takes this share of the bytes asked for is not fitted again."""

AIM = 1.015
MOST_TRIMMED = 0.1
"""A fit aims a little high, since dropping its weakest splits is quicker than fitting again."""

LEAST_LEAF_BYTES = 3
TRIES = 3
PROBED_LEAVES = 40


@dataclass(frozen=True)
class Weighed:
    """A student, the forms that it was written from, and its bytes."""

    forms: list[TreeSum]
    model: Model
    size: int

    @property
    def n_trees(self) -> int:
        return len(self.forms[0].trees)

    @property
    def n_leaves(self) -> int:
        return sum(len(tree.values) for tree in self.forms[0].trees)


@dataclass(frozen=True)
class Prices:
    """The bytes of the `least` model and of a `leaf`, and what a tree costs, in leaves."""

    least: int
    leaf: float
    tree_cost: float


class ByteSearch:
    """Three hasty models give the prices of a tree and of a leaf, and so a budget for any size.

    That is nearly exact for a pickle. For a compressed file, each fit corrects the next's budget.
    """

    def __init__(self, shrinker: Shrinker, weigh: Callable[[Model], int]) -> None:
        self._shrinker = shrinker
        self._weigh = weigh

    def within(self, most: float) -> Model:
        shrinker = self._shrinker
        if shrinker.spends_bytes:
            roomy = most >= LEAST_LEAF_BYTES * shrinker.n_leaves
            if roomy and (whole := self._whole_within(most)) is not None:
                return whole
            return self._smallest(shrinker.forms_within_bytes(most), most).model
        if self._shrinker.spends_leaves:
            return self._leaves_within(most)
        of_size = cache(self._shrinker.of_size)
        size = first_size(lambda n: self._weigh(of_size(n)) > most, self._shrinker.n_rounds, 2) - 1
        if size == 0:
            raise NothingFits(
                f"no model fits in {most:,.0f} bytes: the smallest, of one tree, takes "
                f"{self._weigh(of_size(1)):,} bytes. Allow that many, or let the trees be regrown."
            )
        return of_size(size)

    def _leaves_within(self, most: float) -> Model:
        shrinker, prices = self._shrinker, self._prices
        least = shrinker.trees_per_round * (2 + prices.tree_cost)
        leaves = least + AIM * (most - prices.least) / prices.leaf
        # Leaves that were not regrown may compress much better.
        if leaves > shrinker.n_leaves / 4 and (whole := self._whole_within(most)) is not None:
            return whole
        best, tries = None, 0
        while leaves > least + 0.5 and (tries < TRIES or best is None):
            leaves = min(leaves, shrinker.most_leaves)
            found = self._weighed(shrinker.forms(Budget(leaves, None, prices.tree_cost)))
            spent = found.n_leaves + found.n_trees * prices.tree_cost
            fitting = self._trimmed(found, most)
            if fitting is not None:
                best = fitting if best is None or fitting.size >= best.size else best
                exhausted = spent < 0.8 * leaves or leaves == shrinker.most_leaves
                if fitting.size >= FULL_ENOUGH * most or exhausted:
                    break
            tries += 1
            scale = (most - prices.least) / max(found.size - prices.least, 1)
            leaves = least + (min(leaves, spent) - least) * scale * max(
                AIM - 0.02 * (tries - 1), 0.5
            )
        return (best or self._stumps(most)).model

    def _trimmed(self, found: Weighed, most: float) -> Weighed | None:
        """The student without its weakest splits, if few enough of them make it fit."""
        allowance = MOST_TRIMMED * found.n_leaves + 1
        while found.size > most:
            count = 1 + int((found.size - most) / self._prices.leaf * 1.1)
            count += int(0.1 * (MOST_TRIMMED * found.n_leaves + 1 - allowance) + 0.5)
            allowance -= count
            if allowance < 0:
                return None
            found = self._weighed([trimmed(form, count) for form in found.forms])
        return found

    def _stumps(self, most: float) -> Weighed:
        stumps = Budget(2 * self._shrinker.trees_per_round, 1)
        return self._smallest(self._shrinker.forms(stumps), most)

    def _whole_within(self, most: float) -> Model | None:
        return self._whole[0] if self._whole and self._whole[1] <= most else None

    def _smallest(self, forms: list[TreeSum], most: float) -> Weighed:
        found = self._weighed(forms)
        if found.size > most:
            raise NothingFits(
                f"no model fits in {most:,.0f} bytes: the smallest, of one tree with one split, "
                f"takes {found.size:,} bytes. Allow that many."
            )
        return found

    @cached_property
    def _prices(self) -> Prices:
        per_round = self._shrinker.trees_per_round
        # Many classes have enough trees in one round to show their price.
        many = 3 if per_round < 10 else 2
        one, several, leafy = (
            self._weighed(
                self._shrinker.forms(
                    Budget(leaves * rounds * per_round, rounds, effort=Effort.TO_WEIGH)
                )
            )
            for rounds, leaves in ((1, 2), (many, 2), (many, max(PROBED_LEAVES // per_round, 6)))
        )
        leaf = max((leafy.size - several.size) / max(leafy.n_leaves - several.n_leaves, 1), 1)
        per_tree = (several.size - one.size) / ((many - 1) * per_round)
        return Prices(one.size, leaf, max(per_tree / leaf - 2, 0))

    @cached_property
    def _whole(self) -> tuple[Model, int] | None:
        whole = self._shrinker.whole()
        return None if whole is None else (whole, self._weigh(whole))

    def _weighed(self, forms: list[TreeSum]) -> Weighed:
        model = self._shrinker.written(forms)
        return Weighed(forms, model, self._weigh(model))
