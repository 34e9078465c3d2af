"""What was written for release 1, or stored by it, still works. Release 1 made all of `stored/`."""

import json
import pickle
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

import ensprune
import workflow_lib
from tests.release_1 import program
from tests.support.workflow import BOTH_STREAMS, ENSPRUNE_RUN
from workflow_lib.artifacts import Artifact
from workflow_lib.old_paths import MOVED

STORED = Path(__file__).parent / "stored"
ANSWERS = json.loads((STORED / "models" / "answers.json").read_text())
MODELS = sorted(ANSWERS.keys() - {""})


def stored_model(name):
    return pickle.loads((STORED / "models" / f"{name}.pickle").read_bytes())


def run(folder, config):
    command = [*ENSPRUNE_RUN, "--configfile", config, "-c1"]
    done = subprocess.run(command, cwd=folder, **BOTH_STREAMS)
    assert done.returncode == 0, done.stdout


def test_the_program_gives_the_same_answers():
    answers = {name: program.answers(model) for name, model in program.fitted_models().items()}
    assert answers | {"": program.other_answers()} == ANSWERS


@pytest.mark.parametrize("name", MODELS)
def test_a_pickled_model_answers_as_it_did(name):
    model = stored_model(name)
    assert program.answers(model) == ANSWERS[name]
    assert program.answers(pickle.loads(pickle.dumps(model))) == ANSWERS[name]


def test_a_pickled_selection_opens():
    selection = stored_model("selection")
    assert (selection.indices.tolist(), selection.size, selection.voting) == ([2, 0], 2, "average")


def test_a_pickled_verdict_opens_and_a_new_one_has_all_that_it_had():
    old, new = stored_model("verdict"), program.verdict()
    for verdict in (old, new):
        assert f"{verdict.table.loc['shrunk', 'error']:.4f}" in str(verdict)
        assert verdict.plot().axes and verdict.better in (True, False)
        assert (verdict.rows, verdict.table.loc["shrunk", "trees"]) == (54, 3)
    assert set(old.differences.index) <= set(new.differences.index)
    assert set(old.table) <= set(new.table)
    for measure in ("error", "balanced_error", "log_loss", "agreement"):
        rows = ["full", "first"], measure
        assert new.table.loc[rows].tolist() == pytest.approx(old.table.loc[rows].tolist())


def test_every_method_gives_the_same_scores(tmp_path):
    run(tmp_path, STORED / "every-method.yaml")
    scores = tmp_path / "reports" / "every-method" / "scores.csv"
    assert scores.read_bytes() == (STORED / "every-method.csv").read_bytes()


def test_an_upgrade_keeps_every_result_and_gives_the_same_scores(tmp_path):
    folder = shutil.copytree(STORED / "study", tmp_path / "study")
    # A report's stamp holds no result. It only says that the report is current.
    results = [path for path in folder.glob("results/**/*.npz") if path.parts[-3] != "report"]
    before = {path: path.read_bytes() for path in [*results, folder / "reports/kept/scores.csv"]}
    run(folder, "study.yaml")
    assert {path: path.read_bytes() for path in before} == before
    for path in results:
        with Artifact(path) as artifact:
            records = [artifact.get(name) for name in artifact.names]
        assert records
        for record in records if path.parts[-3] == "train" else ():
            assert len(pickle.loads(record["pool"]).members) == 9


@pytest.mark.parametrize("old", MOVED)
def test_an_old_path_gives_the_moved_module(old):
    assert import_module(old) is import_module(MOVED[old])


def test_ensprune_has_the_librarys_public_names():
    assert (ensprune.__all__, ensprune.__version__) == (
        workflow_lib.__all__,
        workflow_lib.__version__,
    )
    for name in ensprune.__all__:
        assert getattr(ensprune, name) is getattr(workflow_lib, name)
