"""DEP, EA and MDEP as one would write them with pymoo and vectorised NumPy.

Same operators, population and budget as ours. Every objective scores a whole generation with
float32 matrix products, over only those cells that some member uses.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.optimize import minimize
from pymoo.util.ref_dirs import get_reference_directions

from benchmarks.harness import Labelled

POPULATION = 100


class Tally:
    """Vote counts of many subsets by one matrix product."""

    def __init__(self, trees: list[Any], data: Labelled) -> None:
        X, self.y = np.ascontiguousarray(data[0], dtype=np.float32), data[1]
        votes = np.array([tree.predict(X, check_input=False) for tree in trees])
        self.right = (votes == self.y).astype(np.float32)
        n_classes = len(trees[0].classes_)
        self.rivals = None
        if n_classes > 2:
            shifts = np.arange(1, n_classes)[:, None]
            rivals = votes[:, None, :] == (self.y + shifts) % n_classes
            self.rivals = rivals.astype(np.float32)

    def margins_and_errors(
        self, subsets: np.ndarray, errors: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        chosen = subsets.astype(np.float32)
        size = chosen.sum(axis=1, keepdims=True)
        right = chosen @ self.right
        if self.rivals is None:
            lead = 2 * right - size
            return lead / size, (1 - np.sign(lead).mean(axis=1)) / 2
        rivals = np.tensordot(chosen, self.rivals, axes=1)
        lead = right - rivals.max(axis=1)
        credit = (lead > 0).sum(axis=1).astype(float)
        if errors:
            subset, row = np.nonzero(lead == 0)
            tied = 1 + (rivals[subset, :, row] == right[subset, row, None]).sum(axis=1)
            credit += np.bincount(subset, 1 / tied, len(subsets))
        return lead / size, 1 - credit / len(self.y)


class Diversity:
    """Equation 7 for many subsets, from sums and sums of squares."""

    def __init__(self, trees: list[Any], data: Labelled) -> None:
        X, y = np.ascontiguousarray(data[0], dtype=np.float32), data[1]
        values = np.zeros((len(trees), len(y), X.shape[1] + 1), dtype=np.float32)
        for own, tree in zip(values, trees, strict=True):
            paths, shares = tree.decision_path(X, check_input=False), tree.tree_.value[:, 0]
            row = np.repeat(np.arange(len(y)), np.diff(paths.indptr))
            step = np.flatnonzero(row[1:] == row[:-1])
            above, below, row = paths.indices[step], paths.indices[step + 1], row[step]
            gain = shares[below, y[row]] - shares[above, y[row]]
            np.add.at(own, (row, 1 + tree.tree_.feature[above]), gain)
            own[:, 0] = shares[0, y]
        flat = values.reshape(len(trees), -1)
        self.n_cells = flat.shape[1]
        used = flat[:, flat.any(axis=0)]
        self.values = np.ascontiguousarray(used - used.mean(axis=0))
        self.squares = self.values**2

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        size = subsets[0].sum()
        chosen = subsets.astype(np.float32) / np.float32(size)
        variance = chosen @ self.squares
        variance -= np.square(chosen @ self.values)
        np.sqrt(np.maximum(variance, 0, out=variance), out=variance)
        return variance.sum(axis=1) * np.sqrt(size / (size - 1)) / self.n_cells


class Vectorised(Problem):
    def __init__(self, n_bits: int, n_objectives: int, score: Callable[..., Any]) -> None:
        super().__init__(n_var=n_bits, n_obj=n_objectives, xl=0, xu=1, vtype=bool)
        self.score = score

    def _evaluate(self, subsets: np.ndarray, out: dict[str, Any], *_: Any, **__: Any) -> None:
        out["F"] = self.score(subsets)


class Resize(Repair):
    """Random flips until each string has between `low` and `high` members."""

    def __init__(self, low: int, high: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.low, self.high, self.rng = low, high, rng

    def _do(self, _problem: Problem, subsets: np.ndarray, **_: Any) -> np.ndarray:
        sizes = subsets.sum(axis=1, keepdims=True)
        wanted = sizes.clip(self.low, self.high)
        if (sizes == wanted).all():
            return subsets
        keys = subsets + self.rng.random(subsets.shape)
        return keys >= np.take_along_axis(np.sort(keys, axis=1), subsets.shape[1] - wanted, axis=1)


def _search(
    algorithm: Callable[..., Any],
    problem: Vectorised,
    repair: Resize,
    evaluations: int,
    crossover: Any,
    initial: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    if initial is None:
        initial = repair.rng.random((POPULATION, problem.n_var)) < 0.5
    search = algorithm(
        pop_size=POPULATION,
        sampling=initial,
        crossover=crossover(prob=1.0),
        mutation=BitflipMutation(prob=1.0, prob_var=1 / problem.n_var),
        repair=repair,
        eliminate_duplicates=False,
    )
    seed = int(repair.rng.integers(2**31))
    final = minimize(problem, search, ("n_eval", evaluations), seed=seed, copy_algorithm=False).pop
    return final.get("X").astype(bool), final.get("F")


def _lowest_error(
    tally: Tally, members: np.ndarray, evaluations: int, rng: np.random.Generator
) -> np.ndarray:
    tally.right = tally.right[members]
    tally.rivals = None if tally.rivals is None else tally.rivals[members]
    problem = Vectorised(len(members), 1, lambda subsets: tally.margins_and_errors(subsets)[1])
    repair = Resize(1, len(members), rng)
    subsets, scores = _search(GA, problem, repair, evaluations, TwoPointCrossover)
    return members[subsets[scores[:, 0].argmin()]]


def dep(
    trees: list[Any], validation: Labelled, train: Labelled, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The members after stage 2, and the (margin, diversity) of stage 1's last population."""
    rng, half = np.random.default_rng(seed), len(trees) // 2
    rows = rng.permutation(len(train[1]))[:128]
    tally, diversity = Tally(trees, train), Diversity(trees, (train[0][rows], train[1][rows]))
    own_margins = 2 * tally.right.mean(axis=1) - 1

    def objectives(subsets: np.ndarray) -> np.ndarray:
        if tally.rivals is None:
            margins = subsets @ own_margins / half
        else:
            margins = tally.margins_and_errors(subsets, errors=False)[0].mean(axis=1)
        return -np.column_stack((margins, diversity(subsets)))

    problem = Vectorised(len(trees), 2, objectives)
    subsets, scores = _search(NSGA2, problem, Resize(half, half, rng), 25_000, UniformCrossover)
    scaled = (scores - scores.min(axis=0)) / np.maximum(np.ptp(scores, axis=0), 1e-12)
    first = np.flatnonzero(subsets[scaled.sum(axis=1).argmin()])
    return _lowest_error(Tally(trees, validation), first, 25_000, rng), -scores


def ea(trees: list[Any], validation: Labelled, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return _lowest_error(Tally(trees, validation), np.arange(len(trees)), 50_000, rng)


def mdep(trees: list[Any], validation: Labelled, seed: int) -> np.ndarray:
    rng, tally, n_bits = np.random.default_rng(seed), Tally(trees, validation), len(trees)

    def objectives(subsets: np.ndarray) -> np.ndarray:
        margins, errors = tally.margins_and_errors(subsets)
        mean = margins.mean(axis=1)
        ratios = np.where(mean > 0, margins.std(axis=1, ddof=1) / np.maximum(mean, 1e-9), 1e5)
        return np.column_stack((errors, ratios, subsets.sum(axis=1)))

    def niched(**options: Any) -> Any:
        return NSGA3(get_reference_directions("das-dennis", 3, n_partitions=12), **options)

    singles = np.eye(n_bits, dtype=bool)
    initial = rng.random((POPULATION, n_bits)) < 0.5
    initial[:10] = singles[[*objectives(singles)[:, :2].argmin(axis=0), *rng.choice(n_bits, 8)]]
    algorithm = niched if tally.rivals is None else NSGA2
    problem, repair = Vectorised(n_bits, 3, objectives), Resize(2, n_bits, rng)
    subsets, scores = _search(
        algorithm, problem, repair, 50_000 - n_bits, UniformCrossover, initial
    )
    return np.flatnonzero(subsets[np.lexsort((scores[:, 2], scores[:, 0]))[0]])
