"""The manual's pages, taken apart into blocks, inline code, links and anchors."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    section: str
    """The anchor of the heading above it."""
    is_run: bool
    """True for `sh` and `python`, unless the comment `<!-- not run: REASON -->` stands before it."""


@dataclass
class Page:
    name: str
    """Its path in the repository."""
    blocks: list[Block] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)


@cache
def read_page(path):
    page, headings = Page(path.relative_to(ROOT).as_posix()), Counter()
    tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
    for before, token in zip([tokens[-1], *tokens], tokens, strict=False):
        if token.type == "fence":
            is_run = token.info in ("sh", "python") and not re.match(r"<!-- not run: \S", before.content)
            page.blocks.append(Block(token.info, token.content, "".join(page.anchors[-1:]), is_run))
        if before.type == "heading_open":  # anchors are made as GitHub makes them
            anchor = re.sub(r"[^\w -]", "", "".join(part.content for part in token.children).lower()).replace(" ", "-")
            page.anchors.append(f"{anchor}-{headings[anchor]}" if headings[anchor] else anchor)
            headings[anchor] += 1
        for part in token.children or [token]:
            page.links += [part.attrs[name] for name in ("href", "src") if name in part.attrs]
            if part.type.startswith("html_"):
                page.links += re.findall(r'(?:href|src)="(.*?)"', part.content)
            elif part.type == "code_inline":
                page.code.append(part.content)
            elif part.type == "text":
                page.prose.append(part.content)
    return page


def manual():
    """Every page that tells a user how Labwright works today."""
    return [
        read_page(path) for path in (ROOT / "README.md", *sorted([*DOCS.rglob("*.md"), *ROOT.glob("skills/**/*.md")]))
    ]
