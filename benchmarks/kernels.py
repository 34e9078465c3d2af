"""How near DEP's two hottest kernels come to a loop of nothing but their scarcest instruction."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, best_seconds, catalogue_split, paper_trees, whole_problem
from workflow_lib.core.compiled import kernel, popcount
from workflow_lib.core.problem import Problem
from workflow_lib.measures.contributions import feature_contributions
from workflow_lib.search.evolution import evolve
from workflow_lib.search.subset_spread import SubsetSpread
from workflow_lib.search.subset_votes import SubsetVotes
from workflow_lib.search.survival import least_crowded
from workflow_lib.search.variation import Crossover, Variation

LANE = 2048  # Fits the L1 cache.
EVALUATIONS = 25_000


@kernel
def _only_roots(values: np.ndarray, rounds: int) -> None:
    for _ in range(rounds):
        for cell in range(LANE):
            values[cell] = np.sqrt(values[cell] + np.float32(2.1))


@kernel
def _only_popcounts(words: np.ndarray, rounds: int) -> int:
    total = 0
    for chosen in range(rounds):
        for word in range(LANE):
            total += popcount(words[word] & words[chosen % LANE])
    return total


def _problem(dataset: str) -> Problem:
    parts = catalogue_split(dataset)
    rows = [(parts[name].X, parts[name].y) for name in ("validation", "train")]
    return whole_problem(paper_trees(parts["train"]), rows[0], rows[1])


def _diversity() -> Row:
    problem, rng = _problem("spambase"), np.random.default_rng(0)
    assert problem.trees is not None and problem.train is not None
    rows = rng.permutation(problem.train.n_rows)[:128]
    values = feature_contributions(problem.trees, problem.train, rows)
    spread, margins, calls = SubsetSpread(values, 100), SubsetVotes(problem.train), []

    def recorded(strings: np.ndarray, parents: np.ndarray) -> np.ndarray:
        calls.append((strings, parents))
        return -np.column_stack((margins.mean_margins(strings), spread(strings, parents)))

    variation = Variation(100, Crossover.UNIFORM, size=50)
    evolve(recorded, variation.random_strings(100, rng), variation, least_crowded, EVALUATIONS, rng)
    roots = EVALUATIONS * int(np.sum(np.bincount(values.indices) > 1))
    ours, limit = best_seconds(
        lambda: [spread(*call) for call in calls],
        lambda: _only_roots(np.ones(LANE, dtype=np.float32), roots // LANE),
    )
    return _row("Diversity kernel, stage 1 on spambase", "square roots", ours, limit)


def _errors() -> Row:
    votes, rng = _problem("segment").validation, np.random.default_rng(0)
    subsets = Variation(100, Crossover.UNIFORM).random_strings(100, rng)
    # The least work: two words for each class that gets a vote, on each distinct row.
    distinct = np.unique(np.where(votes.correct, -1, votes.predictions).T, axis=0)
    popcounts = EVALUATIONS * 2 * sum(len(set(row)) for row in distinct)
    scorer, words = SubsetVotes(votes), rng.integers(2**64, size=LANE, dtype=np.uint64)
    ours, limit = best_seconds(
        lambda: [scorer.errors(subsets) for _ in range(EVALUATIONS // len(subsets))],
        lambda: _only_popcounts(words, popcounts // LANE),
    )
    return _row("Error kernel, 25,000 subsets on segment", "popcounts", ours, limit)


def _row(work: str, instruction: str, ours: float, limit: float) -> Row:
    measured = f"{ours / limit:.1f}× the time ({ours * 1000:.0f} ms, {limit * 1000:.0f} ms)"
    return Row(work, f"its {instruction} alone", measured)


def measure() -> Iterator[Row]:
    yield _diversity()
    yield _errors()
