"""Each method against a slow reading of its definition, or against every choice on a tiny pool."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.metrics import make_scorer, mean_pinball_loss

from tests.support.blends import LOSSES, all_weights, class_pool, number_pool, pool_for
from workflow_lib import blend
from workflow_lib.blending.methods.table import METHODS
from workflow_lib.metrics import METRICS

COSTS = np.array([9.0, 5.0, 3.0, 1.0, 2.0])


def slow_caruana(predictions, y, loss, rounds, allowed=lambda members: True):
    picks = []
    steps = []
    for _ in range(rounds):
        tries = [[*picks, new] for new in range(len(predictions)) if allowed({*picks, new})]
        picks = min(tries, key=lambda own: round(loss(y, predictions[own].mean(axis=0)), 11))
        steps.append(picks)
    best = min(steps, key=lambda own: round(loss(y, predictions[own].mean(axis=0)), 11))
    return np.bincount(best, minlength=len(predictions)) / len(best)


def best_on_a_grid(predictions, y, loss, steps=40):
    grid = [(a, b, steps - a - b) for a, b in product(range(steps + 1), repeat=2) if a + b <= steps]
    return min(loss(y, np.average(predictions, axis=0, weights=weights)) for weights in grid)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("metric", ["log_loss", "roc_auc", "brier", "rmse", "mae"])
def test_caruana_is_greedy_selection_with_replacement(metric, classes):
    predictions, y = pool_for(metric, classes, rows=1100, seed=classes)
    mix = blend(predictions, y, metric=metric, method="caruana", rounds=7)
    expected = slow_caruana(predictions, y, LOSSES[metric], 7)
    np.testing.assert_allclose(all_weights(mix, 5), expected)
    mean = np.tensordot(expected, predictions, 1)
    np.testing.assert_allclose(mix.predict(predictions), mean)
    assert mix.loss == pytest.approx(LOSSES[metric](y, mean))


@pytest.mark.parametrize("metric", ["log_loss", "roc_auc", "brier", "error"])
def test_the_short_cuts_hold_with_ties_and_exact_zeros(metric):
    predictions, y = class_pool(rows=3000)
    second = (2 * predictions[:, :, 1]).round() / 2
    second[4] = 1 - y  # Every row costs the most that a row can.
    predictions = np.stack([1 - second, second], axis=2)
    for member in predictions:
        mix = blend([member], y, metric=metric, method="single_best")
        assert mix.loss == pytest.approx(LOSSES[metric](y, member))


def test_caruana_within_bounds():
    predictions, y = class_pool()
    mix = blend(predictions, y, method="caruana", cost=COSTS, max_cost=13, size=3, rounds=9)

    def allowed(members):
        return len(members) <= 3 and COSTS[list(members)].sum() <= 13

    expected = slow_caruana(predictions, y, LOSSES["log_loss"], 9, allowed)
    np.testing.assert_allclose(all_weights(mix, 5), expected)


@pytest.mark.parametrize("metric", LOSSES)
def test_single_best_and_mean(metric):
    predictions, y = pool_for(metric, 3)
    losses = np.array([LOSSES[metric](y, member) for member in predictions])
    best = blend(predictions, y, metric=metric, method="single_best", cost=COSTS, max_cost=4)
    assert best.weights.to_dict() == {2 + losses[2:].argmin(): 1}
    mean = blend(predictions, y, metric=metric, method="mean")
    np.testing.assert_allclose(mean.predict(predictions), predictions.mean(axis=0))
    two = blend(predictions, y, metric=metric, method="mean", size=2)
    assert two.weights.to_dict() == dict.fromkeys(np.argsort(losses, kind="stable")[:2], 0.5)


@pytest.mark.parametrize(
    ("method", "metric"),
    [*product(["stacking", "cma_es"], ["log_loss", "brier", "rmse"]), ("cma_es", "mae")],
)
def test_no_weights_on_a_fine_grid_are_better(method, metric):
    predictions, y = pool_for(metric, 3, members=3)
    mix = blend(predictions, y, metric=metric, method=method)
    assert mix.weights.sum() == pytest.approx(1)
    assert mix.loss == pytest.approx(LOSSES[metric](y, mix.predict(predictions)))
    assert mix.loss <= best_on_a_grid(predictions, y, LOSSES[metric]) + 1e-5


def test_cma_es_follows_its_own_seed_alone():
    predictions, y = class_pool()
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (
        blend(predictions, y, method="cma_es", evaluations=40, random_state=seed).weights
        for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def slow_fit(predictions, y):
    """`auto`'s penalised loss at its minimum, with the predictions there."""
    if predictions.ndim == 3:
        prior = (np.bincount(y) + 1) / (len(y) + predictions.shape[2])

        def predict(w):
            return softmax(
                np.tensordot(w, np.log(predictions / prior + 0.01), 1) + np.log(prior), 1
            )

        def value(w):
            return len(y) * LOSSES["log_loss"](y, predict(w)) + 2 * w @ w
    else:
        variance = (predictions - y).var(axis=1).min()

        def predict(w):
            return w @ predictions + np.mean(y - w @ predictions)

        def value(w):
            return np.sum((predict(w) - y) ** 2) / variance / 2 + 10 * w @ w

    found = minimize(value, np.full(len(predictions), 0.3), bounds=[(0, None)] * len(predictions))
    return found.fun, predict(found.x)


@pytest.mark.parametrize(("metric", "classes"), [("log_loss", 2), ("log_loss", 4), ("rmse", 0)])
def test_auto_without_costs_minimises_its_penalised_loss(metric, classes):
    predictions, y = pool_for(metric, classes, rows=400)
    mix = blend(predictions, y)
    np.testing.assert_allclose(mix.predict(predictions), slow_fit(predictions, y)[1], atol=5e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("bounds", [{"size": 2}, {"max_cost": 8}, {"size": 3, "max_cost": 12}])
@pytest.mark.parametrize("metric", ["log_loss", "rmse"])
def test_auto_finds_the_best_subset_within_the_bounds(metric, bounds, seed):
    predictions, y = pool_for(metric, rows=400, seed=seed)
    subsets = [
        list(own)
        for size in range(1, bounds.get("size", 5) + 1)
        for own in combinations(range(5), size)
        if COSTS[list(own)].sum() <= bounds.get("max_cost", np.inf)
    ]
    lowest = min(LOSSES[metric](y, slow_fit(predictions[own], y)[1]) for own in subsets)
    assert blend(predictions, y, cost=COSTS, **bounds).loss <= 1.005 * lowest


def test_auto_saves_cost_only_where_the_rows_cannot_tell():
    predictions, y = class_pool(rows=2000)
    near_copy = 0.99 * predictions[0] + 0.01 * predictions[4]
    alike = blend({"dear": predictions[0], "cheap": near_copy}, y, cost=[100, 1])
    assert list(alike.weights.index) == ["cheap"]
    unlike = blend({"dear": predictions[0], "cheap": predictions[4]}, y, cost=[100, 1])
    assert "dear" in unlike.weights


def test_auto_on_more_rows_than_it_searches_on():
    predictions, y = class_pool(members=3, rows=30_000)
    keep = (y == 0) | (np.arange(len(y)) % 8 == 0)
    predictions = np.tile(predictions[:, keep], (1, 2, 1))
    y = np.tile(y[keep], 2)
    mix = blend(predictions, y)
    np.testing.assert_allclose(mix.predict(predictions), slow_fit(predictions, y)[1], atol=2e-3)


def test_auto_follows_a_metric_that_its_smooth_loss_does_not():
    rng = np.random.default_rng(0)
    middle = rng.normal(size=500)
    y = middle + rng.normal(size=500)
    scorer = make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False)
    mix = blend({"median": middle, "upper": middle + 1.28}, y, metric=scorer)
    assert mix.weights["upper"] > 0.8


def test_auto_favours_a_rare_class_if_the_metric_does():
    rng = np.random.default_rng(0)
    chance = softmax(np.column_stack([np.full(3000, 3.5), rng.normal(size=3000)]), axis=1)
    y = (rng.random(3000) < chance[:, 1]).astype(int)
    assert blend([chance], y, metric="balanced_error", method="mean").loss > 0.48
    assert blend([chance], y, metric="balanced_error").loss < 0.38


def test_a_member_that_runs_wild_is_held_back_but_a_shared_trend_is_not():
    predictions, y = number_pool(members=2)
    mix = blend(predictions, y)
    wild, trend = mix.predict({0: [1e6, 1000], 1: [10, 1000]})
    assert wild < y.max() + np.ptp(y)
    assert trend == pytest.approx(10 + 990 * mix.scale, abs=1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", ["log_loss", "rmse"])
def test_every_method_keeps_its_bounds_and_a_true_front(method, metric):
    predictions, y = pool_for(metric)
    mix = blend(predictions, y, method=method, cost=COSTS, max_cost=8, size=2)
    assert len(mix.weights) <= 2 and (mix.weights > 0).all()
    assert mix.weights.sum() == pytest.approx(1)
    assert mix.cost == COSTS[mix.weights.index].sum() <= 8
    front = mix.front
    assert list(front["cost"]) == [COSTS[list(members)].sum() for members in front["members"]]
    assert (np.diff(front["cost"]) > 0).all() and (np.diff(front["loss"]) < 0).all()
    assert front["cost"].max() <= 8 and front["loss"].min() <= mix.loss


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", ["log_loss", "rmse"])
def test_duplicate_constant_and_perfect_members(method, metric):
    predictions, y = pool_for(metric, members=2)
    constant = np.zeros_like(predictions[0]) + predictions[0].mean(axis=0)
    odd = [predictions[0], predictions[0], constant, predictions[1]]
    mix = blend(odd, y, method=method, cost=[2, 1, 0, 1])
    assert mix.loss < LOSSES[metric](y, constant)
    assert method in ("mean", "cma_es") or 0 not in mix.weights
    alone = blend([constant, constant], y, method=method)
    assert alone.loss == pytest.approx(LOSSES[metric](y, constant), rel=0.02)
    perfect = y if metric == "rmse" else np.eye(2)[y]
    assert method == "mean" or blend([*odd, perfect], y, method=method).loss < 1e-3


@pytest.mark.parametrize("metric", [*METRICS, "neg_log_loss", "accuracy", "r2"])
def test_auto_takes_every_metric(metric):
    is_numbers = metric in ("rmse", "mae", "r2")
    predictions, y = pool_for("rmse" if is_numbers else "log_loss", members=2)
    mix = blend(predictions, y, metric=metric, cost=[1, 1], size=2)
    assert mix.loss <= blend(predictions, y, metric=metric, method="single_best").loss + 1e-6


def test_a_method_of_your_own(tmp_path):
    predictions, y = class_pool()
    path = tmp_path / "mine.py"
    path.write_text(
        "def first(pool, rng, count: int = 1):\n    return {n: 3 for n in pool.names[:count]}\n"
    )
    mix = blend(predictions, y, method=f"{path}:first", count=4)
    assert mix.weights.to_dict() == dict.fromkeys(range(4), 0.25)
    assert list(blend(predictions, y, method=f"{path}:first", count=4, size=2).weights) == [
        0.5,
        0.5,
    ]


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("caruna", {}, "Did you mean 'caruana'"),
        ("caruana", {"round": 3}, "Did you mean 'rounds'"),
        ("caruana", {"rounds": 0}, "parameter rounds"),
        (lambda pool: 0, {}, r"called as f\(pool, rng"),
        (lambda pool, rng: [1, 1], {}, "a weight for each of the 5 members"),
        (lambda pool, rng: {"z": 1}, {}, "'z', which is no member"),
        (lambda pool, rng: {3: -1}, {}, "gives 3 the weight -1"),
        (lambda pool, rng: np.zeros(5), {}, "every member the weight 0"),
    ],
)
def test_a_bad_method_is_named(method, params, message):
    with pytest.raises(ValueError, match=message):
        blend(*class_pool(), method=method, **params)
