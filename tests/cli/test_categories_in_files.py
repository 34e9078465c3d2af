"""A file's categories reach the model as in Python, or a message says why they cannot."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from workflow_lib.cli.data_files import DataFiles
from workflow_lib.core.errors import UserError
from workflow_lib.data.spec import Reading

ROWS = 200
CITIES = ["Łódź", "Kraków", "Gdańsk", "Paris"]


def saved(folder, X, y, name="rows.csv", **options):
    X.assign(y=y).to_csv(folder / name, index=False, **options)
    return folder / name


def read(model, path, **keys):
    return DataFiles(model, Reading(**keys)).read(path)


def booster_of(X, y, declared="auto", **settings):
    rows = lightgbm.Dataset(X, y, categorical_feature=declared)
    settings |= {"verbose": -1, "min_data_in_leaf": 2, "min_data_per_group": 2, "num_threads": 1}
    text = lightgbm.train(settings, rows, 8).model_to_string()
    return lightgbm.Booster(model_str=text)


@pytest.mark.parametrize("seed", range(40))
def test_lightgbm_with_declared_ordered_and_plain_columns(tmp_path, seed):
    rng = np.random.default_rng(seed)
    pools = [[0, 1, 2], [1, 2, 3, 4, 5], [1, 2, 3], [10, 20, 30], [2, 0, 1], ["b", "a"], ["2", "1"]]
    X = pd.DataFrame({"x": rng.random(ROWS)})
    y = X["x"].to_numpy().copy()
    declared = []
    for name in "abcd":
        pool = pools[rng.integers(len(pools))]
        codes = rng.integers(len(pool), size=ROWS)
        y += rng.normal(size=len(pool))[codes]
        cells = pd.Series(pd.Categorical.from_codes(codes, pool, ordered=rng.random() < 0.5))
        is_category = isinstance(pool[0], str) or rng.random() < 0.5
        X[name] = cells.where(rng.random(ROWS) > 0.05) if is_category else cells.astype(int)
        declared += [name] * (rng.random() < 0.5)
    model = booster_of(X, y, declared or "auto")
    path = saved(tmp_path, X, y)
    try:
        rows = read(model, path).X
    except UserError as error:
        # Only a list of 0, 1 and 2 in another order can pass for plain numbers.
        assert "--categorical" in str(error) and [2, 0, 1] in model.pandas_categorical
        rows = read(model, path, categorical=list(X.select_dtypes("category"))).X
    np.testing.assert_allclose(model.predict(rows), model.predict(X))


@pytest.mark.parametrize("settings", [{}, {"linear_tree": True}])
def test_one_declared_integer_column_and_one_ordered_category(tmp_path, settings):
    rng = np.random.default_rng(0)
    grades = pd.Categorical(rng.integers(1, 6, ROWS), ordered=True)
    X = pd.DataFrame({"shop": rng.integers(1, 5, ROWS), "grade": grades})
    y = X["shop"] % 2 + grades.codes
    model = booster_of(X, y, ["shop"], **settings)
    files = DataFiles(model, Reading())
    np.testing.assert_allclose(model.predict(files.read(saved(tmp_path, X, y)).X), model.predict(X))
    # So few rows could not place the list themselves.
    few = files.read(saved(tmp_path, X[:2], y[:2])).X
    np.testing.assert_allclose(model.predict(few), model.predict(X[:2]))


def without_stored_categories(X, y):
    """As XGBoost saved a model before version 3.1."""
    model = xgboost.XGBRegressor(n_estimators=5, enable_categorical=True, n_jobs=1).fit(X, y)
    document = json.loads(model.get_booster().save_raw("json"))
    del document["learner"]["gradient_booster"]["model"]["cats"]
    return model, xgboost.Booster(model_file=bytearray(json.dumps(document).encode()))


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 5], [0, 2, 4], ["a", "b", "c"]])
def test_xgboost_without_stored_categories_takes_only_codes(tmp_path, values):
    codes = np.arange(ROWS) % len(values)
    X = pd.DataFrame({"grade": pd.Categorical.from_codes(codes, values)})
    y = codes**2 % 5
    model, old = without_stored_categories(X, y)
    with pytest.raises(UserError, match=r"'grade' as categories.*before 3\.1.*\.cat\.codes"):
        read(old, saved(tmp_path, X, y))
    files = DataFiles(old, Reading())
    rows = files.read(saved(tmp_path, X.assign(grade=codes), y)).X
    np.testing.assert_allclose(files.predictor.answers(rows), model.predict(X), rtol=1e-6)


@pytest.fixture(scope="module", params=["encoder", "lightgbm"])
def cities(request):
    codes = np.repeat(np.arange(4), [3, 97, 3, 97])
    X = pd.DataFrame({"city": pd.Categorical.from_codes(codes, CITIES), "x": np.arange(ROWS) % 7})
    y = 10.0 * codes
    if request.param == "lightgbm":
        return booster_of(X, y), X, y
    steps = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["city"]))
    return make_pipeline(steps, RandomForestRegressor(2)).fit(X, y), X, y


def test_another_code_page_is_refused_however_few_cells_it_spoils(tmp_path, cities):
    model, X, y = cities
    path = saved(tmp_path, X, y, encoding="cp1250")
    with pytest.raises(UserError, match=r"6 of the 200 cells of 'city'.*'£ódŸ'.*--encoding"):
        read(model, path)
    assert read(model, path, encoding="cp1250").X["city"].tolist() == X["city"].tolist()
    files = DataFiles(model, Reading())
    files.read(saved(tmp_path, X, y, "train.csv"))
    with pytest.raises(UserError, match="--encoding"):
        files.read(path)


def test_some_padded_cells_among_plain_ones(tmp_path, cities):
    model, X, y = cities
    padded = [f" {city} " if at % 3 else city for at, city in enumerate(X["city"])]
    rows = read(model, saved(tmp_path, X.assign(city=padded), y)).X
    assert rows["city"].tolist() == X["city"].tolist()


def test_many_unseen_cells_are_refused_unless_they_are_meant(tmp_path, cities):
    model, X, y = cities
    moved = X.assign(city=["Lyon" if at % 4 == 0 else city for at, city in enumerate(X["city"])])
    path = saved(tmp_path, moved, y)
    with pytest.raises(UserError, match=r"50 of the 200 cells.*'Lyon'.*--keep 'city'"):
        read(model, path)
    note = "The model never saw 'Lyon' in 'city'."
    assert note in read(model, path, keep=["city"]).notes
    files = DataFiles(model, Reading())
    files.read(saved(tmp_path, X, y, "train.csv"))
    assert note in files.read(path).notes
    shouted = X.assign(city=X["city"].cat.rename_categories({"Gdańsk": "GDAŃSK"}))
    with pytest.raises(UserError, match="'GDAŃSK'"):
        files.read(saved(tmp_path, shouted, y))


def test_a_column_of_rare_categories_that_a_spreadsheet_has_respelled(tmp_path):
    days = pd.date_range("2024-01-13", periods=20)
    X = pd.DataFrame({"day": days.strftime("%Y-%m-%d"), "city": ["New York", "Bonn"] * 10})
    y = np.arange(20.0)
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), RandomForestRegressor(2))
    model.fit(X, y)
    with pytest.raises(UserError, match="20 of the 20 cells of 'day'"):
        read(model, saved(tmp_path, X.assign(day=days.strftime("%d.%m.%Y")), y))
    rows = read(model, saved(tmp_path, X.replace({"New York": "New\xa0York"}), y)).X
    assert rows["city"].tolist() == X["city"].tolist()


def test_catboost_is_asked_which_texts_it_knows(tmp_path):
    catboost = pytest.importorskip("catboost")
    codes = np.arange(ROWS) % 5
    X = pd.DataFrame({"city": np.array([*CITIES, "none"])[codes], "x": np.arange(ROWS) % 7})
    y = codes * 10.0 + X["x"]
    settings = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = catboost.CatBoostRegressor(50, cat_features=["city"], **settings).fit(X, y)
    padded = X.replace({"Paris": " Paris "})
    assert read(model, saved(tmp_path, padded, y)).X["city"].tolist() == X["city"].tolist()
    with pytest.raises(UserError, match="--encoding"):
        read(model, saved(tmp_path, X.replace({"Kraków": "Paris"}), y, encoding="cp1250"))
    gaps = X.replace({"none": ""})
    with pytest.raises(UserError, match=r"40 cells of 'city'.*fill them"):
        read(model, saved(tmp_path, gaps, y))
    model = catboost.CatBoostRegressor(50, cat_features=["city"], **settings).fit(gaps, y)
    rows = read(model, saved(tmp_path, gaps, y)).X
    assert rows["city"].tolist() == gaps["city"].tolist()
