import pytest
import yaml

from workflow_lib.config.loading import load_config, workflow_folder
from workflow_lib.core.errors import UserError
from workflow_lib.plan.study import Study
from workflow_lib.report.tutorial import Published

PROTOCOL = load_config({"preset": "tutorial"})


def stages(rule, **config):
    plan = Study(load_config({"datasets": {"wine": {}}, **config}))
    return [stage for stage in plan.stages.values() if stage.rule == rule]


def taking_part(config, study):
    listed = {name: own.studies for name, own in config.parallel.datasets.items() if own.studies}
    return {name for name in config.datasets if study in listed.get(name, [study])}


@pytest.mark.parametrize(
    ("study", "table", "problems"),
    [
        ("difficult_instances", "difficult", 4),
        ("early_stopping", "stopping", 15),
        ("adequate_size", "size", 21),
    ],
)
def test_the_preset_and_the_committed_run_hold_the_published_problems(study, table, problems):
    scaled = yaml.safe_load((workflow_folder() / "reports" / "tutorial-scaled.yaml").read_text())
    published = set(Published.table(table, wanted=True).cells["dataset"])
    assert len(published) == problems
    assert taking_part(PROTOCOL, study) == taking_part(load_config(scaled), study) == published


def test_studies_share_their_pool_and_their_limit():
    studies = ["pruning", "independence", "difficult_instances", "early_stopping", "adequate_size"]
    assert len(stages("train", studies=studies)) == len(stages("limit", studies=studies)) == 1


def test_the_preset_takes_other_data_sets():
    (section,) = stages("early_stopping_section", preset="tutorial", datasets={"iris": {}})
    assert [case["dataset"] for case in section.settings["cases"]] == ["iris"]


def test_a_kind_and_a_data_set_can_be_scaled_down():
    parallel = {
        "other_kinds": {"bagging": {"splits": 2}},
        "datasets": {"wine": {"limit_size": 77}},
    }
    limits = stages("limit", studies=["adequate_size"], parallel=parallel)
    assert [(each.blocks, each.settings["pool"]["size"]) for each in limits] == [
        (("splits-0-9",), 77),
        (("splits-0-1",), 77),
    ]


@pytest.mark.parametrize(
    ("parallel", "words"),
    [
        ({"datasets": {"wien": {}}}, "Did you mean 'wine'"),
        ({"datasets": {"wine": {"studies": ["early_stoping"]}}}, "Did you mean 'early_stopping'"),
        ({"datasets": {"wine": {"studies": []}}}, "leaves no data set"),
        ({"other_kinds": {"baging": {}}}, "Did you mean 'bagging'"),
        ({"confidence": 99}, "parallel.confidence"),
        ({"difficulty_size": 3}, "difficulty_size"),
    ],
)
def test_mistakes_are_refused_before_any_job(parallel, words):
    with pytest.raises(UserError, match=words):
        stages("report", studies=["independence"], parallel=parallel)
