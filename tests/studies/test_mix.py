"""The workflow's mixed rows are those of `prune`, which never sees a test row."""

import pickle

from tests.support.workflow import run_study
from workflow_lib import prune
from workflow_lib.artifacts import Artifact, load_record
from workflow_lib.data.dataset import Dataset

CONFIG = {
    "name": "mix",
    "splits": 2,
    "datasets": {"sonar": {}, "large": {"generator": "twonorm", "rows": 3300}},
    "pool": {"size": 40},
    "methods": ["auto"],
}


def test_auto_keeps_what_prune_keeps_and_is_charged_for_the_mixing(tmp_path):
    run_study(tmp_path, CONFIG, "--cores", "1")

    def file(dataset, rule):
        (path,) = tmp_path.glob(f"results/mix/{dataset}/{rule}/*/*.npz")
        return path

    for name, mixed_splits in (("sonar", ["0", "1"]), ("large", [])):
        data = Dataset(**load_record(file(name, "read"), without=("folds",)))
        with (
            Artifact(file(name, "train")) as pools,
            Artifact(file(name, "mix")) as mixes,
            Artifact(file(name, "prune")) as selections,
        ):
            assert mixes.names == mixed_splits
            for split in mixes.names:
                assert selections.get(split)["seconds"] > mixes.get(split)["seconds"] > 0
            trained, kept = pools.get(1), selections.get(1)["selection"]["indices"]
        trees = [member.estimator for member in pickle.loads(trained["pool"]).members]
        train, validation = (
            (data.X[trained["rows"][part]], data.y[trained["rows"][part]])
            for part in ("train", "validation")
        )
        assert list(prune(trees, *validation, train=train).selected_) == kept.tolist()
