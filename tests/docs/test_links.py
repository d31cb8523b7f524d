"""Every link and path that the manual, or the source, gives its reader leads somewhere."""

import re
from urllib.parse import unquote, urlsplit

from support.manual import ROOT, manual, read_page


def resolves(link, origin):
    address = urlsplit(link)
    target = (origin.parent / unquote(address.path)).resolve() if address.path else origin
    if not (target.exists() and target.is_relative_to(ROOT.resolve())):
        return False
    return not address.fragment or (target.suffix == ".md" and address.fragment in read_page(target).anchors)


def test_every_relative_link_and_anchor_resolves():
    pages = [*manual(), read_page(ROOT / "CONTRIBUTING.md"), read_page(ROOT / "CHANGELOG.md")]
    links = [(page.name, link) for page in pages for link in page.links if not urlsplit(link).scheme]
    assert ("README.md", "docs/first-page.png") in links
    assert [(name, link) for name, link in links if not resolves(link, ROOT / name)] == []


def test_every_page_that_the_source_names_exists():
    kinds = (".py", ".html", ".js", ".md", ".j2", ".toml", ".yaml")
    files = [path for folder in ("src", "benchmarks") for path in (ROOT / folder).rglob("*") if path.suffix in kinds]
    named = {
        (path.relative_to(ROOT).as_posix(), link)
        for path in [*files, ROOT / "dev.py", ROOT / "pyproject.toml"]
        for link in re.findall(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?", path.read_text(encoding="utf-8"))
    }
    assert named
    assert [(name, link) for name, link in named if not resolves(link, ROOT / "README.md")] == []


def test_every_test_and_benchmark_that_the_manual_names_exists():
    named = {
        (page.name, path)
        for page in manual()
        for code in page.code
        for path in re.findall(r"(?<![\w/])(?:tests|benchmarks|src/labwright)/[a-z0-9_/]+\.\w+", code)
    }
    assert named
    assert [(name, path) for name, path in named if not (ROOT / path).exists()] == []
