from collections import Counter

import numpy as np
import pytest
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from tests.support import naive
from workflow_lib.search import evolution
from workflow_lib.search.bits import pack, sizes, unpack
from workflow_lib.search.evolution import Remembered, evolve
from workflow_lib.search.niching import NichedSurvival, normalised, reference_directions
from workflow_lib.search.survival import fittest, least_crowded, pareto_ranks
from workflow_lib.search.variation import Crossover, Variation, new_stream


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("objectives", [1, 2, 3])
@pytest.mark.parametrize("levels", [3, 10, 10_000])
def test_fronts_and_crowding_equal_the_twins(objectives, levels, rng):
    scores = rng.integers(levels, size=(60, objectives)).astype(float)
    ranks = pareto_ranks(scores)
    assert ranks.tolist() == naive.fronts(scores.tolist())
    crowding = naive.crowding(scores.tolist(), ranks.tolist())
    order, standing = least_crowded(scores, 60)
    assert standing == pytest.approx([ranks[p] + 1 / (2 + crowding[p]) for p in order])
    expected = sorted(range(60), key=lambda point: (ranks[point], -round(crowding[point], 9)))
    kept = least_crowded(scores, 25)[0]
    assert [(ranks[p], pytest.approx(crowding[p])) for p in kept] == [
        (ranks[p], crowding[p]) for p in expected[:25]
    ]


def test_fronts_agree_with_pymoo(rng):
    scores = rng.integers(8, size=(200, 3)).astype(float)
    assert (pareto_ranks(scores) == NonDominatedSorting().do(scores, return_rank=True)[1]).all()


def test_normalising_puts_the_extreme_points_on_the_simplex(rng):
    corners = np.array([[4, 0.1, 0.1], [0.1, 9, 0.2], [0.1, 0.1, 2]])
    scores = np.vstack([corners, 1 + rng.random((10, 3))])
    shifted = scores - scores.min(axis=0)
    expected = shifted * np.linalg.solve(shifted[:3], np.ones(3))
    assert normalised(scores) == pytest.approx(expected)
    assert np.isfinite(normalised(np.ones((4, 3)))).all()


def test_niching_takes_the_nearest_point_of_each_direction(rng):
    directions = reference_directions(15)
    assert (len(directions), len(reference_directions(100))) == (15, 91)
    on_lines = directions / directions.sum(axis=1, keepdims=True)
    one_front = np.vstack([rng.dirichlet(np.ones(3), 40), on_lines])
    scores = np.vstack([one_front, one_front + 1])
    assert NichedSurvival(15, rng)(scores, 15)[0].tolist() == list(range(40, 55))
    more = NichedSurvival(15, rng)(scores, 70)[0].tolist()
    assert more[:55] == list(range(55))
    assert len(set(more)) == 70


def test_niching_fills_the_least_used_directions_evenly(rng):
    near_corner = np.eye(3)[np.arange(30) % 3] + 0.01 * rng.dirichlet(np.ones(3), 30)
    kept = NichedSurvival(3, rng)(near_corner, 12)[0]
    assert Counter(kept % 3) == {0: 4, 1: 4, 2: 4}


@pytest.mark.parametrize("bits", [1, 2, 64, 65, 200])
@pytest.mark.parametrize("crossover", Crossover)
def test_children_have_a_permitted_size_and_no_stray_bits(bits, crossover, rng):
    for size in (None, 1, bits // 2 + 1, bits):
        variation = Variation(bits, crossover, size=size, min_size=2)
        parents = variation.random_strings(9, rng)
        children = variation.children(parents, np.zeros(9), 51, new_stream(rng))
        counts = unpack(children, bits).sum(axis=1)
        assert (counts == sizes(children)).all()
        assert (counts == size).all() if size else (counts >= min(2, bits)).all()


def test_each_bit_mutates_at_one_over_the_length(rng):
    strings = pack(np.ones((20_000, 70), dtype=bool))
    flipped = ~unpack(Variation(70, Crossover.UNIFORM).mutated(strings, new_stream(rng)), 70)
    assert flipped.mean() == pytest.approx(1 / 70, rel=0.03)
    assert flipped.mean(axis=0) == pytest.approx(1 / 70, rel=0.25)


@pytest.mark.parametrize(("crossover", "switches"), [(0, 100 * 3 / 8), (1, 2 * 3 / 8)])
def test_tournaments_and_crossovers(crossover, switches, rng):
    """The fitter of two strings wins 3 tournaments of 4, so 3 pairs of 8 are mixed."""
    parents = pack(np.array([[True] * 200, [False] * 200]))
    variation = Variation(200, Crossover(crossover), min_size=0)
    children = unpack(variation.children(parents, np.arange(2.0), 20_000, new_stream(rng)), 200)
    assert children.mean() == pytest.approx(0.75, abs=0.015)
    by_mutation = 2 * (1 if crossover else 5 / 8)
    seen = np.diff(children, axis=1).sum(axis=1).mean()
    assert seen == pytest.approx(switches + by_mutation, rel=0.04)


@pytest.mark.parametrize("budget", [1, 20, 21, 3001])
def test_the_budget_is_spent_exactly_and_the_best_survives(budget, rng):
    seen = []

    def missing_members(strings, _parents):
        seen.extend(40 - sizes(strings))
        return 40.0 - sizes(strings)[:, None]

    variation = Variation(40, Crossover.TWO_POINT)
    final = evolve(
        missing_members, variation.random_strings(20, rng), variation, fittest, budget, rng
    )
    assert len(seen) == final.evaluations == budget
    assert final.scores.min() == min(seen)
    assert (min(seen) == 0) == (budget > 3000)


@pytest.mark.parametrize("memory", [1, 50, 1000])
def test_a_remembered_string_keeps_its_scores_and_is_scored_once(memory, rng, monkeypatch):
    monkeypatch.setattr(evolution, "MEMORY", memory)
    strings, scored = rng.integers(6, size=(30, 20, 2), dtype=np.uint64) << np.uint64(60), []

    def own_words(batch, _parents):
        scored.extend(map(tuple, batch))
        return batch.astype(float)

    remembered = Remembered(own_words)
    assert all((remembered(batch, batch) == batch).all() for batch in strings)
    assert (len(scored) == len(set(scored))) == (memory > 50)
