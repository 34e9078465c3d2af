import pytest

from workflow_lib.config import loading
from workflow_lib.config.loading import PRESETS
from workflow_lib.config.reading import read_assignments
from workflow_lib.core.errors import UserError
from workflow_lib.studies.registry import load_config


def test_a_key_replaces_the_default_whole():
    config = load_config({"datasets": {"iris": None}, "methods": ["kappa"]})
    assert (list(config.datasets), list(config.methods)) == (["iris"], ["kappa"])
    assert config.splits == load_config({}).splits


def test_a_preset_lies_between_the_defaults_and_the_user():
    config = load_config({"preset": "dep-paper", "datasets": ["iris"]})
    assert (config.name, config.splits, list(config.datasets)) == ("dep-paper", 30, ["iris"])


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.yaml")))
def test_every_preset_is_valid(preset):
    assert load_config({"preset": preset}).name == preset


def test_a_rewritten_config_yaml_may_leave_keys_out(tmp_path, monkeypatch):
    shipped = load_config({"datasets": ["iris"], "methods": ["all"]})
    (tmp_path / "config.yaml").write_text("datasets: [iris]\nmethods: [all]\n")
    monkeypatch.setattr(loading, "workflow_folder", lambda: tmp_path)
    assert load_config({}) == shipped


def test_text_becomes_what_the_key_wants():
    given = ["name=1.10", "seed=007", "statistics={level: 0.050}"]
    given += ["datasets={1: {from: zoo, label: no, drop: [0], classes: {yes: [true, 2]}}}"]
    config = load_config(read_assignments(given))
    assert (config.name, config.seed, config.statistics.level) == ("1.10", 7, 0.05)
    spec = config.datasets["1"]
    assert (spec.label, spec.drop, spec.classes) == ("no", [0], {"yes": ["true", "2"]})


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("split=3", "unknown key 'split'. Did you mean 'splits'"),
        ("pool={sise: 3}", "pool: unknown key 'sise'. Did you mean 'size'"),
        ("datasets={a: {path: a.csv, lable: y}}", "datasets.a: .* Did you mean 'label'"),
        ("preset=dep_paper", "preset: .* Did you mean 'dep-paper'"),
        ("studies=[prune]", "studies: .* Did you mean 'pruning'"),
        ("splits=0", "splits: .* but got 0"),
        ("splits=2.5", "splits: .* but got 2.5"),
        ("splits=true", "splits: .* but got 'true'"),
        ("statistics={level: 5}", "statistics.level: "),
        ("methods={}", "methods: "),
        ("name=../other", "name: .* folder"),
    ],
)
def test_mistakes_name_the_key_and_the_fix(assignment, message):
    with pytest.raises(UserError, match=message):
        load_config(read_assignments([assignment]))
