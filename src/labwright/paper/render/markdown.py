"""Writes paper_final.md: CommonMark with tables, footnotes and mathematics."""

import re

from labwright.core.markdown import escape_markdown
from labwright.evidence.facts import Table
from labwright.paper.marks import Formula
from labwright.paper.math.formulas import as_node, filled
from labwright.paper.pandoc_tree import NO_ATTRIBUTES, Node, node, write
from labwright.paper.render.escape import clean
from labwright.paper.render.tables import Grid
from labwright.paper.render.writer import BYLINE, Writer

RAISE = str.maketrans("0123456789,", "⁰¹²³⁴⁵⁶⁷⁸⁹˒")


class MarkdownWriter(Writer):
    language = "commonmark"

    def render(self) -> str:
        return write(self.blocks(), "commonmark+pipe_tables+footnotes+tex_math_dollars", "--columns=1")

    def text(self, text: str) -> list[Node]:
        return [self.raw(escape_markdown(clean(text)))]

    def code(self, item: Node) -> list[Node]:
        language = ["text"] if item["t"] == "CodeBlock" else []  # which makes pandoc fence it
        return [node(item["t"], [["", language, []], self.lifted.spell(item["c"][1])])]

    def front(self, title: list[Node], abstract: list[Node]) -> list[Node]:
        byline = node("Para", [node("Emph", self.text(self.byline()))])
        head = [*self.heading(1, "", title), *(node("Para", line) for line in self.signature()), byline]
        return [*head, *self.heading(2, "", self.text("Abstract")), *abstract]

    def byline(self) -> str:
        return f"{BYLINE}, {self.paper.dateline}"

    def superscript(self, text: str) -> list[Node]:
        return self.text(text.translate(RAISE))

    def formula(self, mark: str, formula: Formula) -> list[Node]:
        # A viewer that knows no mathematics must find no tag, link or end of a table cell in it.
        tex = re.sub(r"<(?=\S)|\](?=\()", r"\g<0> ", filled(formula, self.lifted))
        tex = tex.replace("\\|", r"\Vert ").replace("|", r"\vert ").strip()
        tag = rf" \tag{{{self.paper.labels[mark]}}}" if formula.display else ""
        return [as_node(formula, tex + tag)]

    def figure(self, name: str, number: str, caption: list[Node]) -> list[Node]:
        path = self.paper.charts[name].path("png")
        image = node("Image", [NO_ATTRIBUTES, self.text(f"Figure {number}"), [path, ""]])
        return [node("Para", [image]), self._caption(f"Figure {number}.", caption)]

    def table(self, grid: Grid, number: str | None, caption: list[Node], table: Table | None) -> list[Node]:
        aligns = [node("AlignRight" if right else "AlignLeft") for right in grid.numeric]
        attributes, widths = self.table_layout(grid)
        columns = [list(column) for column in zip(aligns, widths, strict=True)]
        head, *body = (
            [NO_ATTRIBUTES, [[NO_ATTRIBUTES, node("AlignDefault"), 1, 1, [node("Plain", cell)]] for cell in row]]
            for row in grid.rows
        )
        parts = [[NO_ATTRIBUTES, [head]], [[NO_ATTRIBUTES, 0, [], body]], [NO_ATTRIBUTES, []]]
        drawn = node("Table", [attributes, [None, []], columns, *parts])
        return [self._caption(f"Table {number}.", caption), drawn] if number else [drawn]

    def table_layout(self, grid: Grid) -> tuple[object, list[Node]]:
        """Return a table's attributes, and the widths of its columns."""
        return NO_ATTRIBUTES, [node("ColWidthDefault") for _ in grid.numeric]

    def bibliography(self, entries: list[list[Node]]) -> list[Node]:
        items = [node("Para", self.text(f"[{count}] ") + entry) for count, entry in enumerate(entries, 1)]
        return self.heading(2, "", self.text("References")) + items

    def _caption(self, label: str, caption: list[Node]) -> Node:
        return node("Para", [node("Strong", self.text(label)), node("Space"), *caption])
