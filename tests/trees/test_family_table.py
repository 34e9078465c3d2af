"""The one table of families, and all that must agree with it."""

import re
import subprocess
import sys

import pytest
from sklearn.ensemble import AdaBoostClassifier, RandomTreesEmbedding

from tests.support.guides import DOCS
from workflow_lib.trees import models
from workflow_lib.trees.libraries.table import FAMILIES, family_of
from workflow_lib.trees.library import Unreadable

MANUAL = (DOCS / "models.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("classifies", [True, False])
@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_a_family_knows_its_own_models_and_their_parameters(family, classifies):
    model = family.unfitted(classifies, 3, 0)
    assert family_of(model) is family
    assert family.is_boosted == family.library().boosted
    names = {family.count, family.leaves, family.tuned, *family.fixed}
    assert {name.partition("__")[0] for name in names} <= set(model.get_params())


def test_the_manual_lists_the_families_of_the_table():
    rows = re.findall(r"^\| `(\w+)` \| `(\w+)…`", MANUAL, re.MULTILINE)
    assert rows == [(family.name, family.stem) for family in FAMILIES.values()]


def test_the_manual_says_what_each_bare_model_takes():
    section = MANUAL.partition("## What a new model")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`.*`) \| (.*) \|$", section, re.MULTILINE)
    said = {name: takes.lower() for names, takes in rows for name in re.findall(r"\w+", names)}
    assert list(said) == list(FAMILIES)
    for name, family in FAMILIES.items():
        assert ("gaps" in said[name]) == family.library().takes_gaps
        assert ("sparse" in said[name]) == family.library().takes_sparse


@pytest.mark.parametrize("model", [AdaBoostClassifier(), RandomTreesEmbedding()])
def test_a_refusal_lists_the_families_of_the_table(model):
    with pytest.raises(Unreadable, match=".*".join([type(model).__name__, *FAMILIES])):
        models.read(model)


def test_the_table_imports_no_library():
    code = (
        "import sys, workflow_lib.trees.libraries.table;"
        "print(*{'sklearn', 'lightgbm', 'xgboost', 'numba', 'pandas'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == []
