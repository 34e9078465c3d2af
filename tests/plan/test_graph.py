from types import SimpleNamespace

import pytest

from workflow_lib.config.loading import load_config
from workflow_lib.core.errors import UserError
from workflow_lib.plan.graph import Plan, slug


@pytest.fixture
def plan():
    return Plan(load_config({"splits_per_job": 10}))


def test_names_become_distinct_safe_folders():
    names = ["a b", "a_b", "a/b", "../a", "..", "", "_summary", "é", "è", "{x}", "x" * 300]
    slugs = [slug(name) for name in names]
    assert len(set(slugs)) == len(names) and "_summary" not in slugs
    assert all(one[0].isalnum() and "/" not in one and len(one) < 70 for one in slugs)
    assert slug("letter-ah") == "letter-ah"


def test_only_a_stage_that_gathers_depends_on_the_blocks(plan):
    def keys(splits):
        blocks = plan.blocks(splits)
        pools = plan.add("train", "p", {}, dataset="d", blocks=blocks)
        beside = plan.add("votes", "p", {}, {"pool": pools}, dataset="d", blocks=blocks)
        return beside.key, plan.add("scores", "p", {}, {"scores": beside}).key

    (beside, gathering), (later_beside, later_gathering) = keys(10), keys(25)
    assert beside == later_beside and gathering != later_gathering


def test_two_studies_may_cut_one_stage_into_different_blocks(plan):
    for splits in (10, 3):
        pools = plan.add("train", "p", {}, dataset="d", blocks=plan.blocks(splits))
        votes = plan.add("votes", "p", {}, {"pool": pools}, dataset="d", blocks=pools.blocks)
    for block in ("splits-0-9", "splits-0-2"):
        inputs = plan.inputs("votes")(SimpleNamespace(key=votes.key, block=block))
        assert inputs == {"pool": [f"{pools.folder}/{block}.npz"]}
    with pytest.raises(UserError, match="changed while it ran"):
        plan.job("votes")(SimpleNamespace(key="p-0123456789ab", block="splits-0-9"))
