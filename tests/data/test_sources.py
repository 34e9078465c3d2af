"""Where data sets come from. Every download is from a server on loopback."""

import gzip
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydantic import ValidationError

from tests.support.tables import CLEAN, write
from workflow_lib.core.errors import UserError
from workflow_lib.data import limits, sources
from workflow_lib.data.catalogue import catalogue
from workflow_lib.data.loading import load_dataset
from workflow_lib.data.sources import locate, locate_all
from workflow_lib.data.spec import DatasetSpec

CONTENT = CLEAN.replace("left", "class").encode()
SHA256 = hashlib.sha256(CONTENT).hexdigest()


def specs(**entries):
    return {name: DatasetSpec.model_validate(entry) for name, entry in entries.items()}


def load(name, data_dir=None, **entries):
    return load_dataset(locate_all(specs(**entries), data_dir and str(data_dir))[name])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.answers.get(self.path, (404, {}, b""))
        status, headers, body = answer.pop(0) if isinstance(answer, list) else answer
        self.send_response(status)
        for name, value in (headers or {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        own.url = f"http://127.0.0.1:{own.server_port}"
        own.answers, own.asked = {"/data.csv": (200, {}, CONTENT)}, []
        own.cached = lambda: [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
        monkeypatch.setenv("ENSPRUNE_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("ENSPRUNE_OPENML_URL", own.url)
        monkeypatch.setenv("ENSPRUNE_OFFLINE", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


def test_a_download_is_cached_and_checked_again(server, monkeypatch):
    server.answers["/moved%20here"] = (302, {"Location": "/data.csv"}, b"")
    entry = {"url": f"{server.url}/moved here", "sha256": SHA256.upper()}
    assert load("mine", mine=entry).classes == ["Yes", "no"]
    (cached,) = server.cached()
    cached.write_bytes(CONTENT[:100])
    assert len(load("mine", mine=entry).y) == 14 and len(server.asked) == 4
    monkeypatch.setenv("ENSPRUNE_OFFLINE", "1")
    assert len(load("mine", mine=entry).y) == 14 and len(server.asked) == 4


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, {}, CONTENT + b"1"), f"wrong checksum: its sha256 is .*, not {SHA256}"),
        ((200, {"Content-Length": len(CONTENT)}, CONTENT[:99]), "was cut"),
        ((200, {"Transfer-Encoding": "chunked"}, b"ff\r\n" + CONTENT[:99]), "was cut"),
        ((200, {"Connection": "close"}, CONTENT[:99]), "wrong checksum"),
        ((404, {}, b"gone"), "answered 404"),
        ((200, {"Content-Length": limits.MAX_BYTES + 1}, b""), "larger than the limit"),
    ],
)
def test_a_failed_download_leaves_no_file(server, answer, cause):
    server.answers["/data.csv"] = answer
    with pytest.raises(UserError, match=f"mine: .*{cause}.*data_dir as mine.csv.gz"):
        load("mine", mine={"url": f"{server.url}/data.csv", "sha256": SHA256})
    assert server.cached() == []


@pytest.mark.parametrize("packed", [False, True])
def test_the_limit_stops_a_download_that_announces_no_size(server, monkeypatch, packed):
    monkeypatch.setattr(limits, "MAX_BYTES", 50)
    headers = {"Content-Encoding": "gzip"} if packed else {"Connection": "close"}
    server.answers["/data.csv"] = (200, headers, gzip.compress(CONTENT) if packed else CONTENT)
    with pytest.raises(UserError, match="larger than the limit"):
        load("mine", mine={"url": f"{server.url}/data.csv", "sha256": SHA256})
    assert server.cached() == [] and len(server.asked) == 1


def test_a_packed_file_keeps_its_checksum_if_the_server_calls_it_encoded(server):
    packed = gzip.compress(CONTENT)
    server.answers["/t.gz"] = (200, {"Content-Encoding": "gzip"}, packed)
    entry = {"url": f"{server.url}/t.gz", "sha256": hashlib.sha256(packed).hexdigest()}
    assert len(load("mine", mine=entry).y) == 14


def test_offline_the_server_is_never_asked(server, monkeypatch):
    monkeypatch.setenv("ENSPRUNE_OFFLINE", "1")
    with pytest.raises(UserError, match=r"data\.csv was not tried, because ENSPRUNE_OFFLINE"):
        load("mine", mine={"url": f"{server.url}/data.csv", "sha256": SHA256})
    assert server.asked == []


def test_a_url_needs_its_checksum(server):
    with pytest.raises(UserError, match="add sha256"):
        load("mine", mine={"url": f"{server.url}/data.csv"})
    assert server.asked == []


def offer_openml(server, number, content, **facts):
    facts = {"url": f"{server.url}/file", "md5_checksum": hashlib.md5(content).hexdigest(), **facts}
    description = json.dumps({"data_set_description": facts}).encode()
    server.answers[f"/api/v1/json/data/{number}"] = (200, {}, description)
    server.answers["/file"] = (200, {}, content)


ARFF = b"@relation r\n@attribute y {a,b}\n@attribute mouse numeric\n@attribute leak numeric\n"
ARFF += b"@attribute x numeric\n@data\n" + b"a,1,0,0.5\nb,2,1,1.5\n" * 4


def test_openml_gives_the_label_and_the_columns_to_leave_out(server):
    facts = {"default_target_attribute": "y", "row_id_attribute": "mouse", "name": "Mice"}
    offer_openml(server, 7, ARFF, ignore_attribute=["leak"], **facts)
    dataset = load("mice", mice={"openml": 7})
    assert (dataset.classes, dataset.columns) == (["a", "b"], ["x"])
    assert dataset.credit == "OpenML data set 7 (Mice)"
    assert load("mice", mice={"openml": 7, "keep": "leak"}).columns == ["leak", "x"]
    assert len(server.asked) == 2


def openml_error(code):
    return 412, {}, json.dumps({"error": {"code": str(code), "message": "..."}}).encode()


def test_openml_leaves_the_other_targets_out(server):
    offer_openml(server, 7, ARFF, default_target_attribute="y,leak")
    assert load("mice", mice={"openml": 7, "label": "y"}).columns == ["mouse", "x"]
    with pytest.raises(UserError, match="several targets, 'y', 'leak'"):
        load("mice", mice={"openml": 7})


def test_a_busy_server_is_asked_again_and_a_deactivated_set_warns(server, capsys):
    offer_openml(server, 7, ARFF, default_target_attribute="y", status="deactivated")
    for path, busy in (("/api/v1/json/data/7", openml_error(107)), ("/file", (503, {}, b""))):
        server.answers[path] = [busy, busy, server.answers[path]]
    assert load("mice", mice={"openml": 7}).classes == ["a", "b"]
    assert "Warning: OpenML data set 7 (unnamed) is deactivated" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "cause", "tries"), [(107, "overloaded", 4), (112, "no access", 1)]
)
def test_openml_codes(server, code, cause, tries):
    server.answers["/api/v1/json/data/7"] = openml_error(code)
    with pytest.raises(UserError, match=cause):
        load("mice", mice={"openml": 7})
    assert len(server.asked) == tries


def test_openml_failures(server):
    offer_openml(server, 7, ARFF, md5_checksum="0" * 32)
    server.answers["/api/v1/json/data/8"] = openml_error(111)
    server.answers["/api/v1/json/data/9"] = (200, {}, b"<html>")
    with pytest.raises(UserError, match=r"a: .*checksum.*\n.*no such data set.*\n.*no description"):
        locate_all(specs(a={"openml": 7}, b={"openml": 8}, c={"openml": 9}), None)
    assert server.cached() == []


def test_the_catalogue_reads_a_download_as_its_entry_says(server, monkeypatch):
    lines = [f"{row}.5,{row % 2},71,0,0.26,9,?,14,1,1,name,1,0\n" for row in range(132)]
    lines[49] = ",?,?,77,?,?,?,?,?,2,?,name,2,?\n"
    server.answers["/echo"] = (200, {}, "".join(lines).encode())
    server.answers["/short"] = (200, {}, "".join(lines[:99]).encode())

    def echo_at(path):
        entry = catalogue()["echo"].model_copy(update={"url": server.url + path})
        monkeypatch.setattr(sources, "catalogue", lambda: {"echo": entry})
        return load("echo", echo={})

    dataset = echo_at("/echo")
    assert (dataset.X.shape, dataset.classes) == ((131, 8), ["0", "1"])
    with pytest.raises(UserError, match="98 rows, but `rows` expects 131"):
        echo_at("/short")


def test_a_server_that_is_down(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(UserError, match="cannot be reached"):
        load("mine", mine={"openml": 7})


def test_offline_one_error_covers_every_set_that_is_not_shipped(tmp_path, monkeypatch):
    monkeypatch.setenv("ENSPRUNE_OFFLINE", "1")
    monkeypatch.setenv("ENSPRUNE_CACHE_DIR", str(tmp_path))
    with pytest.raises(UserError) as caught:
        locate_all(specs(australian={}, sonar={}, phishing={}, wine={}), None)
    for name in ("australian", "phishing"):
        assert f"data_dir as {name}.csv.gz, or remove {name} from `datasets`" in str(caught.value)
    assert "datasets: [sonar, wine]" in str(caught.value)


def test_data_dir_comes_before_any_download(server, tmp_path):
    for name in ("musk", "credit", "unlisted"):
        write(tmp_path, gzip.compress(CONTENT), f"{name}.csv.gz")
    entries = {"musk": {}, "credit": {"openml": 31, "label": "city"}, "unlisted": {}}
    found = {name: load(name, tmp_path, **entries) for name in entries}
    assert [len(dataset.classes) for dataset in found.values()] == [2, 3, 2]
    assert "Arris" in found["musk"].credit and server.asked == []
    assert all(tmp_path.name not in str(dataset.summary()) for dataset in found.values())


def test_from_follows_the_config_and_then_the_catalogue(tmp_path):
    entries = {
        "base": {"path": str(write(tmp_path, CLEAN)), "label": "city", "drop": ["age"]},
        "two": {"from": "base", "classes": {"EU": ["Köln", "Zürich"], "US": "New York"}},
        "renamed": {"from": "two", "classes": {"old": ["EU"], "new": ["US"]}, "drop": "left"},
        "iris": {"from": "iris", "classes": ["Iris-setosa", "Iris-virginica"]},
    }
    assert load("two", **entries).classes == ["EU", "US"]
    renamed = load("renamed", **entries)
    assert (renamed.classes, renamed.columns, renamed.y.sum()) == (["new", "old"], ["income"], 10)
    assert len(load("iris", **entries).y) == 100


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"sonnar": {}}, "Did you mean 'sonar'"),
        ({"a": {"from": "b"}, "b": {"from": "a"}}, "circle: a -> b -> a"),
        ({"a": {"from": "letter-ah", "classes": ["A", "B"]}}, "a.classes: unknown class 'B'"),
        ({"a": {"path": "absent.csv"}}, "datasets.a: absent.csv: there is no such file"),
        ({"a": {"path": __file__, "sha256": SHA256}}, "datasets.a.sha256"),
    ],
)
def test_a_source_that_cannot_be_found(entries, cause):
    with pytest.raises(UserError, match=cause):
        locate_all(specs(**entries), None)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"path": "a", "openml": 1}, "path and openml each say where"),
        ({"url": "a.csv"}, "must start with https://"),
        ({"path": "a", "sha256": "abc"}, "64 hexadecimal"),
        ({"label": False}, "quote the name"),
        ({"classes": {"a": [True]}}, "quote the name"),
        ({"classes": {"a": [1], "b": [1]}}, "listed twice"),
        ({"separator": "::"}, "one character"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"votes": "a", "test_votes": "b", "splits": 5}, "fixes one split"),
    ],
)
def test_contradictory_keys(entry, cause):
    with pytest.raises(ValidationError, match=cause):
        DatasetSpec.model_validate(entry)


def test_the_recipe_follows_the_content_not_the_place(tmp_path):
    def recipe(content, name):
        return locate("a", specs(a={"path": str(write(tmp_path, content, name))}), None).recipe

    assert recipe(CLEAN, "a.csv") == recipe(CLEAN, "b.txt") != recipe(CLEAN + "\n", "a.csv")
