"""The manual's links lead somewhere, and so do the pages that messages name."""

import re

from tests.support.data import ROOT

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_has_a_target():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = ROOT / "README.md"
    assert {*PAGES} - {readme} <= {target for target, _ in links(readme)}


def test_the_pages_that_the_source_names_exist():
    source = "".join(it.read_text("utf-8") for it in ROOT.glob("compiler/**/*.py"))
    named = set(re.findall(r"(?<![\w/])docs/[\w/-]+\.md", source))
    assert named and [it for it in named if not (ROOT / it).exists()] == []
