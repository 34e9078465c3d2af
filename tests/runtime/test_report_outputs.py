"""The report's files as targets, beside the user's own."""

import pytest

from workflow_lib.artifacts import partial_name

pytestmark = pytest.mark.xdist_group("reruns")


def test_a_deleted_table_or_figure_is_made_again(lab):
    lost = [lab.reports / "tables/errors.tex", lab.reports / "figures/front.png"]
    before = [path.read_bytes() for path in lost]
    for path in lost:
        path.unlink()
    assert lab.run().jobs == {"report": 1}
    assert [path.read_bytes() for path in lost] == before


def test_a_table_asked_for_by_name_is_this_configs_and_a_users_own_is_left_alone(lab):
    table, mine = lab.reports / "tables/errors.tex", lab.reports / "tables/mine.tex"
    mine.write_text("mine")
    (lab.reports / "scores.csv").write_text("edited")
    lab.config["methods"]["window"]["display_name"] = "My window"
    targets = [f"reports/tiny study/tables/{name}.tex" for name in ("errors", "erors")]
    done = lab.run("--", *targets, check=False)
    assert done.jobs == {"pruning_section": 1, "report": 1}
    assert "My window" in table.read_text() and mine.read_text() == "mine"
    assert (lab.reports / "scores.edited-1.csv").read_text() == "edited"
    assert done.returncode == 1 and "Did you mean 'tables/errors.tex'?" in done.stdout
    assert "were not present" not in done.stdout
    assert (
        "No rule to produce"
        in lab.run("-n", "--", targets[0].replace("errors", "mine"), check=False).stdout
    )


def test_a_users_own_page_stops_the_run_before_any_job(new_lab):
    new_lab.reports.mkdir(parents=True)
    (new_lab.reports / "index.html").write_text("mine")
    done = new_lab.run(check=False)
    assert done.returncode == 1 and not done.jobs
    assert "ensprune: reports/tiny study/index.html is not listed as a report's" in done.stdout
    assert (new_lab.reports / "index.html").read_text() == "mine"


def test_a_run_with_nothing_to_do_removes_a_dead_workers_file_and_no_other(lab):
    stage = next(lab.results.glob("iris/prune/*"))
    left, mine = stage / partial_name(), lab.reports / "draft.partial"
    left.touch()
    mine.touch()
    assert not lab.run().jobs
    assert not left.exists() and mine.exists()
