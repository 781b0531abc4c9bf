import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each relative link or image."""
    addresses = map(urlsplit, re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))))
    return [
        ((page.parent / unquote(each.path)).resolve() if each.path else page, each.fragment)
        for each in addresses
        if not each.scheme
    ]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_images_resolve(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_every_image_is_shown():
    assert set(PAGES[1:]) <= {file for file, _ in links(ROOT / "README.md")}
    assert set((ROOT / "docs" / "images").iterdir()) <= {file for page in PAGES for file, _ in links(page)}
