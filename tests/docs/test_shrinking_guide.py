"""The examples of docs/shrinking.md and of the README."""

import re
import subprocess
import sys

import yaml
from sklearn.datasets import load_iris

from tests.support.guides import DOCS, follow
from workflow_lib.studies.registry import plan_study


def test_shrinking():
    names = follow("shrinking.md")
    full, small = (
        names[one].score(names["X_test"], names["y_test"]) for one in ("forest", "small")
    )
    assert small >= full - 0.03 and len(names["small"].estimators_) < 20


def test_the_readme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    readme = (DOCS.parent / "README.md").read_text(encoding="utf-8")
    for code in re.findall(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL):
        exec(code, names)
    assert names["small"].score(names["X_test"], names["y_test"]) > 0.9
    assert "model_predict(" in (tmp_path / "model.h").read_text(encoding="utf-8")
    assert 0 < len(names["mix"].weights) <= 3

    (config,) = re.findall(r"^```yaml\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)
    subprocess.run([sys.executable, "-m", "workflow_lib", "init"], check=True)
    (tmp_path / "data").mkdir()
    load_iris(as_frame=True).frame.to_csv("data/iris.csv", index=False)
    assert plan_study(yaml.safe_load(config)).of_rule("pruning_section")


def test_every_link_of_the_manual_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    dead = []
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", page.read_text(encoding="utf-8")):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (
                anchor and target.suffix == ".md" and anchor not in anchors(target)
            ):
                dead.append(f"{page.name}: {link}")
    assert not dead
