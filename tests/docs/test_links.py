"""The manual points only at pages, headings and tests that exist."""

import re

import pytest

from tests.support.paths import ROOT

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for text, target in re.findall(r"\[([^\]]*)\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        test = re.fullmatch(r"`(test_\w+)`", text)
        if (
            not file.exists()
            or (anchor and anchor not in anchors(file))
            or (test and f"def {test[1]}(" not in file.read_text(encoding="utf-8"))
        ):
            yield f"[{text}]({target})"


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    assert list(broken_links(page)) == []


def test_missing_file_heading_and_test_are_each_noticed(tmp_path):
    (tmp_path / "test_one.py").write_text("def test_there(): ...")
    page = tmp_path / "page.md"
    page.write_text("# A b\n[x](#a-b) [`test_there`](test_one.py) [y](gone.md) [z](#c) [`test_gone`](test_one.py)")

    assert list(broken_links(page)) == ["[y](gone.md)", "[z](#c)", "[`test_gone`](test_one.py)"]


def test_readme_lists_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in prose(README)] == []
