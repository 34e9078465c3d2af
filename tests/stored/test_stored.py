"""What users stored with a release still opens, with the same scores.

Each folder `format_N` was written by release N: its `models/` by models.py, and its `study/` by
`ensprune run`, less the logs, the page and the figures. Never write these files again.
"""

import json
import pickle
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import ensprune
import workflow_lib
from tests.stored import models
from tests.support.workflow import run_study
from workflow_lib.artifacts import Artifact
from workflow_lib.old_paths import MOVED

HERE = Path(__file__).parent
FORMATS = ("format_1", "format_2")
ANSWERS = {name: json.loads((HERE / name / "models/answers.json").read_text()) for name in FORMATS}
MODELS = [(name, model) for name in FORMATS for model in ANSWERS[name] if model]
MD_AS_IT_WAS = {"md": {"params": {"divisor": "chosen"}}}  # The changelog's upgrade step.


def stored_model(stored, name):
    return pickle.loads((HERE / stored / "models" / f"{name}.pickle").read_bytes())


def assert_answers(model, expected):
    """Early stopping's `predict_proba` was too rough to use, and now asks every member."""
    said = models.answers(model)
    if isinstance(model, ensprune.EarlyStoppingClassifier):
        whole = model.estimator_.predict_proba(models.X_test)
        expected = expected | {"shares": whole.round(6).tolist()}
    assert said == expected


def test_the_same_calls_give_the_same_answers():
    expected = ANSWERS[FORMATS[-1]]
    for name, model in models.fitted_models().items():
        assert_answers(model, expected[name])
    assert models.other_answers() == expected[""]


@pytest.mark.parametrize(("stored", "name"), MODELS)
def test_a_pickled_model_answers_as_it_did(stored, name):
    model = stored_model(stored, name)
    assert_answers(model, ANSWERS[stored][name])
    assert_answers(pickle.loads(pickle.dumps(model)), ANSWERS[stored][name])


@pytest.mark.parametrize("stored", FORMATS)
def test_a_pickled_model_still_gives_a_plain_forest(stored):
    model = stored_model(stored, "auto")
    plain = model.to_forest().predict_proba(models.X_test)
    np.testing.assert_allclose(plain, model.predict_proba(models.X_test), atol=1e-9)


@pytest.mark.parametrize("stored", FORMATS)
def test_a_pickled_selection_opens(stored):
    selection = stored_model(stored, "selection")
    assert (selection.indices.tolist(), selection.size, selection.voting) == ([2, 0], 2, "average")


@pytest.mark.parametrize("stored", FORMATS)
def test_a_pickled_verdict_opens(stored):
    verdict = stored_model(stored, "verdict")
    assert f"{verdict.table.loc['shrunk', 'error']:.4f}" in str(verdict)
    assert verdict.plot().axes and verdict.better in (True, False)
    assert (verdict.rows, verdict.table.loc["shrunk", "trees"]) == (54, 3)
    assert verdict.to_dict()["rows"] == 54


def test_a_pickled_verdict_has_the_figures_that_it_had():
    had = json.loads((HERE / "format_2/models/verdict.json").read_text())
    has = stored_model("format_2", "verdict").to_dict()
    assert {key: has[key] for key in had} == had


def test_every_method_gives_the_same_scores(tmp_path):
    config = yaml.safe_load((HERE / "format_1/every-method.yaml").read_text())
    config["methods"] = {name: {} for name in config["methods"]} | MD_AS_IT_WAS
    run_study(tmp_path, config, "-c1")
    scores = tmp_path / "reports/every-method/scores.csv"
    assert scores.read_bytes() == (HERE / "format_1/every-method.csv").read_bytes()


def test_a_stored_report_opens():
    folder = HERE / "format_2/study/reports/kept"
    study = ensprune.load_study(folder)
    row = study.scores.query("method == 'md' and split == 1").iloc[0]
    said = study.predictions("haberman", 1, "md")
    assert np.mean(said["y"] != said["predicted"]) == pytest.approx(row["test_error"], abs=1e-6)
    assert len(study.selections.query("method == 'md' and split == 1")) == row["size"]
    assert len(study.diagnostics("haberman", 1, "md")["order"]) == 9


@pytest.mark.parametrize("stored", FORMATS)
def test_an_upgrade_keeps_every_result_and_gives_the_same_scores(stored, tmp_path):
    folder = shutil.copytree(HERE / stored / "study", tmp_path / "study")
    # A report's stamp holds no result. It only says that the report is current.
    results = [path for path in folder.glob("results/**/*.npz") if path.parts[-3] != "report"]
    before = {path: path.read_bytes() for path in results}
    scores = pd.read_csv(folder / "reports/kept/scores.csv")
    config = yaml.safe_load((folder / "study.yaml").read_text())
    if "md" in config["methods"]:
        config["methods"] |= MD_AS_IT_WAS
        scores.loc[scores["method"] == "md", "params"] = "divisor=chosen"
    run_study(folder, config, "-c1")

    assert {path: path.read_bytes() for path in before} == before
    pd.testing.assert_frame_equal(
        pd.read_csv(folder / "reports/kept/scores.csv"), scores, check_exact=True
    )
    for path in results:
        with Artifact(path) as artifact:
            records = [artifact.get(name) for name in artifact.names]
        assert records
        for record in records if path.parts[-3] == "train" else ():
            assert len(pickle.loads(record["pool"]).members) == 9


@pytest.mark.parametrize("old", MOVED)
def test_an_old_path_is_kept_only_for_a_stored_pickle(old):
    assert any(old.encode() in path.read_bytes() for path in HERE.glob("*/models/*.pickle"))
    assert import_module(old) is import_module(MOVED[old])


def test_ensprune_has_the_librarys_public_names():
    assert (ensprune.__all__, ensprune.__version__) == (
        workflow_lib.__all__,
        workflow_lib.__version__,
    )
    for name in ensprune.__all__:
        assert getattr(ensprune, name) is getattr(workflow_lib, name)
