"""paper.pdf, by way of Typst."""

from labwright.evidence.facts import Table
from labwright.paper.marks import Formula
from labwright.paper.output.plain import clean
from labwright.paper.output.tables import Grid, Panel, breakable, fit
from labwright.paper.output.writer import BYLINE, TEMPLATES, Writer
from labwright.paper.tree import Node, node, write
from labwright.paper.typesetter import missing_characters, quote, typeset

_LONGEST_IN_PROSE = 40


class PdfWriter(Writer):
    language = "typst"

    def render(self, *, main_only: bool = False) -> bytes:
        body = write(self.main_text() if main_only else self.blocks(), "typst")
        # The draft's own characters were checked. Those of sources and data, which the writer cannot change, are named.
        body = body.translate({ord(c): f"⟨U+{ord(c):04X}⟩" for c in missing_characters(body)})
        source = TEMPLATES.get_template("paper.typ.j2").render(
            title=quote(self.paper.title), byline=BYLINE, date=self.paper.date, dateline=self.paper.dateline, body=body
        )
        return typeset(source, {chart.path: chart.content for chart in self.paper.charts.values()})

    def text(self, text: str) -> list[Node]:
        # A leading space is left to the markup, which drops it after an equation.
        space = [self.raw(" ")] if text.startswith(" ") else []
        return [*space, self.raw(f"#{quote(breakable(clean(text).lstrip(' '), _LONGEST_IN_PROSE))};")]

    def cell(self, text: str) -> list[Node]:
        return [self.raw(f"#{quote(breakable(text))};")]

    def code(self, item: Node) -> list[Node]:
        text = quote(self.lifted.spell(item["c"][1]))
        return [self.raw(f"#raw({text});") if item["t"] == "Code" else self.raw_block(f"#raw({text}, block: true)")]

    def formula(self, mark: str, formula: Formula) -> list[Node]:
        if not formula.display:
            return [self.raw(formula.typst)]
        return [self.raw(f"#fitted[{formula.typst}<eq-{self.paper.draft.numbering[mark]}>];")]

    def jump(self, text: str, anchor: str) -> list[Node]:
        return [self.raw(f"#link(<{anchor}>, {quote(text)});")]

    def heading(self, level: int, label: str, title: list[Node]) -> list[Node]:
        numbering = quote("1.1") if label else "none"
        return [self._call(f"heading(level: {level - 1}, numbering: {numbering})", title)]

    def front(self, title: list[Node], abstract: list[Node]) -> list[Node]:
        return [node("Plain", [self.raw("#front["), *title, self.raw("][")]), *abstract, self.raw_block("]")]

    def figure(self, name: str, number: int, caption: list[Node]) -> list[Node]:
        chart = self.paper.charts[name]
        return [self._call(f"chart({quote(chart.path)}, {chart.share:.0%}, <fig-{number}>)", caption)]

    def table(self, grid: Grid, number: int | None, caption: list[Node], table: Table | None) -> list[Node]:
        nodes = [self.raw(f"#exhibit({f'<tbl-{number}>' if number else 'none'}, ["), *caption, self.raw("], ")]
        for panel in fit(grid):
            nodes += self._panel(panel)
        return [node("Para", [*nodes, self.raw(")")])]

    def bibliography(self, entries: list[list[Node]]) -> list[Node]:
        items = [self._call(f"reference({count}, <ref-{count}>)", entry) for count, entry in enumerate(entries, 1)]
        return self.heading(2, "", self.text("References")) + items

    def _call(self, function: str, content: list[Node]) -> Node:
        return node("Para", [self.raw(f"#{function}["), *content, self.raw("]")])

    def _panel(self, panel: Panel) -> list[Node]:
        sides = ["right" if numeric else "left" for numeric in panel.grid.numeric]
        widths = [f"{share:.4f}fr" for share in panel.shares] if panel.shares else ["auto"] * len(sides)
        nodes = [self.raw(f"panel({panel.size}pt, ({', '.join(widths)},), ({', '.join(sides)},), ")]
        for row in panel.grid.rows:
            for cell in row:
                nodes += [self.raw("["), *cell, self.raw("], ")]
        return [*nodes, self.raw("), ")]
