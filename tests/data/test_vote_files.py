"""Votes that were made elsewhere."""

import numpy as np
import pandas as pd
import pytest

from workflow_lib.core.errors import UserError
from workflow_lib.data.sources import locate
from workflow_lib.data.spec import DatasetSpec
from workflow_lib.data.vote_files import load_votes

Y = np.arange(24) % 3
SOFT = np.random.default_rng(0).dirichlet(np.ones(3), (5, 24))
HARD = SOFT.argmax(axis=2)
ANIMALS = np.array(["dog", "cat", "ant"])


def load(folder, settings=None, **files):
    """Each file is a dict of arrays or a frame."""
    paths = {}
    for key, content in files.items():
        paths[key] = str(folder / f"{key}.{'npz' if isinstance(content, dict) else 'csv'}")
        if isinstance(content, dict):
            np.savez(paths[key], **content)
        else:
            content.to_csv(paths[key], index=False)
    return load_votes(locate("nets", {"nets": DatasetSpec(**paths, **settings or {})}, None))


def frame(labels=ANIMALS):
    return pd.DataFrame(labels[HARD].T, columns=list("pqrst")).assign(label=labels[Y])


@pytest.mark.parametrize("labels", [np.arange(3), np.array([11, -1, 3]), ANIMALS])
def test_labels_are_never_positions(tmp_path, labels):
    order = np.argsort(labels)
    forms = [
        {"y": labels[Y], "predictions": labels[HARD]},
        {"y": labels[Y], "probabilities": SOFT, "classes": labels},
        {"y": labels[Y], "probabilities": SOFT[:, :, order]},
        frame(labels),
    ]
    for form in forms:
        given = load(tmp_path, votes=form)
        names, votes = np.array(given.classes), given.held_out
        assert names[votes.predictions].tolist() == labels[HARD].astype(str).tolist()
        assert names[votes.y].tolist() == labels[Y].astype(str).tolist()
        assert (votes.probabilities is not None) == ("probabilities" in form)
        if votes.probabilities:
            assert (
                votes.probabilities.of(2).argmax(axis=1).tolist() == votes.predictions[2].tolist()
            )


def test_members_are_matched_by_name_across_files(tmp_path):
    given = load(tmp_path, votes=frame().assign(id=range(24)), train_votes=frame().iloc[:9, ::-1])
    assert given.members == list("pqrst") and given.test is None
    assert np.array_equal(given.train.predictions, given.held_out.predictions[:, :9])


def test_a_class_without_rows_can_be_listed(tmp_path):
    votes = frame().query("label != 'ant'")
    with pytest.raises(UserError, match="the votes include 'ant'"):
        load(tmp_path, votes=votes)
    assert len(load(tmp_path, {"classes": ANIMALS.tolist()}, votes=votes).classes) == 3


def test_a_part_holds_its_own_rows_only(tmp_path):
    votes = load(tmp_path, votes={"y": Y, "probabilities": SOFT}).held_out
    part = votes.of_rows(np.array([3, 7]))
    np.testing.assert_allclose(part.probabilities.of(4), SOFT[4, [3, 7]], rtol=1e-6)
    assert len(part.probabilities.table) == 10 and part.y.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"votes": {"predictions": HARD}}, "array named y"),
        ({"votes": {"y": Y}}, "predictions or probabilities"),
        ({"votes": {"y": Y, "prediction": HARD}}, "Did you mean 'predictions'"),
        ({"votes": {"y": Y, "predictions": HARD.T}}, r"\(24, 5\), but must be \(members, rows\)"),
        ({"votes": {"y": ANIMALS[Y], "predictions": HARD}}, "votes include '0', '1', '2'"),
        ({"votes": {"y": Y, "probabilities": np.log(SOFT)}}, "softmax"),
        ({"votes": {"y": Y, "probabilities": SOFT * np.nan}}, "NaN"),
        ({"votes": {"y": Y % 2 + 1, "probabilities": SOFT}}, "Add an array named classes"),
        ({"votes": {"y": Y.astype(object), "predictions": HARD}}, "not objects"),
        ({"votes": {"y": Y * 0, "predictions": HARD}}, "only one class"),
        ({"votes": frame().replace({"q": {"cat": None}})}, "has no vote from 'q'"),
        ({"votes": frame(), "test_votes": frame().drop(columns="p")}, "test_votes.csv.*4 members"),
        (
            {
                "votes": {"y": Y, "probabilities": SOFT},
                "train_votes": {"y": Y, "predictions": HARD},
            },
            "every file of votes has probabilities, or none",
        ),
    ],
)
def test_bad_votes(tmp_path, files, cause):
    with pytest.raises(UserError, match=cause):
        load(tmp_path, **files)
