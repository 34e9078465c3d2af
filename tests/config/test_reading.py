import json

import pytest

from workflow_lib.config.reading import read_assignments, read_config
from workflow_lib.core.errors import UserError

TEXT = "# Étude\nname: café\nsplits: 3\ndatasets:\n  iris: {}\n"
CONFIG = {"name": "café", "splits": 3, "datasets": {"iris": {}}}


@pytest.fixture
def read(tmp_path):
    def written_and_read(content):
        path = tmp_path / "my.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_config(path)

    return written_and_read


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", " \t\n", "\t\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_ends(read, encoding, newline):
    assert read(TEXT.replace("\n", newline).encode(encoding)) == CONFIG


def test_no_break_spaces_separate_like_spaces(read):
    assert read(TEXT.replace(" ", "\xa0")) == CONFIG


def test_json_may_be_indented_with_tabs(read):
    assert read(json.dumps(CONFIG, indent="\t")) == CONFIG
    values = {"a": [True, None, 1e-07, "1.10", "no", "\U0001f332"]}
    assert repr(read(json.dumps(values, separators=",:"))) == repr(values)


def test_names_stay_as_written(read):
    text = "classes: {yes: [no, true, 1.10, 007, 1e3, 12:30, 2024-01-02, 4, 0.5], 1: [~], null: []}"
    written = ["no", "true", "1.10", "007", "1e3", "12:30", "2024-01-02", 4, 0.5]
    assert read(text) == {"classes": {"yes": written, "1": [None], "null": []}}


def test_params_are_numbers_and_truth_values(read):
    text = "params: {a: 1e-3, b: 0.10, c: 010, d: no, e: True, f: 'no', g: [5_000, .inf], h: sqrt}"
    expected = [0.001, 0.1, 10, False, True, "no", [5000, float("inf")], "sqrt"]
    assert repr(list(read(text)["params"].values())) == repr(expected)


def test_a_sweep_is_typed_like_params(read):
    swept = read("sweep: {a: [1e-3, 0.10], b: [no, sqrt]}")["sweep"]
    assert repr(swept) == repr({"a": [0.001, 0.1], "b": [False, "sqrt"]})


def aliases(entry):
    """Nine levels, each nine wide."""
    levels = (f"l{n + 1}: &l{n + 1} {entry(', '.join([f'*l{n}'] * 9))}\n" for n in range(9))
    return "l0: &l0 {a: 1}\n" + "".join(levels)


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (aliases("[{}]".format), "100,000 values"),
        (aliases("{{<<: [{}]}}".format), "100,000 values"),
        ('{"a": ' * 51 + "1" + "}" * 51, "50 levels"),
        ('{"a":\n' * 20_000 + "1" + "}" * 20_000, "50 levels"),
        ("#" * 250_001, "250,000 bytes"),
    ],
    ids=["aliases", "merges", "JSON", "deep JSON", "size"],
)
def test_limits(read, content, limit):
    with pytest.raises(UserError, match=f"the limit of {limit}"):
        read(content)


def test_nesting_up_to_the_limit_is_read(read):
    assert str(read("{a: " * 50 + "1" + "}" * 50)).count("a") == 50


def test_anchors_and_merges(read):
    text = "a: &base {use: dep, size: 1}\nb: {size: 2, <<: *base}"
    assert read(text)["b"] == {"use": "dep", "size": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("# only a comment\n", "is empty"),
        ("- iris\n", "key: value"),
        ("splits=3\n", "key: value"),
        ("datasets:\n\tiris: {}\n", "line 2 holds a tab"),
        ("methods:\n  dep: {}\n  dep: {}\n", "line 3 repeats the key 'dep' of line 2"),
        ("datasets: {1: {}, '1': {}}", "repeats the key '1'"),
        ('{"seed": 1, "seed": 2}', "repeats the key 'seed'"),
        ("seed: 1\ndatasets: {iris: {}\n", "from line 2"),
        ('data_dir: "C:\\Users\\me"\n', "line 1: a backslash"),
        ("seed: 1\n---\nseed: 2\n", "line 2 is not valid YAML"),
        ("seed: 1\nname: \x07\n", "holds control characters"),
        ("seed: !!python/name:os.getpid ''\n", "line 1: the tag"),
        ("pool: &pool {members: [*pool]}\n", "an alias refers"),
        ("? [a]\n: 1\n", "a key must be a name"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(UserError, match=rf"my\.yaml.*{message}"):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.yaml: No such file"):
        read_config(tmp_path / "absent.yaml")


def test_assignments_are_read_like_files():
    given = ["name=007", "splits=3", "data_dir=", "methods={m: {params: {size: 5}}}"]
    expected = {"name": "007", "splits": 3, "data_dir": None}
    assert read_assignments(given) == {**expected, "methods": {"m": {"params": {"size": 5}}}}
    with pytest.raises(UserError, match="--config splits: write key=value"):
        read_assignments(["splits"])
