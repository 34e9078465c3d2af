import pytest

from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import load_reference, reference_digest


def digest_of(folder, helper="STEP = 1\n", unused="OTHER = 1\n"):
    folder.mkdir()
    (folder / "method.py").write_text("def run():\n    from beside import STEP\n")
    (folder / "beside.py").write_text(helper)
    (folder / "unused.py").write_text(unused)
    return reference_digest(f"{folder}/method.py:run")


def test_a_digest_follows_imports_and_not_the_location(tmp_path):
    first = digest_of(tmp_path / "a")
    assert digest_of(tmp_path / "b", unused="OTHER = 2\n") == first
    assert digest_of(tmp_path / "c", helper="STEP = 2\n") != first


def test_an_edit_of_the_same_length_is_loaded(tmp_path):
    for value in (1, 2):
        (tmp_path / "mine.py").write_text(f"VALUE = {value}\n")
        assert load_reference(f"{tmp_path}/mine.py:VALUE") == value


@pytest.mark.parametrize(
    ("source", "reference", "message"),
    [
        ("Mine = 1", "mine.py:Mien", "Did you mean 'Mine'"),
        ("Mine = (", "mine.py:Mine", "SyntaxError"),
        ("import absent_package", "mine.py:Mine", "absent_package"),
        ("", "other.py:Mine", "there is no file"),
        ("", "mine.py", "file.py:Name"),
    ],
)
def test_a_bad_reference_is_explained(tmp_path, source, reference, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(UserError, match=message):
        load_reference(f"{tmp_path}/{reference}")


def test_an_installed_package_is_digested_without_following_its_imports(monkeypatch):
    monkeypatch.setattr("workflow_lib.core.plugins.source_digest", lambda path: pytest.fail(path))
    assert reference_digest("yaml:safe_load") != reference_digest("jinja2:Template")
