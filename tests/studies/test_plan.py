from types import SimpleNamespace

import pytest

from workflow_lib.core.errors import UserError
from workflow_lib.studies.plan import Plan, slug
from workflow_lib.studies.registry import load_config


def test_names_become_distinct_safe_folders():
    names = ["a b", "a_b", "a/b", "../a", "..", "", "_summary", "é", "è", "{x}", "x" * 300]
    slugs = [slug(name) for name in names]
    assert len(set(slugs)) == len(names) and "_summary" not in slugs
    assert all(one[0].isalnum() and "/" not in one and len(one) < 70 for one in slugs)
    assert slug("letter-ah") == "letter-ah"


TRAIN, VOTES = (
    f"results/x/{{dataset}}/{rule}/{{label}}/{{block}}.npz" for rule in ("train", "votes")
)


def linked(splits_by_pool):
    plan = Plan(load_config({}))
    for pool, splits in splits_by_pool.items():
        for rule in ("train", "votes"):
            plan.add(rule, "p", blocks=plan.blocks(splits), dataset="d", pool=pool)
        plan.add("scores", "p", pool=pool)
    inputs = {"train": {}, "votes": {"pool": TRAIN}, "scores": {"votes": VOTES}}
    rules = {
        rule: SimpleNamespace(input={name: plan.upstream(path) for name, path in own.items()})
        for rule, own in inputs.items()
    }
    plan.link(SimpleNamespace(**rules))
    return plan


def test_only_a_stage_that_gathers_depends_on_the_blocks():
    (_, votes, scores), (_, more_votes, more_scores) = (linked({"a": n}).stages for n in (10, 25))
    assert votes.folder == more_votes.folder and scores.folder != more_scores.folder


def test_two_studies_may_cut_one_stage_into_different_blocks():
    plan = linked({"a": 10, "b": 3})
    train, votes = plan.stages[:2]
    for block in ("splits-0-9", "splits-0-2"):
        job = SimpleNamespace(fingerprint=votes.fingerprint, block=block)
        assert plan.upstream(TRAIN)(job) == [f"{train.folder}/{block}.npz"]
    with pytest.raises(UserError, match="changed while it ran"):
        plan.stage_of(SimpleNamespace(fingerprint="0123456789ab", block="splits-0-9"))
