"""The filters that every template has."""

from django.template import Library
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from labwright.bench import rounding
from labwright.web import words
from labwright.web.errors import LINKS
from labwright.web.models import Run
from labwright.web.viewer.versions import paper_title

register = Library()
register.filter(words.stage_title)
register.filter(words.setting_title)
register.filter(words.setting_value)
register.filter(rounding.rounded)
register.filter(rounding.signed)
register.filter(rounding.percent)


@register.filter
def heading(run: Run) -> str:
    """Name a run by its paper's title, or by its question until it has a paper."""
    title = paper_title(run.folder)
    return (words.COPY if run.title.startswith(words.COPY) else "") + title if title else run.title


@register.filter
def with_links(message: str) -> SafeString:
    """Escape a message, and link the pages that its remedy names."""
    html: str = escape(message)
    for name, address in LINKS.items():
        html = html.replace(name, format_html('<a href="{}">{}</a>', address, name))
    return mark_safe(html)
