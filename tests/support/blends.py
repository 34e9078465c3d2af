"""Small pools of unlike members' predictions, and slow readings of the metrics."""

import numpy as np
from scipy.special import softmax
from sklearn import metrics


def class_pool(members=5, rows=120, classes=2, seed=0):
    """(members, rows, classes) and the labels. Later members are noisier."""
    rng = np.random.default_rng(seed)
    truth = 1.5 * rng.normal(size=(rows, classes))
    y = (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)
    noise = rng.normal(size=(members, rows, classes)) * np.linspace(0.7, 2, members)[:, None, None]
    return softmax(truth + noise, axis=2), y


def number_pool(members=5, rows=120, seed=0):
    """(members, rows) and the targets."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=rows)
    noise = rng.normal(size=(members, rows)) * np.linspace(0.4, 1.2, members)[:, None]
    return 10 + truth + noise, 10 + truth + 0.5 * rng.normal(size=rows)


def named(predictions):
    return dict(zip("abcdefghijklmnop", predictions, strict=False))


def _auc(y, shares):
    if shares.shape[1] == 2:
        return metrics.roc_auc_score(y, shares[:, 1])
    return metrics.roc_auc_score(y, shares, multi_class="ovr")


def _brier(y, shares):
    squares = ((shares - np.eye(shares.shape[1])[y]) ** 2).sum(axis=1).mean()
    return squares / 2 if shares.shape[1] == 2 else squares


LOSSES = {
    "log_loss": lambda y, shares: -np.log(shares[np.arange(len(y)), y].clip(2.0**-52)).mean(),
    "roc_auc": lambda y, shares: 1 - _auc(y, shares),
    "brier": _brier,
    "error": lambda y, shares: np.mean(shares.argmax(axis=1) != y),
    "rmse": lambda y, numbers: np.sqrt(np.mean((numbers - y) ** 2)),
    "mae": lambda y, numbers: np.mean(abs(numbers - y)),
}


def pool_for(metric, classes=2, **sizes):
    if metric in ("rmse", "mae"):
        return number_pool(**sizes)
    return class_pool(classes=classes, **sizes)


def all_weights(mix, members):
    return mix.weights.reindex(range(members), fill_value=0).to_numpy()
