"""Blank models of every family, for every kind of table and label."""

import pickle
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import Pipeline

from workflow_lib.core.errors import UserError
from workflow_lib.trees import models
from workflow_lib.trees.form import Tree
from workflow_lib.trees.libraries.table import FAMILIES
from workflow_lib.trees.routing import scores
from workflow_lib.trees.students import FAMILY_NAMES, blank_model, family_name
from workflow_lib.trees.wrappers import unwrapped

pytestmark = pytest.mark.sklearn_compat

RNG = np.random.default_rng(0)
N = 60
NUMBERS = RNG.normal(size=(N, 3))
TOWNS = RNG.choice(["Łódź", "Oslo", "Paris", "Quito"], N)
GAP = np.arange(N) % 7 == 0


def with_gap(cells):
    return pd.Series(cells).mask(GAP)


def frame(**columns):
    return pd.DataFrame({"x": NUMBERS[:, 0], **columns})


DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(N), "D")
TABLES = {
    "array": NUMBERS,
    "list": NUMBERS.tolist(),
    "gaps": np.where(GAP[:, None], np.nan, NUMBERS),
    "sparse": sparse.csc_matrix(NUMBERS * (NUMBERS > 0)),
    "counts": sparse.csr_matrix((3 * NUMBERS * (NUMBERS > 0)).astype(int)),
    "objects": np.column_stack([NUMBERS.astype(object), TOWNS]),
    "nullable": frame(n=with_gap(np.arange(N)).astype("Int64"), b=GAP),
    "categories": frame(
        c=with_gap(RNG.choice(list("abc"), N)).astype("category"),
        k=pd.Categorical(RNG.choice([10, 20, 30], N), ordered=True),
    ),
    "texts": frame(town=with_gap(TOWNS), other=pd.Series(np.where(GAP, None, TOWNS), dtype=object)),
    "odd names": frame(**{"a[0]": NUMBERS[:, 1], "b, c": NUMBERS[:, 2]}),
    "everything": frame(
        town=with_gap(TOWNS).astype("string"),
        kind=with_gap(TOWNS).astype("category"),
        size=with_gap(RNG.choice([1, 2], N)).astype("category"),
        yes=with_gap(NUMBERS[:, 1] > 0).astype("boolean"),
        boxed=pd.Series(np.where(GAP, None, NUMBERS[:, 2]), dtype=object),
        mixed=pd.Series([1, "a", 2.5] * (N // 3)),
        band=pd.cut(NUMBERS[:, 1], 3),
        day=with_gap(DAYS),
        moment=with_gap(DAYS.tz_localize("Europe/Oslo")),
        wait=with_gap(DAYS - DAYS[0]),
        empty=np.full(N, np.nan),
    ),
}
CLASSES = [None, np.array(["no", "yes"]), np.array([0, 1, 2]), np.array([False, True])]


def stump(form, rows, column, output, rng):
    """A split that parts the rows of this column, with new values on its two sides."""
    cells = rows[:, column]
    known = np.unique(cells[~np.isnan(cells)])
    n_codes = form.n_categories.max()
    is_coded = form.n_categories[column] > 0
    threshold = np.nan if is_coded else known[(len(known) - 1) // 2] if len(known) else 0.0
    right = (np.arange(n_codes + 1) % 2 == 1) | (
        np.arange(n_codes + 1) >= form.n_categories[column]
    )
    if form.averaged and form.classes is not None:
        values = rng.dirichlet(np.ones(len(form.base)), 2)
    else:
        values = rng.normal(size=(2, 1))
    return Tree(
        np.array([column], dtype=np.uint32),
        np.array([threshold], dtype=float),
        np.array([True]),
        np.array([[-1, -2]], dtype=np.int32),
        values,
        np.array([N, 0]),
        output,
        right[None] if is_coded else np.zeros((0, 0), dtype=bool),
    )


def taught(blank, X):
    """A student with a stump on every column, and what its form says about `X`."""
    form = models.read_checked(blank, X)
    rows = models.rows_of(blank, X)
    assert rows.shape == np.shape(X)
    dense = rows.toarray() if sparse.issparse(rows) else rows
    rng = np.random.default_rng(0)
    outputs = range(1 if form.averaged else len(form.base))
    trees = [stump(form, dense, at, out, rng) for at in range(form.n_columns) for out in outputs]
    form = replace(form, trees=trees)
    return models.write(blank, form), form.answers(scores(form, rows))


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_a_student_takes_the_table_as_it_is(family, table):
    X = TABLES[table]
    turn = list(TABLES).index(table) + FAMILY_NAMES.index(family)
    classes = CLASSES[turn % len(CLASSES)]
    student, expected = taught(blank_model(family, X, classes), X)
    stored = pickle.dumps(student)
    assert b"workflow_lib" not in stored
    student = pickle.loads(stored)
    assert type(unwrapped(student)[0]) is FAMILIES[family].estimator_class(classes is not None)
    assert family_name(student) == family
    assert len(np.unique(expected, axis=0)) > 2
    if classes is None:
        assert student.predict(X) == pytest.approx(expected, abs=1e-5)
    else:
        assert student.predict_proba(X) == pytest.approx(expected, abs=1e-5)
        assert student.predict(X).tolist() == classes[expected.argmax(axis=1)].tolist()
        assert student.classes_.tolist() == models.classes_of(student).tolist() == classes.tolist()
    assert models.read_checked(student, X).n_rounds == models.count_rounds(student)


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_every_column_keeps_its_place(family):
    rows = models.rows_of(blank_model(family, TABLES["everything"], None), TABLES["everything"])
    assert rows[:, 0] == pytest.approx(NUMBERS[:, 0])
    assert rows[~GAP, 5] == pytest.approx(NUMBERS[~GAP, 2])
    assert rows[1, 8] == pytest.approx(DAYS[1].timestamp())


def test_the_steps_survive_skops_and_other_units_of_time():
    X = TABLES["everything"]
    student, expected = taught(blank_model("random_forest", X, None), X)
    stored = skops.io.dumps(student)
    student = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    other = X.assign(day=X["day"].dt.as_unit("ms"), moment=X["moment"].dt.tz_convert("Asia/Tokyo"))
    assert student.predict(other) == pytest.approx(expected)


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_unseen_texts_get_an_answer(family):
    X = TABLES["texts"]
    student, expected = taught(blank_model(family, X, None, answers=NUMBERS[:, 0]), X)
    given = student.predict(X.assign(town=X["town"].replace("Oslo", "Bergen")))
    others = X["town"] != "Oslo"
    assert np.isfinite(given).all()
    assert given[others] == pytest.approx(expected[others], abs=1e-5)


@pytest.mark.parametrize(
    ("table", "bare"),
    [
        ("array", FAMILY_NAMES),
        ("nullable", set(FAMILY_NAMES) - {"gradient_boosting"}),
        ("sparse", set(FAMILY_NAMES) - {"hist_gradient_boosting"}),
        ("categories", {"hist_gradient_boosting", "lightgbm", "xgboost"}),
        ("texts", {"hist_gradient_boosting"}),
    ],
)
def test_a_pipeline_stands_only_where_it_is_needed(table, bare):
    blanks = {name: blank_model(name, TABLES[table], np.arange(2)) for name in FAMILY_NAMES}
    assert {name for name, own in blanks.items() if not isinstance(own, Pipeline)} == set(bare)


def test_an_xgboost_student_of_sparse_rows_takes_them_dense_too():
    X = TABLES["sparse"]
    student, expected = taught(blank_model("xgboost", X, None), X)
    assert student.predict(X.toarray()) == pytest.approx(expected, abs=1e-5)


def test_texts_are_numbered_by_their_answers_and_names_are_not_stored():
    X = pd.DataFrame({"town": np.tile(TOWNS, 10), "name": [f"n{at}" for at in range(10 * N)]})
    answers = X["town"].map({"Paris": 0, "Łódź": 1, "Quito": 2, "Oslo": 3}).to_numpy(float)
    blank = blank_model("random_forest", X, None, answers=answers)
    assert models.rows_of(blank, X)[:, 0].tolist() == answers.tolist()
    assert b"n599" not in pickle.dumps(blank)


class Tuned(RandomForestRegressor):
    pass


class Doubled(RandomForestRegressor):
    def predict(self, X):
        return 2 * super().predict(X)


def test_a_student_is_like_its_teacher_where_it_can_be():
    y = np.exp(NUMBERS[:, 0])
    parameters = {"objective": "tweedie", "verbose": -1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(NUMBERS, y), 2)
    counter = xgboost.XGBRegressor(n_estimators=2, objective="count:poisson").fit(NUMBERS, y)
    for teacher, kind, link in [
        (booster, lightgbm.Booster, "exp"),
        (counter.get_booster(), xgboost.Booster, "exp"),
        (xgboost.XGBRFRegressor(n_estimators=2).fit(NUMBERS, y), xgboost.XGBRegressor, "identity"),
        (Tuned(2).fit(NUMBERS, y), Tuned, "identity"),
        (Doubled(2).fit(NUMBERS, y), RandomForestRegressor, "identity"),
    ]:
        student, _ = taught(blank_model(family_name(teacher), NUMBERS, None, teacher), NUMBERS)
        assert type(student) is kind
        assert models.read(student).link == link


def test_what_is_no_family_or_no_table_is_refused():
    with pytest.raises(UserError, match="Did you mean 'lightgbm'"):
        blank_model("lightgmb", NUMBERS, None)
    with pytest.raises(UserError, match="shrink its last step"):
        blank_model("lightgbm", ["a review", "another"], None)
