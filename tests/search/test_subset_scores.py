import numpy as np
import pytest
from scipy import sparse

from tests.support import naive
from tests.support.problems import as_lists, random_votes
from workflow_lib.search.bits import members_of, pack, sizes, unpack
from workflow_lib.search.subset_spread import SubsetSpread
from workflow_lib.search.subset_votes import SubsetVotes


def random_flags(seed, members, count=8):
    """Tiny subsets, which tie often, to full ones."""
    rng = np.random.default_rng(seed)
    wanted = [1, 2, 3, 4, members, *rng.integers(1, members + 1, count - 5)]
    return np.array([rng.permutation(members) < size for size in wanted])


@pytest.mark.parametrize("members", [1, 64, 65, 200])
def test_bits_round_trip(members):
    flags = random_flags(0, members)
    assert (unpack(pack(flags), members) == flags).all()
    assert sizes(pack(flags)).tolist() == flags.sum(axis=1).tolist()
    assert members_of(pack(flags)[-1]).tolist() == np.flatnonzero(flags[-1]).tolist()


@pytest.mark.parametrize("classes", [2, 3, 26])
@pytest.mark.parametrize("members", [1, 5, 64, 65, 200])
def test_errors_and_margins_equal_the_twin(members, classes):
    votes = random_votes(members, members, rows=150, classes=classes, accuracy=(0, 0.5))
    flags = random_flags(1, members)
    subsets = [np.flatnonzero(row).tolist() for row in flags]
    answers, y = as_lists(votes)
    scorer = SubsetVotes(votes)
    errors, ratios = scorer.errors_and_margin_ratios(pack(flags))
    assert errors == pytest.approx([float(naive.error(answers, y, s)) for s in subsets], abs=1e-12)
    assert (scorer.errors(pack(flags)) == errors).all()
    assert ratios == pytest.approx([naive.margin_ratio(answers, y, s) for s in subsets])
    means = [float(sum(naive.margins(answers, y, s)) / len(y)) for s in subsets]
    assert scorer.mean_margins(pack(flags)) == pytest.approx(means)


def random_vectors(seed, members, cells):
    """Cells that nobody, one member, a few or all use, some far from zero."""
    rng = np.random.default_rng(seed)
    use = rng.choice([0, 0.012, 0.012, 0.02, 0.3, 1], cells)
    return (rng.random((members, cells)) < use) * rng.normal(5 * (use == 1), 1, (members, cells))


@pytest.mark.parametrize(("members", "cells"), [(2, 30), (64, 100), (65, 100), (200, 2500)])
def test_spread_equals_the_twin(members, cells):
    vectors, flags = random_vectors(0, members, cells), random_flags(2, members, 6)
    scores = SubsetSpread(sparse.csr_array(vectors), 3)(pack(flags), pack(flags[3:]))
    expected = [naive.spread(vectors.tolist(), np.flatnonzero(row)) for row in flags[1:]]
    assert scores[0] == 0
    assert scores[1:] == pytest.approx(expected, rel=2e-4)


def test_spread_does_not_depend_on_the_path():
    values, rng = sparse.csr_array(random_vectors(1, 200, 2500)), np.random.default_rng(0)
    walker, flags = SubsetSpread(values, 5), rng.random((5, 200)) < 0.5
    for _ in range(200):
        parents, flags = pack(flags), flags[rng.integers(5, size=5)] ^ (rng.random((5, 200)) < 0.01)
        scores = walker(pack(flags), parents)
    assert scores.tolist() == SubsetSpread(values, 5)(pack(flags), parents[:0]).tolist()


def test_spread_of_equal_members_is_zero():
    everyone = pack(np.ones((1, 6), dtype=bool))
    assert SubsetSpread(sparse.csr_array(np.full((6, 4), 0.3)), 1)(everyone, everyone[:0]) == [0]
