import pytest
import yaml

from tests.support.workflow import run_study
from workflow_lib.config.loading import workflow_folder
from workflow_lib.core.errors import UserError
from workflow_lib.studies.registry import load_config, plan_study
from workflow_lib.studies.vote_tests.published import Published

PROTOCOL = load_config({"preset": "tutorial"})


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stages(rule, **config):
    return plan_study({"datasets": {"wine": {}}, **config}).of_rule(rule)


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


def test_studies_share_their_pool_and_their_limit(tmp_path):
    studies = ["pruning", "independence", "difficult_instances", "early_stopping", "adequate_size"]
    output = run_study(tmp_path, {"datasets": ["wine"], "studies": studies}, "--dry-run").stdout
    assert output.count("rule train:") == output.count("rule limit:") == 1


def test_adaboost_is_refused():
    with pytest.raises(UserError, match="early_stopping assumes independent members"):
        stages("limit", studies=["early_stopping"], pool={"kind": "adaboost"})


def test_the_preset_takes_other_data_sets():
    (section,) = stages("early_stopping_section", preset="tutorial", datasets={"iris": {}})
    assert [case.dataset for case in section.settings.cases] == ["iris"]


def test_a_kind_and_a_data_set_can_be_scaled_down():
    parallel = {
        "other_kinds": {"bagging": {"splits": 2}},
        "datasets": {"wine": {"limit_size": 77}},
    }
    limits = stages("limit", studies=["adequate_size"], parallel=parallel)
    assert [(each.blocks, each.settings.pool.size) for each in limits] == [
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
