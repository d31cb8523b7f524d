"""Lays out the tables of a Word file: their type size, their columns' widths, and where a page may break."""

import re

from labwright.paper.render.tables import TEXT_WIDTH, Grid, share_width, widths_in_ems

_SIZES = (10, 9, 8, 7, 6)
_GAP = 11  # both in points
_WIDE_FONT = 1.3  # where Word's font is missing, one as wide as DejaVu Sans takes its place
_MOST_ROWS_TOGETHER = 16
_LONGEST_WHOLE_ROW = 1000  # characters: Word cuts off a row that may not break and is taller than a page
_EMPTY_CELL = '<w:p><w:pPr><w:pStyle w:val="Compact"/></w:pPr></w:p>'
_STYLE = (
    '<w:style w:type="paragraph" w:customStyle="1" w:styleId="TableText{0}"><w:name w:val="Table Text {0}"/>'
    '<w:basedOn w:val="Compact"/><w:rPr><w:sz w:val="{1}"/><w:szCs w:val="{1}"/></w:rPr></w:style>'
)
TEXT_STYLES = "".join(_STYLE.format(size, 2 * size) for size in _SIZES)


def fit_columns(grid: Grid) -> tuple[int, list[float]]:
    """Return the largest type size at which no word or number breaks, and each column's share of the page's width."""
    ems = widths_in_ems(grid)
    for size in _SIZES:
        least, full = ([width * size * _WIDE_FONT + _GAP for width in widths] for widths in ems)
        if sum(least) <= TEXT_WIDTH:
            break
    widths = share_width(least, full, TEXT_WIDTH)
    return size, [width / sum(widths) for width in widths]


def lay_out_tables(document: str) -> str:
    """Set the type size and the page breaks of each table in document.xml. Pandoc can do neither.

    A table comes with its size as its style's name, as in `Table9`.
    """
    return re.sub(r"(?s)(<w:p>(?:(?!<w:p>).)*?</w:p>\s*)?(<w:tbl>.*?</w:tbl>)", _lay_out, document)


def _lay_out(found: re.Match[str]) -> str:
    """Keep each row whole, and a short table on one page with its caption. A long one may break after a few rows."""
    caption, (opening, *rows) = found[1] or "", found[2].replace("<w:p />", _EMPTY_CELL).split("<w:tr>")
    size = re.findall(r'"Table(\d+)"', opening)[0]
    kept = len(rows) - 1 if len(rows) <= _MOST_ROWS_TOGETHER else 2
    rows = [_whole(row).replace('w:val="Compact"', f'w:val="TableText{size}"') for row in rows]
    start = caption + opening.replace(f'"Table{size}"', '"Table"')
    return "<w:tr>".join([*map(_with_next, [start, *rows[:kept]]), *rows[kept:]])


def _whole(row: str) -> str:
    if len(re.sub("<[^>]*>", "", row)) > _LONGEST_WHOLE_ROW:
        return row
    rest = row.removeprefix("<w:trPr>") if row.startswith("<w:trPr>") else f"</w:trPr>{row}"
    return f"<w:trPr><w:cantSplit/>{rest}"


def _with_next(paragraphs: str) -> str:
    return re.sub("<w:pStyle [^>]*>", r"\g<0><w:keepNext/>", paragraphs)
