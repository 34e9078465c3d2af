"""The pages on model files and on C, followed as a reader would."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

from tests.support.c_programs import call, object_bytes
from tests.support.guides import BLOCK, DOCS, follow


def test_the_files_answer_as_the_small_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = follow("files.md")
    expected = names["small"].predict(names["X"]).tolist()
    assert names["labels"].tolist() == names["again"].predict(names["X"]).tolist() == expected
    assert Path("small.onnx").stat().st_size <= 8_000


def test_a_forest_becomes_a_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, title, code in BLOCK.findall((DOCS / "c-export.md").read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, names)
        else:
            printed = [call(*shlex.split(line)) for line in code.splitlines()][-1].decode()
    flower = pd.DataFrame([[6.7, 3.0, 5.6, 2.3]], columns=names["X"].columns)
    assert printed.startswith("class 2, ")
    chance = names["small"].predict_proba(flower)[0, 2]
    assert float(printed.split()[-1]) == pytest.approx(chance, abs=0.006)
    assert max(object_bytes(tmp_path / "iris.h")) <= 1024
