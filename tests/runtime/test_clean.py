"""`ensprune clean` removes old results, and nothing else."""

import shutil
import signal
import subprocess
import sys

import pytest

from tests.support.workflow import BOTH_STREAMS, CHECKOUT
from workflow_lib.runtime.folders import lock_folder

pytestmark = pytest.mark.xdist_group("failures")

KILLED_HALF_WAY = """
import os, signal, sys
from itertools import count
from pathlib import Path
from workflow_lib.cli.main import main

unlink, removed = Path.unlink, count()

def unlink_or_die(path, **options):
    if path.parts[0] == "results" and next(removed) == 20:
        os.kill(os.getpid(), signal.SIGKILL)
    unlink(path, **options)

Path.unlink = unlink_or_die
main(sys.argv[1:])
"""


def clean(lab, *options, start=("-m", "workflow_lib")):
    command = [sys.executable, *start, "clean", "--configfile", "study.yaml", *options]
    return subprocess.run(command, cwd=lab.folder, env=lab.env, **BOTH_STREAMS)


def contents(lab):
    """Every file and link of the working folder and beside it, but Snakemake's own."""
    found = [*lab.folder.rglob("*"), *lab.folder.parent.glob("outside/**/*")]
    return {
        path: path.readlink() if path.is_symlink() else path.read_bytes()
        for path in found
        if (path.is_symlink() or path.is_file()) and ".snakemake" not in path.parts
    }


def add_old_results(lab):
    """Those of both stored formats, as an upgrade finds them. Returns their paths."""
    before = set(contents(lab))
    for version in (1, 2):
        stored = CHECKOUT / f"tests/stored/format_{version}/study/results/kept"
        shutil.copytree(stored, lab.results, dirs_exist_ok=True)
    for path in set(contents(lab)) - before:
        if path.parts[-3] == "prune":
            path.with_suffix(".log").write_text("prune finished")
    return set(contents(lab)) - before


def add_what_must_stay(lab):
    """Returns the old results that another study's links lead to."""
    first, second = sorted(lab.results.glob("haberman/train/*"))
    (pool,) = first.glob("*.npz")
    (first / "notes.txt").write_text("mine")
    (first / "draft.partial").write_text("mine")
    (first / "all.npz").write_text("mine, under a result's name")
    shutil.copy(pool, first / "splits-8-9.npz")  # A copy that the user made.
    (lab.results / "mine/logs/run-0123456789ab").mkdir(parents=True)
    (lab.results / "mine/logs/run-0123456789ab/all.log").write_text("mine")

    outside = lab.folder.parent / "outside"
    shutil.copytree(lab.results / "haberman", outside / "elsewhere")
    (lab.results / "elsewhere").symlink_to(outside / "elsewhere")
    (first / "all.log").symlink_to(outside / "elsewhere" / pool.relative_to(first.parents[1]))

    other = lab.results.with_name("other")
    shutil.copytree(lab.results / "haberman/read", other / "haberman/read")
    (other / "haberman/train").mkdir()
    (other / "haberman/train" / second.name).symlink_to(second)
    return set(second.iterdir())


def test_only_old_results_go_even_if_it_is_killed_half_way(lab):
    old = add_old_results(lab)
    old -= add_what_must_stay(lab)
    lab.config["methods"]["window"]["params"]["size"] = 4
    summaries = lab.results.glob("_summary/*/*/*")
    old |= {*lab.results.glob("*/*/window-*/*"), *(path for path in summaries if path.is_file())}
    lab.run()
    before = contents(lab)
    old &= set(before)  # A new report removes the stamps of earlier ones.
    kept = {path: content for path, content in before.items() if path not in old}

    listed = clean(lab, "-n").stdout.splitlines()
    assert {lab.folder / line for line in listed[:-1]} == old
    assert listed[-1].startswith(f"Would remove {len(old)} files") and contents(lab) == before

    assert clean(lab, start=("-c", KILLED_HALF_WAY)).returncode == -signal.SIGKILL
    half_way = contents(lab)
    assert len(half_way) == len(before) - 20 and kept.items() <= half_way.items()

    left = sum(len(half_way[path]) for path in old & set(half_way))
    said = clean(lab).stdout
    assert f"Removed {len(old) - 20} files" in said and f"freed {left / 1000:.2f}"[:9] in said
    assert contents(lab) == kept
    assert not (lab.results / "haberman/prune").exists()
    assert not lab.run().jobs


def test_it_refuses_while_a_run_is_going_and_if_its_folder_is_a_link(lab):
    add_old_results(lab)
    before = contents(lab)
    with lock_folder(lab.results):
        done = clean(lab)
    assert done.returncode == 1 and "another run is writing to results/tiny study" in done.stdout
    assert contents(lab) == before

    lab.results.symlink_to(lab.results.rename(lab.folder / "scratch"))
    done = clean(lab)
    assert done.returncode == 1 and "is a link" in done.stdout
    assert len(contents(lab)) == len(before) + 1
