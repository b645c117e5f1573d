"""The files and sections that the docs refer to exist."""

import re

import pytest
from support.course import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def list_anchors(path):
    headings = re.findall(r"(?m)^#+ (.+)", path.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = []
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        if not path.exists() or (anchor and anchor not in list_anchors(path)):
            broken.append(target)
    assert broken == []


def test_architecture_names_existing_files():
    text = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    names = re.findall(r"`([\w/]+(?:\.py|/))`", text)
    assert len(names) > 30
    roots = (ROOT, ROOT / "src/augcourse")
    assert [name for name in names if not any((root / name).exists() for root in roots)] == []
