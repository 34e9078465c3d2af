"""`ensprune init`. The guide's test runs the study that it writes."""

import re
import runpy

import pytest
import yaml

from workflow_lib.cli.main import main
from workflow_lib.studies.registry import load_config


def test_writes_a_method_that_keeps_the_contract(tmp_path, capsys):
    folder = tmp_path / "my study" / "new"
    assert main(["init", str(folder)]) == 0
    assert sorted(path.name for path in folder.iterdir()) == ["config.yaml", "my_method.py"]
    assert f"cd '{folder}' && ensprune run --configfile config.yaml" in capsys.readouterr().out
    runpy.run_path(str(folder / "my_method.py"), run_name="__main__")
    assert "keep the contract" in capsys.readouterr().out


def test_the_commented_settings_are_valid_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["init"])
    text = (tmp_path / "config.yaml").read_text()
    config = load_config(yaml.safe_load(re.sub(r"# (churn:|pool:|  )", r"\1", text)))
    assert config.pool.kind == "classifiers"
    assert config.datasets["churn"].label == "left"


@pytest.mark.parametrize("name", ["config.yaml", "my_method.py"])
def test_never_overwrites(tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert f"{name} already exists" in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_does_not_write_through_a_dangling_link(tmp_path):
    (tmp_path / "my_method.py").symlink_to(tmp_path / "elsewhere.py")
    assert main(["init", str(tmp_path)]) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["my_method.py"]


def test_refuses_a_file_as_the_folder(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main(["init", str(tmp_path / "notes")]) == 1
    assert "is not a folder" in capsys.readouterr().err
