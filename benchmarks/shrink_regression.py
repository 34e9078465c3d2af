"""The squared error of a regression forest that is shrunk to a hundredth of its bytes.

The sets are not bundled. They are the files <name>.csv.gz, with the target last, in the folder that
ENSPRUNE_REGRESSION_DIR names. `shrink_regression:3` takes three splits, and
`shrink_regression:5:shrunk` leaves the retrained rival out.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split

from benchmarks.harness import Row
from workflow_lib.judging.rivals import retrained
from workflow_lib.judging.tuning import ByteLimit, Training
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.shrinking.api import shrink


def measure(splits: str = "5", models: str = "shrunk,retrained") -> Iterator[Row]:
    """The forest has 100 trees. Two-thirds of the rows are for training."""
    ratios = []
    for path in sorted(Path(os.environ["ENSPRUNE_REGRESSION_DIR"]).glob("*.csv.gz")):
        table = pd.read_csv(path)
        X = pd.get_dummies(table.iloc[:, :-1]).to_numpy(np.float32)
        y = table.iloc[:, -1].to_numpy()
        errors = pd.DataFrame(_squared_errors(X, y, seed, models) for seed in range(int(splits)))
        ratios.append(errors.drop(columns="full").mean() / errors["full"].mean())
        yield _row(path.name.split(".")[0], ratios[-1])
    yield _row("the mean", pd.DataFrame(ratios).mean())


def _row(name: str, ratios: pd.Series) -> Row:
    measured = ", ".join(f"{model} {ratio:.3f}" for model, ratio in ratios.items())
    return Row(f"Squared error at a hundredth, {name}", "the forest's", measured)


def _squared_errors(X: np.ndarray, y: np.ndarray, seed: int, wanted: str) -> dict[str, float]:
    X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 3, random_state=seed)
    forest = RandomForestRegressor(100, random_state=seed).fit(X, y)
    most = pickled_bytes(forest) / 100
    models = {"full": forest, "shrunk": shrink(forest, X, y, max_bytes=most, random_state=seed)}
    if "retrained" in wanted:
        training = Training(X, y, np.random.default_rng(seed))
        models["retrained"] = retrained(forest, training, ByteLimit(most))
    return {name: mean_squared_error(y_test, one.predict(X_test)) for name, one in models.items()}
