"""Renders anyone's Markdown as HTML that runs nothing, loads nothing from elsewhere, and cannot pass for ours."""

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import nh3
from django.utils.safestring import SafeString, mark_safe

from labwright.core.errors import BadInput
from labwright.core.isolation import Unreadable, isolated
from labwright.web.viewer import formulas
from labwright.web.viewer.formulas import MATH_ATTRIBUTES, Formula

TEXT_TAGS = {"p", "br", "hr", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "code", "ul", "ol", "li", "a", "img"}
TEXT_TAGS |= {"em", "strong", "b", "i", "s", "del", "sub", "sup", "figure", "figcaption"}
TEXT_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
MOST_TAGS = 30_000
WEB_LINK = re.compile(r"https?://[^<>\s]+", re.IGNORECASE)

T = TypeVar("T")
UrlFor = Callable[[str], str | None]
"""From a path under the root to its address, or to None if it has none."""


def render_markdown(
    text: str,
    image: UrlFor,
    link: UrlFor | None = None,
    folder: str = "",
    locate: Callable[[str, str], str | None] | None = None,
) -> SafeString:
    """Render Markdown, with its mathematics, as safe HTML.

    Relative addresses start from `folder`, unless `locate` stands in for `path_under_root`.
    The text's highest heading becomes an h2, under the page's own.
    """

    def vetted(tag: str, attribute: str, value: str) -> str | None:
        if attribute not in ("src", "href") or (tag == "a" and WEB_LINK.fullmatch(value)):
            return value
        path, address = (locate or path_under_root)(folder, value), image if tag == "img" else link
        return (address(path) or None) if path and address else None

    return mark_safe(_cleaned(_rendered(text), vetted))


@lru_cache(maxsize=32)
def _rendered(text: str) -> str:
    """Convert Markdown to sanitised HTML whose addresses are not yet checked. That is quick to sanitise again."""
    html, found = render_isolated(_as_html, text)
    return render_isolated(_with_math, html, found, formulas.convert(found)) if found else html


def render_isolated(function: Callable[..., T], *arguments: object, reads: Sequence[Path] = ()) -> T:
    """Call a function that renders a stranger's text, in a confined process.

    Its module must load without Django's settings. A crafted text can keep a parser busy for hours, or unfold into
    gigabytes.
    """
    try:
        return isolated(function, *arguments, seconds=5, result_mb=30, reads=reads)
    except Unreadable as error:
        raise BadInput("This document is too complex to show.", "Download it instead.") from error


def _as_html(text: str) -> tuple[str, list[Formula]]:
    """Convert all but the formulas. MathML that was typed as such is dropped."""
    parser = formulas.parser_with_math().enable(["table", "strikethrough"])
    tokens = parser.parse(text)
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    highest = min((int(token.tag[1]) for token in headings), default=2)
    for token in headings:
        token.tag = f"h{min(6, int(token.tag[1]) - highest + 2)}"
    found = formulas.lift_formulas(tokens)
    return _sanitised(parser.renderer.render(tokens, parser.options, {}), math=False), found


def _with_math(html: str, found: list[Formula], converted: list[str]) -> str:
    try:
        return _sanitised(formulas.with_formulas(html, found, converted))
    except BadInput:  # With too many elements, the formulas are shown as typed.
        return _sanitised(formulas.with_formulas(html, found, []))


def _sanitised(unsafe: str, math: bool = True) -> str:
    require_few_tags(unsafe)
    require_few_tags(cleaned := _cleaned(unsafe, math=math))
    return cleaned


def _cleaned(html: str, vetted: Callable[[str, str, str], str | None] | None = None, math: bool = True) -> str:
    return nh3.clean(
        html,
        tags=TEXT_TAGS | MATH_ATTRIBUTES.keys() if math else TEXT_TAGS,
        attributes={"*": set(), "a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}} | MATH_ATTRIBUTES,
        attribute_filter=vetted,
        set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
    )


def require_few_tags(html: str) -> None:
    """Refuse HTML with too many tags: the time to parse it can grow with the square of their number."""
    if len(re.findall("<[a-zA-Z]", html)) > MOST_TAGS:
        raise BadInput(f"This document is past the limit of {MOST_TAGS:,} elements for showing.", "Download it.")


def path_under_root(folder: str, address: str) -> str | None:
    """Resolve an address relative to `folder`. None if it is not relative, or leaves the root."""
    relative = unquote(re.split("[?#]", address)[0])
    if not relative or re.match(r"/|[a-zA-Z][\w+.-]*:", relative):
        return None
    path = posixpath.normpath(posixpath.join(folder, relative))
    return None if path.partition("/")[0] in (".", "..") else path
