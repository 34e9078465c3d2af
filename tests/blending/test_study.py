"""The study `blending`: what it reruns, what it keeps from the methods, and what it reports."""

import numpy as np
import pandas as pd
import pytest

from tests.support.blends import class_pool, number_pool
from tests.support.workflow import job_logs, jobs_since, run_study
from workflow_lib.data.dataset import Dataset
from workflow_lib.data.resampling import Shares, Splitting
from workflow_lib.data.splits import Split, make_split
from workflow_lib.studies.blending import fronts
from workflow_lib.studies.blending.fit_member import member_records
from workflow_lib.studies.blending.member_spec import BlendMember, FitMemberSettings
from workflow_lib.studies.blending.members import default_members
from workflow_lib.studies.registry import plan_study

MEMBERS = {
    "bayes": {"use": "sklearn.naive_bayes:GaussianNB"},
    "no <b>shares": {"use": "sklearn.linear_model:RidgeClassifier", "standardise": True},
    "ridge": {"use": "sklearn.linear_model:Ridge"},
    "tree": {"use": "sklearn.tree:DecisionTreeRegressor"},
}
SPLITTING = Splitting(0, Shares())


def study(datasets, **blending):
    return {
        "name": "b",
        "studies": ["blending"],
        "splits": 2,
        "datasets": datasets,
        "blending": blending,
    }


def report_table(folder, name):
    return pd.read_csv(folder / "reports" / "b" / name)


def test_a_study_of_classes_and_numbers_and_its_reruns(tmp_path):
    predictions, y = number_pool()
    pd.DataFrame(predictions.T).add_prefix("x").assign(target=y).to_csv(
        tmp_path / "n.csv", index=False
    )
    datasets = {"iris": {}, "n": {"path": "n.csv", "task": "regression"}}
    config = study(datasets, folds=3, members=MEMBERS, methods=["caruana", "auto"])
    run_study(tmp_path, config)
    first = report_table(tmp_path, "scores.csv")
    assert len(first) == 8 and (first["cost"] > 0).all()
    assert first.query("dataset == 'iris'")["test_error"].max() < 0.15
    assert first.query("dataset == 'n'")["test_rmse"].between(0.4, 0.9).all()
    assert "no &lt;b&gt;shares" in (tmp_path / "reports/b/index.html").read_text(encoding="utf-8")
    means = first.groupby("method")["test_rmse"].mean()
    shown = report_table(tmp_path, "tables/blending/rmse-methods.csv").set_index("method")
    assert shown.loc["auto", "relative loss"] == round(means["auto"] / means["caruana"], 3)

    before = job_logs(tmp_path)
    config["blending"]["methods"].append("mean")
    config["blending"]["members"] = MEMBERS | {"lasso": {"use": "sklearn.linear_model:Lasso"}}
    for path in tmp_path.glob("results/b/iris/*blend/auto-*/*.npz"):
        path.unlink()
    run_study(tmp_path, config)
    ran = jobs_since(before, tmp_path)
    assert (ran["fit_member"], ran["blend"]) == (1, 2 + 3)
    kept = "dataset == 'iris' and method != 'mean'"
    again = report_table(tmp_path, "scores.csv")
    pd.testing.assert_frame_equal(
        *(own.query(kept).reset_index(drop=True) for own in (first, again))
    )


def test_other_test_labels_change_no_weight(tmp_path):
    predictions, y = class_pool(members=3, rows=200, classes=3)
    columns = {
        f"{name}:{label}": predictions[member, :, code]
        for member, name in enumerate("abc")
        for code, label in [(2, 10), (0, 1), (1, 2)]
    }
    table = pd.DataFrame(columns).assign(label=np.array([1, 2, 10])[y])
    table[:120].to_csv(tmp_path / "known.csv", index=False)
    table[120:].to_csv(tmp_path / "true.csv", index=False)
    table[120:].assign(label=np.roll(table["label"][120:], 1)).to_csv(
        tmp_path / "false.csv", index=False
    )
    np.savez(tmp_path / "votes.npz", y=y, probabilities=predictions)
    datasets = {
        "true": {"path": "known.csv"},
        "false": {"path": "known.csv"},
        "votes": {"votes": "votes.npz"},
    }
    cost = {"a": 3, "b": 2, "c": 1}
    given = {name: {"test": f"{name}.csv", "cost": cost} for name in ("true", "false")}
    run_study(tmp_path, study(datasets, predictions=given, methods=["caruana", "stacking", "auto"]))

    weights = pd.read_csv(
        tmp_path / "reports/b/tables/blending/weights.csv", dtype={"dataset": str}
    )
    by_dataset = weights.set_index(["dataset", "method", "member"])["weight"]
    pd.testing.assert_series_equal(by_dataset["true"], by_dataset["false"], check_exact=True)
    scores = pd.read_csv(tmp_path / "reports/b/scores.csv", dtype={"dataset": str})
    losses = scores.groupby("dataset")["test_log_loss"].max()
    assert max(losses["true"], losses["votes"]) < 1 < losses["false"]


def small_dataset(regression):
    """With gaps, categories, and a class of one row."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(45, 2)), rng.integers(3, size=45)])
    y = X[:, 0] * 100 if regression else np.append(X[1:, 0] > 0, 2)[::-1].astype(np.int16)
    X[3, 1] = np.nan
    classes = [] if regression else ["a", "b", "c"]
    return Dataset(X, y, classes, ["u", "v", "w"], np.array([False, False, True]))


def test_test_labels_reach_no_out_of_fold_prediction():
    split = make_split(small_dataset(True), "d", 0, SPLITTING)
    other = small_dataset(True)
    other.y[split.rows["test"]] = 0
    settings = FitMemberSettings("tree", BlendMember(**MEMBERS["tree"]), SPLITTING, 3)
    (known, test), (known_too, test_too) = (
        member_records(settings, "d", 0, own) for own in (split, Split(other, split.rows))
    )
    for one, two in ((known, known_too), (test, test_too)):
        np.testing.assert_array_equal(one["predictions"]["tree"], two["predictions"]["tree"])
    np.testing.assert_array_equal(known["y"], known_too["y"])
    # A full tree repeats the label of any row that it has seen, and is near on the others.
    assert (known["predictions"]["tree"] != known["y"]).all()
    assert np.corrcoef(known["predictions"]["tree"], known["y"])[0, 1] > 0.8


@pytest.mark.sklearn_compat
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("regression", [False, True])
def test_every_default_member_takes_an_awkward_data_set(regression):
    split = make_split(small_dataset(regression), "d", 0, SPLITTING)
    assert len(default_members(regression)) == 20
    for name, member in default_members(regression).items():
        known, _ = member_records(FitMemberSettings(name, member, SPLITTING, 2), "d", 0, split)
        predicted = known["predictions"][name]
        assert np.isfinite(predicted).all() and known["cost"][name] > 0
        assert regression or np.allclose(predicted.sum(axis=1), 1)


def test_the_hypervolume_takes_the_fronts_own_choice_at_each_budget():
    front = fronts.TestedFront(np.array([0.01, 0.1, 0.5]), np.array([3.0, 1.0, 2.0]))
    np.testing.assert_array_equal(front.losses_at(np.array([0.001, 0.1, 0.9])), [np.nan, 1, 2])
    expected = (np.log(5) * 1 + np.log(2) * 0.5) / np.log(100)
    assert front.hypervolume(cheapest=0.01, best=1, worst=3) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("blending", "message"),
    [
        ({"methods": ["caruna"]}, "blending.methods.caruna: .*Did you mean 'caruana'"),
        ({"methods": {"auto": {"params": {"x": 1}}}}, "unknown parameter 'x'"),
        ({"members": {"ridge": MEMBERS["ridge"]}}, "no classifier, which the data set iris needs"),
        ({"members": {"m": {"use": "sklearn.svm:SVC", "params": {"c": 1}}}}, "blending.members.m"),
        ({"members": {"m": {"use": "sklearn.decomposition:PCA"}}}, "neither a classifier nor"),
        ({"predictions": ["irs"]}, "Did you mean 'iris'"),
        ({"predictions": {"iris": {"test": "none.csv"}}}, "no such file"),
        ({"also_for": "mae"}, "needs a continuous target"),
    ],
)
def test_a_bad_config_is_refused_before_any_job(tmp_path, monkeypatch, blending, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        plan_study(study(["iris"], **blending))
