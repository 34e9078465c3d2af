"""`shrink_curve`: its table, its models and its plot."""

import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from tests.support.forests import task
from workflow_lib.core.errors import UserError
from workflow_lib.judging.curve import shrink_curve

X, y = task(300)
TEST = task(500, seed=1)
BUDGETS = [20_000, 6000]


class Counting:
    """A teacher that counts the rows that it is asked about."""

    def __init__(self, model):
        self.model = model
        self.classes_ = model.classes_
        self.asked = 0

    def predict_proba(self, X):
        self.asked += len(X)
        return self.model.predict_proba(X)


@pytest.fixture(scope="module")
def forest():
    return RandomForestClassifier(20, random_state=0).fit(X, y)


@pytest.fixture(scope="module")
def curve(forest):
    return shrink_curve(forest, X, y, test=TEST, budgets=BUDGETS, random_state=0)


def test_each_row_describes_its_model(forest, curve):
    assert curve.table["budget"].tolist() == BUDGETS
    assert curve.full["error"] == pytest.approx(1 - forest.score(*TEST))
    for row, model in zip(curve.table.itertuples(), curve.models, strict=True):
        assert 0.7 * row.budget < len(pickle.dumps(model, protocol=5)) == row.bytes <= row.budget
        assert row.error == pytest.approx(1 - model.score(*TEST))
        assert row.log_loss == pytest.approx(
            metrics.log_loss(TEST[1], model.predict_proba(TEST[0]))
        )
        assert row.difference == pytest.approx(row.error - curve.full["error"])
        assert row.low < row.difference < row.high
    assert str(curve).splitlines()[2].split()[0] == "20,000"


def test_the_plot_has_the_full_model_the_rival_and_intervals(curve, tmp_path):
    (axes,) = curve.plot(tmp_path / "curve.png").axes
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert (curve.retrained["bytes"] <= BUDGETS).all()
    full, shrunk, retrained = axes.lines
    assert full.get_ydata()[0] == curve.full["error"]
    for line, table in ((shrunk, curve.table), (retrained, curve.retrained)):
        assert line.get_xydata().tolist() == table[["bytes", "error"]][::-1].to_numpy().tolist()
    ends = axes.collections[0].get_segments()[0][:, 1] - curve.full["error"]
    assert ends == pytest.approx(curve.table.loc[1, ["low", "high"]].tolist())
    with pytest.raises(UserError, match=r"end the name in \.png"):
        curve.plot(tmp_path / "curve.docx")


def test_test_rows_guide_nothing_and_a_pickle_holds_no_rows(forest, curve):
    rows, labels = task(100, seed=2)
    other = shrink_curve(forest, X, y, test=(rows, labels[::-1]), budgets=BUDGETS, random_state=0)
    for ours, theirs in zip(curve.models, other.models, strict=True):
        assert (ours.predict_proba(X) == theirs.predict_proba(X)).all()
    stored = pickle.dumps(other)
    assert X.iloc[7, 2].tobytes() not in stored
    assert pickle.loads(stored).retrained["bytes"].equals(curve.retrained["bytes"])


def test_the_teacher_is_asked_once_for_all_budgets(forest):
    asked = []
    for budgets in ([30_000], [10_000, 15_000, 30_000]):
        teacher = Counting(forest)
        shrink_curve(teacher, X, y, test=TEST, budgets=budgets, into="lightgbm", random_state=0)
        asked.append(teacher.asked)
    assert asked[0] == asked[1] > 10_000


def test_usual_budgets_for_numbers_without_labels_in_a_format():
    forest = RandomForestRegressor(10, random_state=0).fit(X, X.sum(axis=1))
    with np.errstate(all="raise"):
        curve = shrink_curve(forest, X, test=(TEST[0], None), format="c", random_state=0)
        assert len(curve.plot().axes[0].lines) == 2 and curve.retrained.empty
    table = curve.table
    assert len(table) >= 4 and table["budget"].is_monotonic_increasing
    assert (table["bytes"] <= table["budget"]).all() and table["budget"].max() < curve.full["bytes"]
    assert curve.measure == "rms_change"
    assert table["rms_change"].iloc[-1] < table["rms_change"].iloc[0]
    assert "difference" not in str(curve)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"test": TEST[0]}, "must be the pair"),
        ({"test": (X, y)}, "held out"),
        ({"test": (TEST[0], y)}, "y_test has 300 labels"),
        ({"budgets": []}, "give a list of bytes"),
        ({"budgets": [0.01, 0.05]}, "give a list of bytes"),
        ({"budgets": ["4kB"]}, "give a list of bytes"),
        ({"budgets": [100, 5000]}, "no model fits in 100 bytes"),
        ({"format": "zip"}, "unknown format"),
    ],
)
def test_bad_arguments_are_named(forest, given, message):
    with pytest.raises(UserError, match=message):
        shrink_curve(forest, X, y, **{"test": TEST, **given})
