import weakref

import numpy as np
import pandas as pd
import pytest

from tests.support.workflow import run_study
from workflow_lib.artifacts import Artifact
from workflow_lib.core.job import Job
from workflow_lib.data.resampling import Shares, Splitting
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pools.training import grow_members
from workflow_lib.studies.vote_tests import limit, sizing
from workflow_lib.studies.vote_tests.published import (
    Published,
    mean_table,
    median_table,
    within_points,
)
from workflow_lib.studies.vote_tests.settings import PARALLEL_STUDIES, SizingSettings

OWN = "_my $x$ <b>"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Every study on a published problem, and on a user's on which all members always agree."""
    folder = tmp_path_factory.mktemp("parallel")
    rows = [f"{number % 3},{'abc'[number % 3]}" for number in range(90)]
    (folder / "own.csv").write_text("\n".join(["x,label", *rows]))
    config = {
        "preset": "tutorial",
        "splits": 2,
        "shares": {"train": 2, "validation": 1, "test": 1},
        "datasets": {"sonar": {}, OWN: {"path": "own.csv", "label": "label", "splits": 1}},
        "pool": {"kind": "random_forest", "size": 30},
        "parallel": {
            "limit_size": 150,
            "max_size": 120,
            "other_kinds": {"extra_trees": {"splits": 1}},
            "active_learning": {"start": 20, "batch": 50, "rounds": 5},
        },
    }
    run_study(folder, config, "--cores", "1")
    return folder


def table(study, name):
    return pd.read_csv(study / "reports" / "tutorial" / "tables" / f"{name}.csv")


def first_record(study, pattern):
    (path,) = (study / "results" / "tutorial" / "sonar").glob(pattern)
    with Artifact(path) as artifact:
        return artifact.get(0)


def test_the_page_has_every_study_and_says_what_was_run(study):
    page = (study / "reports" / "tutorial" / "index.html").read_text()
    for name in PARALLEL_STUDIES:
        assert f">{name.replace('_', ' ').capitalize()}</h2>" in page
    assert "smaller than the published protocol" in page
    assert "separate ensemble of 150 members" in page
    assert "cut short by the largest size on sonar" in page
    assert "(9.5 ± 3.0)" in page
    assert OWN not in page


def test_early_stopping_is_judged_on_the_settled_rows(study):
    votes = first_record(study, "votes/*/*.test.npz")
    in_the_limit = first_record(study, "limit/random_forest-*/*.npz")["counts"]
    assert set(in_the_limit.sum(axis=1)) == {150}
    needed = [6, 9, 11, 13, 14, 16, 18, 19, 21]
    asked, wrong = [], []
    for column, label in zip(votes["predictions"].T, votes["y"], strict=True):
        for seen in range(1, 31):
            counts = np.bincount(column[:seen], minlength=2)
            if counts.min() < len(needed) and counts.max() >= needed[counts.min()]:
                asked.append(seen)
                wrong.append(counts.argmax() != label)
                break
    row = table(study, "early-stopping/splits").set_index(["dataset", "split"]).loc["sonar", 0]
    assert row["reached"] == pytest.approx(100 * len(asked) / len(votes["y"]))
    assert row["asked"] == pytest.approx(np.mean(asked))
    assert row["error_stopped"] == pytest.approx(100 * np.mean(wrong))


def test_sizing_continues_the_trained_pool_with_the_rules_that_apply(study):
    streamed = first_record(study, "sizing/random_forest-*/*.npz")["votes"]
    trained = first_record(study, "votes/*/*.test.npz")["predictions"]
    np.testing.assert_array_equal(streamed[:30], trained)
    rules = table(study, "adequate-size/splits").groupby("kind")["rule"].agg(set)
    assert rules["extra_trees"] == {"unlabelled", "validation", "limit"}
    assert rules["random_forest"] - rules["extra_trees"] == {"out_of_bag", "banfield"}


def test_learning_curves_start_together_and_end_with_the_rows(study):
    curve = first_record(study, "active_learning/*/*.npz")
    assert curve["labelled"].tolist() == [20, 70, 104]
    assert curve["difficult"][0] == curve["random"][0]


def test_unanimous_members_need_one_vote_or_seven(study):
    scores = pd.read_csv(study / "reports" / "tutorial" / "scores.csv")
    own = scores[scores["dataset"] == OWN].set_index("method")
    assert own.loc[["size_random_forest_unlabelled", "stop_infinite"], "size"].tolist() == [1, 7]
    assert own.loc["stop_infinite", "test_error"] == 0


@pytest.mark.parametrize("step", [limit, sizing])
def test_large_ensembles_do_not_keep_their_trees(study, step, tmp_path, monkeypatch):
    alive, counted = weakref.WeakSet(), []

    def watched(*arguments):
        for member, unseen in grow_members(*arguments):
            alive.add(member.estimator)
            counted.append(len(alive))
            yield member, unseen

    monkeypatch.setattr(step, "grow_members", watched)
    pool = PoolSpec(kind="random_forest", size=100)
    settings = SizingSettings(Splitting(0, Shares(), None, None, 0), pool, [0.9])
    data = list((study / "results" / "tutorial" / "sonar").glob("read/*/*.npz"))
    step.run(Job("any", "sonar", [0], settings, {"data": data}, {"out": tmp_path / "out.npz"}))
    assert len(counted) == 100
    assert max(counted) <= 2


def test_published_figures_stand_beside_ours_and_misses_are_named():
    splits = pd.DataFrame({"dataset": ["sonar", "sonar", "mine"], "difficult": [4, 6, np.nan]})
    published = Published.table("difficult", wanted=True)
    cells = mean_table(splits, {"difficult": "share"}, published)["share"]
    assert cells.tolist() == ["–", "5.0 ± 1.4 (9.5 ± 3.0)"]
    pairs = published.beside(pd.Series({"sonar": 5, "breast": 1, "mine": 3}), "difficult")
    assert within_points("It", pairs, 2).endswith(
        "1 of 2 data sets; not on sonar (5.0 against 9.5)."
    )
    sizes = pd.DataFrame({"dataset": "breast", "random_forest.banfield": [10, 20, 30]})
    cells = median_table(sizes, {"random_forest.banfield": "size"}, Published.table("size", True))
    assert cells["size"].tolist() == ["20, 15–25 (57, 36–76)"]
