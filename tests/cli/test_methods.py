from pathlib import Path

from workflow_lib.cli.main import main
from workflow_lib.pruners.registry import BUILT_IN
from workflow_lib.studies.registry import config_class, load_config

DOCS = Path(__file__).parents[2] / "docs"


def test_every_method_is_listed_with_its_source_parameters_and_needs(capsys):
    assert main(["methods"]) == 0
    entries = {entry.split("\n")[0]: entry for entry in capsys.readouterr().out.split("\n\n")}
    assert list(entries) == list(BUILT_IN)
    for fact in ("He, Wu, Qian and Zhou", "evaluations: 50000", "validation votes, train"):
        assert fact in entries["dep"]
    assert main(["methods", "kapa"]) == 1
    assert "Did you mean 'kappa'?" in capsys.readouterr().err


def test_the_docs_and_the_leaderboard_keep_up(capsys):
    main(["methods", "--markdown"])
    assert capsys.readouterr().out in (DOCS / "methods.md").read_text(encoding="utf-8")
    assert set(BUILT_IN) <= set(load_config({"preset": "leaderboard"}).methods)
    reference = (DOCS / "config.md").read_text(encoding="utf-8")
    assert [key for key in config_class().model_fields if f"| `{key}` |" not in reference] == []
