"""Slow, obvious twins of the kernels, in plain Python. They share no code with the product.

`answers` is a list of members, each a list of class codes; `y` is a list of labels.
"""

import math
import statistics
from collections import Counter
from fractions import Fraction


def leaders(answers, members, row):
    counts = Counter(answers[member][row] for member in members)
    return [label for label, count in counts.items() if count == max(counts.values())]


def row_error(answers, y, members, row):
    tied = leaders(answers, members, row)
    return 1 - Fraction(y[row] in tied, len(tied))


def error(answers, y, members):
    return sum(row_error(answers, y, members, row) for row in range(len(y))) / len(y)


def margins(answers, y, members):
    result = []
    for row, label in enumerate(y):
        counts = Counter(answers[member][row] for member in members)
        right = counts.pop(label, 0)
        result.append(Fraction(right - max(counts.values(), default=0), len(members)))
    return result


def margin_ratio(answers, y, members):
    values = margins(answers, y, members)
    mean = statistics.mean(values)
    return math.sqrt(statistics.variance(values)) / mean if mean > 0 else 1e5


def spread(vectors, members):
    cells = zip(*(vectors[member] for member in members), strict=True)
    return statistics.fmean(statistics.stdev(cell) for cell in cells)


def dominates(one, other):
    return all(a <= b for a, b in zip(one, other, strict=True)) and list(one) != list(other)


def fronts(points):
    ranks, left, rank = {}, set(range(len(points))), 0
    while left:
        front = {p for p in left if not any(dominates(points[q], points[p]) for q in left)}
        ranks |= dict.fromkeys(front, rank)
        left, rank = left - front, rank + 1
    return [ranks[point] for point in range(len(points))]


def crowding(points, ranks):
    distances = [0.0] * len(points)
    for rank in set(ranks):
        for axis in range(len(points[0])):
            line = sorted((p[axis], i) for i, p in enumerate(points) if ranks[i] == rank)
            extent = line[-1][0] - line[0][0]
            for place, (_, point) in enumerate(line if extent else []):
                inner = 0 < place < len(line) - 1
                gap = line[place + 1][0] - line[place - 1][0] if inner else math.inf
                distances[point] += gap / extent
    return distances


def cohen_kappa(one, other):
    """`other` gives each row a list of tied answers, which share it."""
    rows = len(one)
    agreed = sum(Fraction(a in b, len(b)) for a, b in zip(one, other, strict=True)) / rows
    chance = sum(Fraction(a in b, len(b)) for a in one for b in other) / rows**2
    return 1 if chance == 1 else (agreed - chance) / (1 - chance)


def entropy(*columns):
    counts = Counter(zip(*columns, strict=True)).values()
    return -sum(n / sum(counts) * math.log(n / sum(counts)) for n in counts)


def contribution_vector(tree, x, label):
    """Definition 5, by walking one scikit-learn tree from its root."""
    nodes, node = tree.tree_, 0
    shares = [value[0][label] / sum(value[0]) for value in nodes.value]
    vector = [shares[0]] + [0.0] * len(x)
    while nodes.children_left[node] >= 0:
        left = x[nodes.feature[node]] <= nodes.threshold[node]
        child = nodes.children_left[node] if left else nodes.children_right[node]
        vector[1 + nodes.feature[node]] += shares[child] - shares[node]
        node = child
    return vector
