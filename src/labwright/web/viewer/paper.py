"""Sanitises the stored paper.html, so that it can stand in our own page."""

import re
from collections import Counter
from functools import lru_cache

import nh3
from django.utils.safestring import SafeString, mark_safe

from labwright.core.errors import BadInput
from labwright.web.viewer.file_urls import FileUrls
from labwright.web.viewer.files import find, read_whole
from labwright.web.viewer.formulas import MATH_ATTRIBUTES
from labwright.web.viewer.markdown import TEXT_TAGS, WEB_LINK, path_under_root, render_isolated, require_few_tags
from labwright.web.viewer.versions import VersionFolder

PAPER_MB = 20
_CLASSES = ("title", "abstract", "equation", "number", "references", "right", "scroll", "supplement")
_ANCHOR = re.compile(r"(?:fig|tbl|eq|ref)-S?[0-9]{1,6}")
_PANEL = re.compile(r"#from-((?:figure-|table-|note-)?S?[0-9]{1,6}(?:-r[0-9]{1,6}-c[0-9]{1,6})?)")


def stored_page(version: VersionFolder) -> tuple[str, str]:
    """Read paper.html, and return its text and the panels that follow it. Neither is safe HTML."""
    page = read_whole(find(version.root, version.path("paper.html")), PAPER_MB)
    body, ended, panels = page.partition("<main>")[2].partition("</main>")
    if not ended:
        raise BadInput("This run's paper.html is damaged, so it cannot be shown.", "Download the PDF instead.")
    return body, panels


def paper_html(version: VersionFolder, urls: FileUrls) -> SafeString:
    """Return the paper as safe HTML. Its numbers and citations link to from/ID/ and source/N/ below its page."""
    return _cached_html(version, urls, version.stamp("paper.html"))


@lru_cache(maxsize=32)
def _cached_html(version: VersionFolder, urls: FileUrls, stamp: object) -> SafeString:
    return mark_safe(render_isolated(_cleaned, stored_page(version)[0], version, urls))


def _cleaned(body: str, version: VersionFolder, urls: FileUrls) -> str:
    cited: Counter[str] = Counter()

    def link(address: str) -> str | None:
        if panel := _PANEL.fullmatch(address):
            return f"from/{panel[1]}/?version={version.number}"
        if not (address.startswith("#") and _ANCHOR.fullmatch(address[1:])):
            return address if WEB_LINK.fullmatch(address) else None
        if not address.startswith("#ref-"):
            return address
        cited[address] += 1
        return f"source/{address.removeprefix('#ref-')}/?version={version.number}&mention={cited[address]}"

    def vetted(tag: str, attribute: str, value: str) -> str | None:
        match attribute:
            case "href":
                return link(value)
            case "src":
                return urls.raw(path) if (path := path_under_root(version.folder, value)) else None
            case "id":
                return value if _ANCHOR.fullmatch(value) else None
            case "class":
                return value if value in _CLASSES else None
        return value if re.fullmatch(r"[\w .%-]{0,40}", value) else None

    # The page has its own h1, and allows no style attribute.
    body = body.replace("<h1>", '<h2 class="title">').replace("</h1>", "</h2>")
    body = re.sub(r'style="width: (\d{1,3}%)"', r'width="\1"', body)
    body = re.sub(r'<a class="number" href="#from-table-S?\d+"></a>', "", body)  # an empty cell's
    require_few_tags(body)
    cleaned = nh3.clean(
        body,
        tags=TEXT_TAGS | {"header", "section", "div", "span", *MATH_ATTRIBUTES},
        attributes={"*": {"id", "class"}, "a": {"href"}, "img": {"src", "alt", "width"}, "ol": {"start"}}
        | MATH_ATTRIBUTES,
        attribute_filter=vetted,
        set_tag_attribute_values={"div": {"tabindex": "0"}, "pre": {"tabindex": "0"}},
    )
    cleaned = cleaned.replace('<math display="block"', '<math tabindex="0" display="block"')  # It may scroll.
    # A screen reader takes a formula whole, and would miss a link within it.
    first, *rest = cleaned.split("<math")
    formulas = (f' role="group"{part}' if "<a " in part.partition("</math>")[0] else part for part in rest)
    return "<math".join([first, *formulas])
