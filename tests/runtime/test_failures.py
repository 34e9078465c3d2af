"""Nothing lost: after each mishap, the same command finishes the study."""

import os
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.support.plain_loop import reported_scores, scores_from_nothing
from tests.support.workflow import BOTH_STREAMS, ENSPRUNE_RUN, write_study

pytestmark = pytest.mark.xdist_group("failures")


@pytest.fixture
def lab(lab):
    lab.config["methods"]["obedient"] = {"use": "methods.py:Obedient"}
    return lab


def until(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def waiting_run(lab):
    """Yield the run and its worker, once that is in the middle of a job."""
    write_study(lab.folder, lab.config)
    (lab.folder / "wait").touch()
    run = subprocess.Popen(
        [*ENSPRUNE_RUN, "--configfile", "study.yaml", "-c1"],
        cwd=lab.folder,
        env=lab.env,
        start_new_session=True,
        # A shell ignores Ctrl-C on behalf of what it runs in the background.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **BOTH_STREAMS,
    )
    try:
        until(lambda: any(lab.folder.glob("*.pid")) or run.poll() is not None)
        assert run.poll() is None, run.stdout.read()
        (marker,) = lab.folder.glob("*.pid")
        marker.unlink()
        yield run, psutil.Process(int(marker.stem))
    finally:
        run.kill()
        run.communicate()
        (lab.folder / "wait").unlink(missing_ok=True)


def assert_finishes(lab, prunes):
    done = lab.run()
    assert done.jobs["prune"] == prunes
    assert done.jobs["train"] == done.jobs["votes"] == 0
    assert not list(lab.folder.rglob("*.partial"))
    assert reported_scores(lab.reports) == scores_from_nothing(lab.folder, lab.config)


def test_a_failing_method_is_named_and_the_others_are_reported(lab):
    (lab.folder / "raise").touch()
    done = lab.run(check=False)
    assert done.returncode == 1
    message = "method 'obedient' failed on data set 'iris', split 0: ZeroDivisionError"
    assert done.stdout.count(message) == 1
    last = done.stdout.splitlines()[-1]
    assert last == "1 job failed. Incomplete report: reports/tiny study/index.html"

    (log,) = lab.results.glob("iris/prune/obedient-*/*.log")
    assert str(log.relative_to(lab.folder)) in done.stdout
    assert "printed by the method" in log.read_text() and "Traceback" in log.read_text()
    page = (lab.reports / "index.html").read_text(encoding="utf-8")
    assert "This report is incomplete" in page and "&lt;b&gt;as told" in page
    reported = reported_scores(lab.reports)

    (lab.folder / "raise").unlink()
    assert_finishes(lab, prunes=1)
    whole = reported_scores(lab.reports)
    assert reported == [row for row in whole if (row[0], row[2]) != ("iris", "obedient")]
    assert "incomplete" not in (lab.reports / "index.html").read_text(encoding="utf-8")


def test_ctrl_c_then_kill_9_leave_no_worker_and_no_lock(lab):
    with waiting_run(lab) as (run, worker):
        assert worker.environ()["OMP_NUM_THREADS"] == worker.environ()["NUMBA_NUM_THREADS"] == "1"
        rival = lab.run(check=False)
        assert rival.returncode == 1 and not rival.jobs
        assert "another run is writing to results/tiny study" in rival.stdout

        os.killpg(run.pid, signal.SIGINT)
        output = run.stdout.read()
        assert run.wait() != 0 and is_gone(worker)
        assert output.splitlines()[-1].startswith("Interrupted.") and "Traceback" not in output

    with waiting_run(lab) as (run, worker):
        run.kill()
        until(lambda: is_gone(worker))
    assert list(lab.results.rglob("*.partial"))
    assert_finishes(lab, prunes=2)


def test_a_killed_worker_costs_only_its_job(lab):
    with waiting_run(lab) as (run, worker):
        worker.kill()
        (lab.folder / "wait").unlink()
        output = run.stdout.read()
        assert run.wait() == 1
    assert "method 'obedient' on data set" in output and "ended by signal 9" in output
    assert output.splitlines()[-1].startswith("1 job failed. Incomplete report")
    assert_finishes(lab, prunes=1)


def test_what_code_edited_during_a_run_made_is_not_kept(lab):
    with waiting_run(lab) as (run, _):
        with (lab.folder / "methods.py").open("a") as stream:
            stream.write("EDITED = True\n")
        (lab.folder / "wait").unlink()
        output = run.stdout.read()
        assert run.wait() == 1
    assert "methods.py changed during the run" in output
    assert not list(lab.results.glob("*/prune/obedient-*/*.npz"))


def test_a_write_that_does_not_fit_leaves_no_file(new_lab):
    """A limit on file sizes stands in for a full disk, which only root could arrange."""
    done = new_lab.run(
        check=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))
    )
    assert done.returncode == 1 and "File too large" in done.stdout
    assert not list(new_lab.results.glob("*/train/*/*.npz"))
    assert not list(new_lab.folder.rglob("*.partial"))

    assert new_lab.run().jobs["read"] == 0
    assert reported_scores(new_lab.reports) == scores_from_nothing(new_lab.folder, new_lab.config)


def test_damaged_and_foreign_files_are_named_and_made_anew(lab):
    (damaged,) = lab.results.glob("iris/votes/*/*.test.npz")
    (foreign,) = lab.results.glob("own/votes/*/*.validation.npz")
    (other,) = lab.results.glob("own/votes/*/*.test.npz")
    shutil.copy(other, foreign)
    damaged.write_bytes(damaged.read_bytes()[:1000])

    done = lab.run(check=False)
    assert done.returncode == 1
    for path, reason in ((damaged, "is damaged"), (foreign, "was made as")):
        assert done.stdout.count(f"{path.relative_to(lab.folder)} {reason}") == 1
        assert not path.exists() and path.with_suffix(".npz.damaged").exists()

    done = lab.run()
    assert (done.jobs["train"], done.jobs["votes"]) == (0, 2)
    assert reported_scores(lab.reports) == scores_from_nothing(lab.folder, lab.config)
