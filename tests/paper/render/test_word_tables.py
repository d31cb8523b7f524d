"""The tables of a Word file."""

import io
import zipfile
from datetime import date
from xml.etree import ElementTree

import pytest
from matplotlib.font_manager import findfont
from PIL import ImageFont

from labwright.evidence.facts import Table
from labwright.paper.publish import assemble
from labwright.paper.render.word import WordWriter
from labwright.paper.venues import VenueRules

HEADER = ["Day", "Standard, n", "Standard (g)", "High protein, n", "High protein (g)", "Difference, g (95% CI)"]
ROW = ["Day 21", "16", "177.8 ± 58.7", "10", "270.3 ± 71.6", "92.6 (35.5 to 149.6)"]
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


@pytest.fixture
def written(draft, materials):
    def write(header, rows):
        materials.evidence.tables["main"] = Table(name="main", caption="Weights.", header=header, rows=rows)
        paper = assemble(draft("![](tbl:main)"), materials, [], date(2026, 3, 4))
        with zipfile.ZipFile(io.BytesIO(WordWriter(paper, VenueRules(name="Any")).document())) as archive:
            return [ElementTree.fromstring(archive.read(f"word/{name}.xml")) for name in ("document", "styles")]

    return write


@pytest.mark.parametrize("more", [0, 2])
def test_no_heading_or_number_breaks_even_in_a_wide_font(written, more):
    header, row = HEADER + HEADER[1 : 1 + more], ROW + ROW[1 : 1 + more]
    document, styles = written(header, [row])

    [style] = {item.get(f"{W}val") for item in document.findall(".//{*}tc//{*}pStyle")}
    size = int(styles.find(f"*[@{W}styleId='{style}']//{W}sz").get(f"{W}val")) / 2
    font = ImageFont.truetype(findfont("DejaVu Sans"), 100)
    widths = [int(column.get(f"{W}w")) for column in document.findall(".//{*}gridCol")]
    for heading, cell, width in zip(header, row, widths, strict=True):
        pieces = [*heading.split(), *([cell] if "±" in cell else cell.split())]
        assert max(map(font.getlength, pieces)) * size / 100 <= 451 * width / sum(widths) - 10.8  # A4, less margins


@pytest.mark.parametrize(("count", "kept"), [(3, 3), (40, 2)])
def test_a_page_breaks_only_between_the_rows_of_a_long_table(written, count, kept):
    document, _ = written(HEADER, [ROW] * count)

    rows = document.findall(".//{*}tr")
    assert all(row.find("{*}trPr/{*}cantSplit") is not None for row in rows)
    assert [index for index, row in enumerate(rows) if row.findall(".//{*}keepNext")] == list(range(kept))
    [caption] = document.findall("{*}body/{*}p/{*}pPr/{*}keepNext/../..")
    assert "".join(caption.itertext()) == "Table 1. Weights."


def test_an_empty_cell_is_set_like_the_others(written):
    document, _ = written(["Day", "Note"], [["0", ""]])

    assert [item.get(f"{W}val") for item in document.findall(".//{*}tc//{*}pStyle")] == ["TableText10"] * 4
