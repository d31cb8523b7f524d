"""Writes paper.docx, with Word's own equations and tables."""

import base64
import io
import mimetypes
import re
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from labwright.paper.marks import Cite, Formula
from labwright.paper.math.formulas import as_node, filled
from labwright.paper.math.tex import for_word
from labwright.paper.pandoc_tree import NO_ATTRIBUTES, Node, node, write
from labwright.paper.render.bibliography import author_years
from labwright.paper.render.latex import byline
from labwright.paper.render.markdown import MarkdownWriter
from labwright.paper.render.tables import Grid
from labwright.paper.render.word_tables import TEXT_STYLES, fit_columns, lay_out_tables
from labwright.paper.render.writer import AssembledPaper, Writer
from labwright.paper.venues import VenueRules

_NEW_PAGE = '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'
_IMAGE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/image"
_SVG = (
    '<a:extLst><a:ext uri="{{96DAC541-7B7A-43D3-8B79-37D633B846F1}}"><asvg:svgBlip '
    'xmlns:asvg="http://schemas.microsoft.com/office/drawing/2016/SVG/main" r:embed="{}"/></a:ext></a:extLst>'
)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Return a zip archive of these files, in the order of their names."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in sorted(files):
            archive.writestr(name, files[name])
    return content.getvalue()


class WordWriter(MarkdownWriter):
    """Writes a Word document. Its parts are laid out as in Markdown, but pandoc escapes the text."""

    text, code, superscript = Writer.text, Writer.code, Writer.superscript

    def __init__(self, paper: AssembledPaper, rules: VenueRules) -> None:
        super().__init__(paper)
        self._rules = rules
        self._labels = author_years(paper.cited) if rules.citations == "author-year" else {}

    def document(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            write(self.blocks(), "docx", "--shift-heading-level-by=-1", "--output", f"{folder}/paper.docx")
            return self._finish(Path(folder, "paper.docx"))

    def _finish(self, file: Path) -> bytes:
        """Add what pandoc cannot: each vector figure's SVG beside its PNG, the tables' layout, and line numbers."""
        with zipfile.ZipFile(file) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        charts = enumerate(self.paper.charts.values())

        def add(part: str, closing: str, element: str) -> None:
            parts[part] = parts[part].replace(closing.encode(), (element + closing).encode())

        def extend(blip: re.Match[bytes]) -> bytes:
            index, chart = next(charts)
            if chart.svg is None:
                return blip[0]
            name = f"media/vector{index}.svg"
            parts[f"word/{name}"] = chart.svg
            add("[Content_Types].xml", "</Types>", f'<Override PartName="/word/{name}" ContentType="image/svg+xml"/>')
            link = f'<Relationship Id="vector{index}" Type="{_IMAGE}" Target="{name}"/>'
            add("word/_rels/document.xml.rels", "</Relationships>", link)
            return blip[1] + f">{_SVG.format(f'vector{index}')}</a:blip>".encode()

        parts["word/document.xml"] = re.sub(rb'(<a:blip r:embed="\w+") ?/>', extend, parts["word/document.xml"])
        parts["word/document.xml"] = lay_out_tables(parts["word/document.xml"].decode()).encode()
        add("word/styles.xml", "</w:styles>", TEXT_STYLES)
        if self._rules.line_numbers:
            add("word/document.xml", "</w:sectPr>", '<w:lnNumType w:countBy="1" w:restart="continuous"/>')
        return zipped(parts)

    def open_supplement(self) -> list[Node]:
        return [node("RawBlock", ["openxml", _NEW_PAGE]), *super().open_supplement()]

    def byline(self) -> str:
        return byline(self._rules.anonymous)

    def formula(self, mark: str, formula: Formula) -> list[Node]:
        tag = rf" \qquad ({self.paper.labels[mark]})" if formula.display else ""
        return [as_node(formula, for_word(filled(formula, self.lifted)) + tag)]

    def figure(self, name: str, number: str, caption: list[Node]) -> list[Node]:
        # Pandoc may read no file, so the picture goes in with the text.
        chart = self.paper.charts[name]
        kind = mimetypes.guess_type(chart.path("png"))[0]
        address = f"data:{kind};base64,{base64.b64encode(chart.content('png')).decode()}"
        image = node("Image", [["", [], [["width", f"{chart.share * 5.8:.1f}in"]]], [], [address, ""]])
        return [node("Para", [image]), *super().figure(name, number, caption)[1:]]

    def table_layout(self, grid: Grid) -> tuple[object, list[Node]]:
        size, shares = fit_columns(grid)
        return ["", [], [["custom-style", f"Table{size}"]]], [node("ColWidth", share) for share in shares]

    def bibliography(self, entries: list[list[Node]]) -> list[Node]:
        if not self._labels:
            return super().bibliography(entries)
        by_key = dict(zip(self.paper.cited, entries, strict=True))
        items = [
            node("Para", [node("Strong", self.text(f"{author} ({year}). ")), *by_key[key]])
            for key, (author, year) in self._labels.items()
        ]
        return [node("Header", [2, NO_ATTRIBUTES, self.text("References")]), *items]

    def _cite(self, cite: Cite) -> list[Node]:
        if not self._labels:
            return super()._cite(cite)
        labels = [self._labels[key] for key in cite.keys]
        if cite.narrative:
            return self.text("; ".join(f"{author} ({year})" for author, year in labels))
        return self.text(f"({'; '.join(map(', '.join, labels))})")
