"""Awkward folders and names, and file systems without locks."""

import errno
import fcntl
import os
import sys
import unicodedata
from pathlib import Path

import pytest

from tests.support.workflow import run_study
from workflow_lib import load_study
from workflow_lib.core.errors import UserError
from workflow_lib.runtime.folders import check_writable, lock_folder

SMALL = {"splits": 1, "datasets": ["iris"], "pool": {"size": 3}, "methods": ["all"]}


def test_braces_brackets_and_decomposed_accents_stay_text(tmp_path):
    folder = tmp_path / "{dir} {1} <b>"
    folder.mkdir()
    (folder / "{a}<c>.csv").write_text(
        "x,y\n" + "".join(f"{n % 7},{'pq'[n % 7 > 3]}\n" for n in range(30))
    )
    config = {
        **SMALL,
        "name": unicodedata.normalize("NFD", "café"),
        "datasets": {"{a}": {"path": "{a}<c>.csv", "label": "y", "credit": "{b} <i>"}},
        "methods": {"{m}<x>": {"use": "all"}},
    }
    assert "pruning_section" in run_study(folder, config, "-n").stdout
    run_study(folder, config, "-c1")
    scores = load_study(folder / "reports" / "café").scores
    assert scores[["dataset", "method"]].values.tolist() == [["{a}", "{m}<x>"]]


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, file names are always Unicode.")
def test_a_name_that_the_locale_cannot_spell_gets_one_message(tmp_path):
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run_study(tmp_path, {**SMALL, "name": "café"}, "-n", check=False, env=env)
    assert done.returncode == 1 and "name: this locale cannot spell" in done.stdout
    assert "PYTHONUTF8=1" in done.stdout and "Error" not in done.stdout


def test_reports_that_cannot_be_written_stop_the_run_with_one_message(tmp_path):
    (tmp_path / "reports").touch()
    done = run_study(tmp_path, SMALL, check=False)
    assert done.returncode == 1 and not list(tmp_path.glob("results/**/*.npz"))
    assert "ensprune: cannot write to reports/default: reports is a file." in done.stdout
    assert "Traceback" not in done.stdout and "Error" not in done.stdout


def test_a_read_only_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
    with pytest.raises(UserError, match="is read-only"):
        check_writable(tmp_path / "reports" / "mine")


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_leaves_none_to_clear(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    assert [lock_folder(Path(tmp_path, "results")) for _ in range(2)] == [None, None]
