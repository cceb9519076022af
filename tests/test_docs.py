"""The docs must lead somewhere, and name only what exists."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.portable

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}


@pytest.mark.parametrize("package", ["shared/gamehall", "arena", "poker"])
def test_the_architecture_page_names_every_module(package):
    table = prose(ROOT / "docs" / "architecture.md").split(f"| `src/{package}/` |")[1]
    first_column = "".join(re.findall(r"^\|([^|]*)", table.split("\n\n")[0], flags=re.MULTILINE))
    named = {name.split("/")[0] for name in re.findall(r"`(.*?)`", first_column)}
    entries = (ROOT / "src" / package).iterdir()
    assert named == {path.stem for path in entries if not path.name.startswith(("_", "py."))}
