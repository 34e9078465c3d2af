"""Exactly the work that changed: jobs are counted on the real workflow, by their logs."""

import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support.plain_loop import reported_scores, scores_from_nothing

pytestmark = pytest.mark.xdist_group("reruns")

PAGE = {"pruning_section": 1, "report": 1}
SUMMARY = {"scores": 1, "statistics": 1, **PAGE}
ONE_METHOD = {"prune": 2, "evaluate": 2, **SUMMARY}


def from_pools(blocks):
    """All that follows from training this many blocks anew, with the study's three pruners."""
    once = dict.fromkeys(("train", "votes", "retrain"), blocks)
    return {**once, "prune": 3 * blocks, "evaluate": 3 * blocks, **SUMMARY}


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def append_line(lab, source):
    with (lab.checkout / "workflow_lib" / source).open("a", encoding="utf-8") as stream:
        stream.write("EDITED = True\n")


def comment_everywhere(lab):
    for path in [*(lab.checkout / "workflow_lib").rglob("*.py"), lab.folder / "methods.py"]:
        text = path.read_text(encoding="utf-8").replace(
            '"""', '"""Edited. ', path.name != "methods.py"
        )
        path.write_text(f"# A comment.\n\n{text}\n\n", encoding="utf-8")


def reverse_keys(value):
    if isinstance(value, dict):
        return {key: reverse_keys(value[key]) for key in reversed(value)}
    return value


def set_window(lab, **params):
    lab.config["methods"]["window"]["params"] = params


def forget_and_change(lab):
    shutil.rmtree(lab.folder / ".snakemake")
    set_window(lab, start=1, size=5)


CHANGES = {
    "nothing": (lambda lab: None, {}),
    "keys reordered": (lambda lab: lab.config.update(reverse_keys(lab.config)), {}),
    "data touched": (lambda lab: os.utime(lab.folder / "own.csv"), {}),
    ".snakemake deleted": (lambda lab: shutil.rmtree(lab.folder / ".snakemake"), {}),
    "method added": (lambda lab: lab.config["methods"].update(random={}), ONE_METHOD),
    "method removed": (lambda lab: lab.config["methods"].pop("window"), SUMMARY),
    "parameter changed": (lambda lab: set_window(lab, start=2, size=3), ONE_METHOD),
    "parameters swapped": (lambda lab: set_window(lab, start=3, size=1), ONE_METHOD),
    ".snakemake deleted, parameter changed": (forget_and_change, ONE_METHOD),
    "method edited": (
        lambda lab: edit(lab.folder / "methods.py", "n_members)", "n_members)[::-1]"),
        ONE_METHOD,
    ),
    # Of the three methods, only the one that also sizes the retrained forest uses this kernel.
    "kernel edited": (
        lambda lab: append_line(lab, "search/swaps.py"),
        {**ONE_METHOD, "retrain": 2},
    ),
    "plot edited": (lambda lab: append_line(lab, "studies/pruning/plots.py"), PAGE),
    "level changed": (
        lambda lab: lab.config.update(statistics={"level": 0.05}),
        {"statistics": 1, **PAGE},
    ),
    "data set added": (
        lambda lab: lab.config["datasets"].update(wine={}),
        {"read": 1, **from_pools(1)},
    ),
    "data changed": (lambda lab: lab.write_data(seed=1), {"read": 1, **from_pools(1)}),
    "10 splits raised to 30": (lambda lab: lab.config.update(splits=30), from_pools(4)),
    "pool changed": (lambda lab: lab.config["pool"].update(size=5), from_pools(2)),
    "comments edited": (comment_everywhere, {}),
    "reader edited": (lambda lab: append_line(lab, "data/loading.py"), {}),
    "metrics": (lambda lab: lab.config.update(metrics=["mcc"]), {"evaluate": 6, **SUMMARY}),
    "resampling": (
        lambda lab: lab.config.update(resampling={"kind": "cross_validation", "folds": 2}),
        from_pools(2),
    ),
    "label_noise": (lambda lab: lab.config.update(label_noise=0.1), from_pools(2)),
    # The methods that take a size have their own, so only the page's copy of the config changes.
    "size": (lambda lab: lab.config.update(size=4), {"report": 1}),
    "voting": (
        lambda lab: lab.config.update(voting="average"),
        {"prune": 6, "evaluate": 6, "retrain": 2, **SUMMARY},
    ),
    "seed changed": (lambda lab: lab.config.update(seed=1), from_pools(2)),
}


def test_the_first_run_is_terse_and_ends_with_the_report(finished):
    done = finished.first_run
    assert done.jobs == {"read": 2, **from_pools(2)}
    lines = done.stdout.splitlines()
    assert lines[-1] == "Report: reports/tiny study/index.html"
    assert "(100%) done" in lines[-2]
    assert len([line for line in lines if "%) done" not in line]) < 20


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_runs_only_its_jobs_and_ends_as_a_run_from_nothing(lab, change):
    make_change, expected = CHANGES[change]
    make_change(lab)
    done = lab.run()
    assert done.jobs == expected
    assert done.stdout.splitlines()[-1] == "Report: reports/tiny study/index.html"
    assert reported_scores(lab.reports) == scores_from_nothing(lab.folder, lab.config)


def test_scores_asked_for_by_name_are_never_those_of_another_config(lab, finished):
    target = ["--", "reports/tiny study/scores.csv"]
    set_window(lab, start=2, size=5)
    assert lab.run(*target).jobs == ONE_METHOD
    assert reported_scores(lab.reports) != reported_scores(finished.reports)

    lab.config = finished.config
    assert lab.run(*target).jobs == {"report": 1}
    assert reported_scores(lab.reports) == reported_scores(finished.reports)


def test_cores_blocks_order_and_command_change_no_byte(new_lab, finished):
    """Plain `snakemake` with two cores, against `ensprune run` with one."""
    new_lab.config = reverse_keys({**new_lab.config, "splits_per_job": 4})
    snakemake = [Path(sys.executable).with_name("snakemake"), "-s", new_lab.checkout / "Snakefile"]
    done = new_lab.run("-c2", command=snakemake)
    assert done.jobs == {"read": 2, **from_pools(6)}
    assert done.stdout.splitlines()[-1] == "Report: reports/tiny study/index.html"
    scores = [(one.reports / "scores.csv").read_bytes() for one in (new_lab, finished)]
    assert scores[0] == scores[1]


def test_a_value_added_to_a_sweep_runs_only_its_jobs(lab):
    window = lab.config["methods"]["window"] = {"use": "methods.py:Window", "sweep": {"start": [0]}}
    lab.run()
    window["sweep"]["start"].append(2)
    assert lab.run().jobs == {**ONE_METHOD, "sweep_section": 1}
    for sweep in ({"pool_size": [5]}, {"pool_size": [5], "label_noise": [0.1]}):
        lab.config["sweep"] = sweep
        one_pool = {**from_pools(2), "prune": 8, "evaluate": 8, "sweep_section": 1}
        assert lab.run().jobs == one_pool


def test_the_targets_stop_after_their_steps(new_lab):
    assert set(new_lab.run("pools").jobs) == {"read", "train", "votes"}
    assert set(new_lab.run("selections").jobs) == {"prune"}
    assert set(new_lab.run("tables").jobs) == {"evaluate", "retrain", "scores", "statistics"}
    assert not new_lab.reports.exists()


OWN_METRIC = """
def hits(y, predicted):
    return (y == predicted).mean()
"""


def test_an_edited_metric_reruns_only_what_uses_it(lab):
    (lab.folder / "own.py").write_text(OWN_METRIC)
    lab.config.update(metrics=["own.py:hits"], statistics={"reference": "greedy"})
    lab.config["methods"]["caruana"] = {"params": {"size": 3}}
    lab.run()
    edit(lab.folder / "own.py", "mean()", "mean() * 2")
    assert lab.run().jobs == {"prune": 2, "evaluate": 8, **SUMMARY}  # Only caruana selects by it.
    scores = pd.read_csv(lab.reports / "scores.csv")
    assert scores["test_hits"].tolist() == pytest.approx(2 - 2 * scores["test_error"])
    methods = pd.read_csv(lab.reports / "tables/methods.csv")
    assert methods["test hits"].iloc[0] > methods["test hits"].iloc[-1]
