"""The reports that are kept in git."""

import re
import subprocess
from urllib.parse import unquote

import pytest

from tests.support.workflow import CHECKOUT


def committed_files():
    listing = subprocess.run(
        ["git", "ls-files", "-z", "reports"], cwd=CHECKOUT, capture_output=True
    )
    if listing.returncode:  # An archive of the sources holds just what was committed.
        return {path for path in CHECKOUT.glob("reports/**/*") if path.is_file()}
    return {CHECKOUT / name for name in listing.stdout.decode().split("\0") if name}


FILES = committed_files()
PAGES = sorted(path for path in FILES if path.name == "index.html")


def test_there_are_reports_to_check():
    assert {"dep-paper", "leaderboard", "tutorial"} <= {page.parent.name for page in PAGES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.parent.name)
def test_every_link_leads_to_a_committed_file_or_a_place_on_the_page(page):
    text = page.read_text(encoding="utf-8")
    links = set(re.findall(r'(?:href|src)="(?!data:)([^"]*)"', text))
    places = {f"#{name}" for name in re.findall(r' id="([^"]*)"', text)}
    assert "scores.csv" in links
    assert not {link for link in links - places if page.parent / unquote(link) not in FILES}
