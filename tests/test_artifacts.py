import json
import shutil
import zipfile

import numpy as np
import pytest

from workflow_lib import artifacts
from workflow_lib.artifacts import (
    Artifact,
    BadArtifactError,
    load_record,
    save_record,
    write_artifact,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "results" / "iris" / "votes" / "trees-0123" / "splits-0-9.npz"


@pytest.mark.parametrize(
    "array",
    [
        np.array([0, 255, 256, 2**40]),
        np.array([-1, 3], dtype=np.int16),
        np.array([[0.1, np.nan], [np.inf, -0.0]], dtype=np.float32),
        np.asfortranarray(np.arange(6).reshape(2, 3)),
        np.arange(24.0).reshape(4, 6)[::2, ::-3],
        np.empty((0, 3), dtype=np.int64),
        np.array([True, False]),
        np.array(["é", "no"]),
        np.array(0.5),
        np.full(3, ord("\n"), dtype=np.uint8),
    ],
    ids=lambda array: str(array.dtype),
)
@pytest.mark.parametrize("small", [0, 10**6], ids=["entry", "header"])
def test_arrays_keep_their_values_shape_and_type(path, monkeypatch, array, small):
    monkeypatch.setattr(artifacts, "SMALL", small)
    save_record(path, {"array": array})
    loaded = load_record(path)["array"]
    np.testing.assert_array_equal(loaded, array, strict=True)
    assert loaded.flags.writeable and loaded.flags.f_contiguous == array.flags.f_contiguous


def test_other_values_survive(path):
    record = {"none": None, "text": "naïve", "raw": b"\0\xff", "nested": {"list": [1, 0.1 + 0.2]}}
    save_record(path, {**record, "scalar": np.int64(3), "large": np.zeros(9)})
    assert load_record(path, without=("large",)) == {**record, "scalar": 3}


def test_equal_records_give_equal_bytes(path):
    contents = set()
    for _ in range(2):
        save_record(path, {"array": np.arange(5)})
        contents.add(path.read_bytes())
    assert len(contents) == 1
    with zipfile.ZipFile(path) as archive:
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}


def test_a_failed_write_keeps_the_earlier_file(path):
    save_record(path, {"value": 1})
    with pytest.raises(KeyboardInterrupt), write_artifact(path) as artifact:
        artifact.put("record", {"value": 2, "array": np.arange(9)})
        assert load_record(path) == {"value": 1}
        raise KeyboardInterrupt
    assert load_record(path) == {"value": 1}
    assert list(path.parent.iterdir()) == [path]


def test_no_flipped_byte_and_no_cut_gives_other_values(path, monkeypatch):
    monkeypatch.setattr(artifacts, "SMALL", 16)
    record = {"array": np.arange(300, 310), "small": np.arange(3), "value": 0.25}
    save_record(path, record)
    whole = path.read_bytes()
    flips = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    refused = 0
    for content in [*flips, *(whole[:length] for length in range(len(whole)))]:
        path.write_bytes(content)
        try:
            np.testing.assert_equal(load_record(path), record)
        except BadArtifactError as error:
            assert error.path == path and str(path) in str(error)
            refused += 1
    assert refused > 1.5 * len(whole)


def test_foreign_files_are_refused(path):
    save_record(path, {})
    renamed = shutil.copy(path, path.with_name("splits-10-19.npz"))
    with pytest.raises(BadArtifactError, match="was made as iris/votes/trees-0123/splits-0-9"):
        Artifact(renamed)
    np.savez(path, predictions=np.zeros(3))
    with pytest.raises(BadArtifactError, match="not an ensprune result"):
        Artifact(path)


def test_a_study_may_be_moved(path, tmp_path):
    save_record(path, {"value": 1})
    moved = (tmp_path / "results").rename(tmp_path / "elsewhere")
    assert load_record(next(moved.rglob("*.npz"))) == {"value": 1}


def test_another_format_is_refused(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(artifacts, "FORMAT_VERSION", 3)
        save_record(path, {})
    with pytest.raises(BadArtifactError, match="has format 3, not 1 or 2"):
        Artifact(path)


def test_format_1_stays_readable(path):
    fields = {
        "size": {"json": 3},
        "rows": {"array": "0.npy", "dtype": "<i8"},
        "pool": {"bytes": "0.npy"},
    }
    identity = "iris/votes/trees-0123/splits-0-9.npz"
    header = {"format": 1, "identity": identity, "records": {"7": {"map": fields}}}
    path.parent.mkdir(parents=True)
    np.savez(path, **{"0": np.array([97, 98], dtype=np.uint8)})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("header.json", json.dumps(header))
    with Artifact(path) as artifact:
        np.testing.assert_equal(artifact.get(7), {"size": 3, "rows": [97, 98], "pool": b"ab"})
