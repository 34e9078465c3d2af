"""Each deterministic method against a slow reading of its definition, in exact arithmetic."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.support import naive
from tests.support.problems import as_lists, random_votes, select, tree_problem
from workflow_lib.core.votes import Votes
from workflow_lib.measures.tree_matching import tree_matching_distances
from workflow_lib.pruners.lazarevic import cluster_labels


class Reading:
    """The definitions. Each method returns the whole order, or the kept members."""

    def __init__(self, votes):
        self.answers, self.y = as_lists(votes)
        self.members, self.rows = range(len(self.answers)), range(len(self.y))
        self.signs = [[1 if own[i] == self.y[i] else -1 for i in self.rows] for own in self.answers]
        self.best = min(self.members, key=lambda t: self.error([t]))

    def error(self, chosen):
        return naive.error(self.answers, self.y, chosen)

    def wrong(self, chosen, row):
        return naive.row_error(self.answers, self.y, chosen, row)

    def majority(self, chosen):
        return [naive.leaders(self.answers, chosen, row) for row in self.rows]

    def left(self, chosen):
        return [t for t in self.members if t not in chosen]

    def grown(self, score, start=None):
        chosen = [self.best] if start is None else start
        while self.left(chosen):
            chosen = [*chosen, max(self.left(chosen), key=lambda t: score(chosen, t))]
        return chosen

    def best_prefix(self, order):
        return min((order[: size + 1] for size in self.members), key=self.error)

    def pool_order(self):
        return list(self.members)

    def most_accurate(self):
        return sorted(self.members, key=lambda t: self.error([t]))

    def reduce_error(self):
        return self.grown(lambda chosen, t: -self.error([*chosen, t]))

    def cp(self):
        return self.grown(
            lambda chosen, t: sum(self.wrong(chosen, i) for i in self.rows if self.signs[t][i] > 0)
        )

    def uwa(self):
        def earned(chosen, t, i):
            r = Fraction(sum(self.signs[s][i] > 0 for s in chosen), len(chosen))
            if_wrong, if_right = (r, 1 - r) if self.signs[t][i] > 0 else (-r, -(1 - r))
            return self.wrong(chosen, i) * if_wrong + (1 - self.wrong(chosen, i)) * if_right

        return self.grown(
            lambda chosen, t: (sum(earned(chosen, t, i) for i in self.rows), -self.error([t]))
        )

    def md(self, divisor):
        def distance(chosen):
            count = len(self.members) if divisor == "pool" else len(chosen)
            means = (Fraction(sum(self.signs[s][i] for s in chosen), count) for i in self.rows)
            return sum((mean - Fraction("0.075")) ** 2 for mean in means)

        return self.grown(lambda chosen, t: -distance([*chosen, t]), start=[])

    def kappa(self, variant):
        def to_majority(chosen, t):
            return naive.cohen_kappa(self.answers[t], self.majority(chosen))

        order = []
        for pair in sorted(combinations(self.members, 2), key=lambda p: to_majority(p[:1], p[1])):
            if not set(pair) & set(order):
                order += sorted(pair, key=lambda t: self.error([t]))
        if variant == "pairs":
            return order + self.left(order)
        start = order[:2] if variant == "from_pair" else None
        return self.grown(lambda chosen, t: -to_majority(chosen, t), start)

    def shortlisted(self, similarity, rho):
        chosen = [self.best]
        while left := self.left(chosen):
            ranked = sorted(left, key=lambda t: similarity(chosen, t))
            shortlist = sorted(ranked[: math.ceil(Fraction(str(rho)) * len(left))])
            chosen = [*chosen, min(shortlist, key=lambda t: self.error([*chosen, t]))]
        return chosen

    def drep(self, rho=None):
        def agreement(chosen, t):
            pairs = zip(self.answers[t], self.majority(chosen), strict=True)
            return sum(Fraction(answer in tied, len(tied)) for answer, tied in pairs)

        grid = [rho] if rho else [percent / 100 for percent in range(20, 101, 5)]
        orders = [self.shortlisted(agreement, each) for each in grid]
        return min(orders, key=lambda order: self.error(self.best_prefix(order)))

    def pool_votes(self, row):
        counts = Counter(own[row] for own in self.answers)
        first, second, *_ = [*sorted(counts.values(), reverse=True), 0]
        return counts, first, second

    def epic(self):
        def earned(t, i):
            counts, first, second = self.pool_votes(i)
            own = counts[self.answers[t][i]]
            if self.signs[t][i] < 0:
                return counts[self.y[i]] - own - first
            return second if own == first else 2 * first - own

        return sorted(self.members, key=lambda t: -sum(earned(t, i) for i in self.rows))

    def margin_ordering(self):
        def product_of_margins(t):
            tops = [self.pool_votes(i)[1:] for i in self.rows if self.signs[t][i] > 0]
            return math.prod(Fraction(max(a - b, 1), len(self.members)) for a, b in tops)

        return sorted(self.members, key=product_of_margins)

    def along_reference(self):
        mean = [Fraction(sum(column), len(column)) for column in zip(*self.signs, strict=True)]
        reference = [1 - c * sum(mean) / sum(d * d for d in mean) for c in mean]
        return [sum(c * r for c, r in zip(own, reference, strict=True)) for own in self.signs]

    def orientation(self, cut):
        return sorted(self.members, key=lambda t: -self.along_reference()[t])

    def comep(self):
        def information(a, b):
            return naive.entropy(a) + naive.entropy(b) - naive.entropy(a, b)

        def relevance(a):
            return information(a, self.y) / math.sqrt(naive.entropy(a) * naive.entropy(self.y))

        def objection(a, b):
            variation = 1 - information(a, b) / naive.entropy(a, b)
            return 0 if a == b else variation / 2 + (relevance(a) + relevance(b)) / 4

        def total(chosen, t):
            return round(sum(objection(self.answers[t], self.answers[s]) for s in chosen), 9)

        return self.grown(total)

    def backfitted_sets(self):
        chosen = [self.best]
        yield chosen
        while self.left(chosen):
            chosen = [*chosen, min(self.left(chosen), key=lambda t: self.error([*chosen, t]))]
            before = None
            while before != chosen:
                before = chosen
                for place in range(len(chosen)):
                    options = [chosen[place], *self.left(chosen)]
                    trials = [[*chosen[:place], t, *chosen[place + 1 :]] for t in options]
                    chosen = min(trials, key=self.error)
            yield chosen

    def both_wrong(self, a, b):
        return sum(self.signs[a][i] < 0 and self.signs[b][i] < 0 for i in self.rows)

    def quadratic_form(self, chosen):
        both = self.both_wrong
        pairs = sum(Fraction(both(a, b), both(a, a)) for a in chosen for b in chosen if a != b)
        return pairs + sum(Fraction(both(a, a), len(self.y)) for a in chosen)

    def giacinto_cuts(self):
        def supplied(cluster):
            def closeness(t):
                return sum(self.both_wrong(t, other) for other in self.left(cluster))

            return min(sorted(cluster), key=lambda t: (closeness(t), self.error([t])))

        def least_shared(pair):
            return min(self.both_wrong(a, b) for a in pair[0] for b in pair[1])

        clusters, cuts = [[t] for t in self.members], [list(self.members)]
        while len(clusters) > 1:
            one, other = max(combinations(clusters, 2), key=least_shared)
            clusters = [c for c in clusters if c not in (one, other)] + [one + other]
            cuts.insert(0, sorted(map(supplied, clusters)))
        return cuts


ORDERINGS = [
    ("pool_order", {}),
    ("most_accurate", {}),
    ("reduce_error", {}),
    ("cp", {}),
    ("uwa", {}),
    ("md", {"divisor": "pool"}),
    ("md", {"divisor": "chosen"}),
    ("kappa", {"variant": "from_best"}),
    ("kappa", {"variant": "from_pair"}),
    ("kappa", {"variant": "pairs"}),
    ("drep", {"rho": 0.25}),
    ("drep", {}),
    ("epic", {}),
    ("margin_ordering", {}),
    ("orientation", {"cut": "validation"}),
    ("comep", {}),
]


@pytest.fixture(params=[(0, 2), (1, 3), (2, 26)], ids=lambda case: f"{case[1]} classes")
def votes(request):
    seed, classes = request.param
    drawn = random_votes(seed, 8, 24, classes, accuracy=(0.1, 0.5))
    return drawn.of_members(np.array([*range(8), 3]))  # One member twice, so that scores tie.


@pytest.mark.parametrize(("method", "params"), ORDERINGS, ids=str)
def test_orderings(method, params, votes):
    reading = Reading(votes)
    order = getattr(reading, method)(**params)
    selection = select(method, votes, **params)
    assert selection.diagnostics["order"].tolist() == order
    assert selection.indices.tolist() == reading.best_prefix(order)
    if (method, params) != ("drep", {}):  # It chooses rho for the size.
        assert select(method, votes, size=3, **params).indices.tolist() == order[:3]


def test_orientation_cuts_at_the_right_angle_or_the_mean_of_those_below(votes):
    along = Reading(votes).along_reference()
    acute = {t for t, value in enumerate(along) if value > 0}
    assert set(select("orientation", votes).indices) == acute
    narrow = set(select("orientation", votes, cut="mean_angle").indices)
    assert narrow < acute
    assert min(along[t] for t in narrow) > max(along[t] for t in acute - narrow)


def test_backfitting(votes):
    reading = Reading(votes)
    sets = list(reading.backfitted_sets())
    assert [select("backfitting", votes, size=k).indices.tolist() for k in range(1, 10)] == sets
    assert select("backfitting", votes).indices.tolist() == min(sets, key=reading.error)


def test_the_quadratic_programme_reaches_the_optimum_of_enumeration(votes):
    reading = Reading(votes)
    for size in (1, 3, 6):
        optimum = min(map(reading.quadratic_form, combinations(range(9), size)))
        assert reading.quadratic_form(select("qp", votes, size=size).indices) == optimum


@pytest.mark.parametrize("classes", [2, 5])
def test_giacinto(classes):
    votes = random_votes(3, 7, 1500, classes)  # Enough rows that no two merges tie.
    reading = Reading(votes)
    cuts = reading.giacinto_cuts()
    assert [select("giacinto", votes, size=k).indices.tolist() for k in range(1, 8)] == cuts
    assert select("giacinto", votes).indices.tolist() == min(cuts, key=reading.error)


@pytest.mark.parametrize("classes", [2, 5])
def test_lazarevic_on_planted_clusters(classes):
    rng, planted = np.random.default_rng(0), np.arange(12) % 3
    base = random_votes(4, 3, 120, classes)
    noise = rng.random((12, 120)) < 0.1
    noisy = np.where(noise, rng.integers(classes, size=noise.shape), base.predictions[planted])
    votes = Votes(noisy, base.y, classes)
    assert adjusted_rand_score(cluster_labels(votes, 3, rng), planted) == 1
    reading = Reading(votes)
    clusters = [[t for t in reading.most_accurate() if planted[t] == c] for c in range(3)]
    kept = list(range(12))
    for cluster in sorted(clusters, key=lambda own: -sum(reading.error([t]) for t in own)):
        for member in reversed(cluster):
            without = [t for t in kept if t != member]
            if not without or reading.error(without) > reading.error(kept):
                break
            kept = without
    assert select("lazarevic", votes, clusters=3).indices.tolist() == kept
    assert set(select("lazarevic", votes, size=3).indices) == {own[0] for own in clusters}


@pytest.mark.parametrize("classes", [2, 3])
def test_tree_matching(classes):
    problem = tree_problem(0, 8, classes)
    distances = tree_matching_distances(problem.trees, 5)  # It has a twin of its own.
    order = Reading(problem.validation).shortlisted(lambda s, t: -sum(distances[t, s]), 0.5)
    assert select("tree_matching", problem).diagnostics["order"].tolist() == order


def test_caruana(votes):
    shares = [votes.probabilities.of(t).astype(float) for t in range(9)]

    def loss(picks):
        mean = sum(shares[t] for t in picks) / len(picks)
        brier = ((mean - np.eye(votes.n_classes)[votes.y]) ** 2).sum(axis=1).mean()
        return (mean.argmax(axis=1) != votes.y).sum(), round(brier, 9)

    picks = []
    for _ in range(15):
        picks.append(min(range(9), key=lambda t: loss([*picks, t])))
    expected = Counter(min((picks[:count] for count in range(1, 16)), key=loss))
    selection = select("caruana", votes, rounds=15)
    assert dict(zip(selection.indices, selection.weights, strict=True)) == expected
    assert selection.voting == "average"
