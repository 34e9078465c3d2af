import pandas as pd
import pytest

from tests.support.workflow import run_study
from workflow_lib.artifacts import Artifact, write_artifact

METHODS = {"dep": {"params": {"evaluations": 1000}}, "auto": {}, "cp": {"sweep": {"size": [1, 5]}}}
CONFIG = {
    "name": "leak",
    "splits": 2,
    "datasets": ["sonar"],
    "pool": {"size": 20},
    "extra_pools": {"forest": {"kind": "random_forest", "size": 9, "splits": 1}},
    "methods": METHODS,
}


def selections(folder):
    found = {}
    for path in folder.glob("results/leak/sonar/prune/*/*.npz"):
        with Artifact(path) as artifact:
            found[path] = [artifact.get(n)["selection"]["indices"].tolist() for n in artifact.names]
    return found


def test_flipping_the_test_labels_changes_the_test_error_and_no_selection_or_variant(tmp_path):
    run_study(tmp_path, CONFIG, "--cores", "1")
    chosen, before = selections(tmp_path), pd.read_csv(tmp_path / "reports/leak/scores.csv")
    assert sorted(map(len, chosen.values())) == [1, 1, 1, 1, 2, 2, 2, 2]

    for path in tmp_path.glob("results/leak/sonar/votes/*/*.test.npz"):
        with Artifact(path) as old, write_artifact(path) as new:
            for split in old.names:
                new.put(split, {**old.get(split), "y": 1 - old.get(split)["y"]})
    for path in chosen:
        path.unlink()
    run_study(tmp_path, CONFIG, "--cores", "1")

    after = pd.read_csv(tmp_path / "reports/leak/scores.csv")
    assert selections(tmp_path) == chosen
    assert after.validation_error.tolist() == before.validation_error.tolist()
    assert after.chosen.equals(before.chosen) and before.chosen.eq(True).sum() == 2
    assert after.test_error.tolist() == pytest.approx((1 - before.test_error).tolist())


def test_pruning_without_validation_rows_is_refused(tmp_path):
    done = run_study(tmp_path, {**CONFIG, "shares": {"validation": 0}}, check=False)
    assert done.returncode != 0
    assert "shares.validation is 0" in done.stdout
    assert not (tmp_path / "results").exists()
