"""Writes paper.html: one page with no script, on which each number opens its facts, trials, code and data."""

import html
import re
from collections import Counter
from pathlib import PurePosixPath
from urllib.parse import quote

from labwright.evidence.facts import Table
from labwright.evidence.recalled import RECALLED_MARK
from labwright.paper.explanations import explain
from labwright.paper.layout import SUPPLEMENT
from labwright.paper.marks import MARKS, Formula
from labwright.paper.materials import PrintedNumber
from labwright.paper.pandoc_tree import Node, node, write
from labwright.paper.provenance import Provenance, cell_id, number_key
from labwright.paper.render.escape import clean
from labwright.paper.render.tables import Grid
from labwright.paper.render.writer import BYLINE, TEMPLATES, AssembledPaper, Writer

_TRIALS_IN_PANEL, _TRIALS_REPEATED = 40, 2000
"""Trials get a panel of their own if there are more than the first, or more than the second over all their uses."""
_NUMBER_IN_A_NOTE = re.compile(r"((?<![\w.-])[−-]?\d+(?:[.,]\d+)*(?:×10[⁻⁰¹²³⁴-⁹]+|%)?(?![\w-]))")


class HtmlWriter(Writer):
    language = "html"

    def __init__(self, paper: AssembledPaper) -> None:
        super().__init__(paper)
        entries = paper.provenance.entries
        self._ids = {entry.id for entry in entries}
        self._numbers = {
            (entry.text, entry.origin, tuple(entry.facts)): entry.id
            for entry in entries
            if entry.kind in ("number", "constant", "stated")
        }
        self._measured_notes = {entry.origin: entry.id for entry in entries if entry.kind == "note"}

    def render(self) -> str:
        return TEMPLATES.get_template("paper.html.j2").render(
            title=self.paper.title,
            body=write(self.blocks(), "html"),
            provenance=self.paper.provenance,
            long_lists=_long_lists(self.paper.provenance),
            statuses={trial.id: trial.status for trial in self.paper.materials.trials},
            evidence=self.paper.materials.evidence,
            address=_address,
            explain=explain,
        )

    def number(self, mark: str, number: PrintedNumber) -> list[Node]:
        return [self.raw(self._number_link(mark))]

    def note(self, paragraph: str) -> list[Node]:
        if (entry := self._measured_notes.get(paragraph)) is None:
            return super().note(paragraph)
        nodes = []
        for place, part in enumerate(_NUMBER_IN_A_NOTE.split(clean(paragraph.strip()))):
            text = html.escape(part)
            nodes.append(self.raw(f"{_link(entry)}{text}</a>" if place % 2 else text))
        return nodes

    def code(self, item: Node) -> list[Node]:
        def linked(match: re.Match[str]) -> str:
            number = self.lifted.marks[match[0]]
            is_recalled = isinstance(number, PrintedNumber) and number.recalled
            return self._number_link(match[0]) + (RECALLED_MARK if is_recalled else "")

        code = "<code>" + re.sub(f"[{MARKS}]", linked, html.escape(item["c"][1])) + "</code>"
        return [self.raw(code) if item["t"] == "Code" else self.raw_block(f"<pre>{code}</pre>")]

    def formula(self, mark: str, formula: Formula) -> list[Node]:
        mathml = re.sub(
            rf"<m[ion]\b[^>]*>(?:&#(98\d{{4}});|([{MARKS}]))</m[ion]>",
            lambda match: f"<mtext>{self._number_link(match[2] or chr(int(match[1])))}</mtext>",
            formula.mathml,
        )
        if not formula.display:
            return [self.raw(mathml)]
        count = self.paper.labels[mark]
        return [self.raw(f'<span class="equation" id="eq-{count}">{mathml}<span>({count})</span></span>')]

    def jump(self, text: str, anchor: str) -> list[Node]:
        return [self.raw(f'<a href="#{anchor}">{text}</a>')]

    def open_supplement(self) -> list[Node]:
        return [self.raw_block(f'<h2 class="supplement">{SUPPLEMENT}</h2>')]

    def front(self, title: list[Node], abstract: list[Node]) -> list[Node]:
        byline = f"<p>{BYLINE}<br>{self.paper.dateline}</p><p>Choose any number to see where it comes from.</p>"
        return [
            self.raw_block("<header>"),
            *self.heading(1, "", title),
            *(node("Para", line) for line in self.signature()),
            self.raw_block(f'{byline}</header>\n<section class="abstract"><h2>Abstract</h2>'),
            *abstract,
            self.raw_block("</section>"),
        ]

    def figure(self, name: str, number: str, caption: list[Node]) -> list[Node]:
        chart = self.paper.charts[name]
        image = f'<img src="{chart.path("svg")}" alt="Figure {number}" style="width: {chart.share:.0%}">'
        label = self._caption("figure", number, caption)
        return [node("Plain", [self.raw(f'<figure id="fig-{number}">{image}'), *label, self.raw("</figure>")])]

    def table(self, grid: Grid, number: str | None, caption: list[Node], table: Table | None) -> list[Node]:
        nodes = [self.raw(f'<figure id="tbl-{number}">' if number else "<figure>")]
        if table and number:
            nodes += self._caption("table", number, caption)
        elif number:
            nodes += [self.raw(f"<figcaption><b>Table {number}.</b> "), *caption, self.raw("</figcaption>")]
        nodes.append(self.raw('<div class="scroll"><table>'))
        numeric = grid.numeric
        for index, row in enumerate(grid.rows):
            nodes.append(self.raw("\n<tr>"))
            tag = "td" if index else "th"
            for column, (cell, right) in enumerate(zip(row, numeric, strict=True), 1):
                if number and (own := cell_id(number, index, column)) in self._ids:
                    cell = [self.raw(_link(own)), *cell, self.raw("</a>")]
                elif table and index and right:
                    cell = [self.raw(_link(f"table-{number}")), *cell, self.raw("</a>")]
                nodes += [self.raw(f'<{tag} class="right">' if right else f"<{tag}>"), *cell, self.raw(f"</{tag}>")]
            nodes.append(self.raw("</tr>"))
        return [node("Plain", [*nodes, self.raw("</table></div></figure>")])]

    def bibliography(self, entries: list[list[Node]]) -> list[Node]:
        items = [
            node("Plain", [self.raw(f'<li id="ref-{count}">'), *entry, self.raw("</li>")])
            for count, entry in enumerate(entries, 1)
        ]
        return [self.raw_block('<h2>References</h2>\n<ol class="references">'), *items, self.raw_block("</ol>")]

    def _caption(self, kind: str, number: str, caption: list[Node]) -> list[Node]:
        opening = f"<figcaption>{_link(f'{kind}-{number}')}<b>{kind.title()} {number}.</b></a> "
        return [self.raw(opening), *caption, self.raw("</figcaption>")]

    def _number_link(self, mark: str) -> str:
        """Return a number's HTML, as a link to its panel."""
        number = self.lifted.marks[mark]
        assert isinstance(number, PrintedNumber)
        return f"{_link(self._numbers[number_key(number)])}{html.escape(clean(number.text))}</a>"


def _link(entry: str) -> str:
    """Return the opening tag of a link to the panel of a provenance entry."""
    return f'<a class="number" href="#from-{entry}">'


def _long_lists(provenance: Provenance) -> dict[int, str]:
    """Return the anchor of each lineage whose trials are listed once, in a panel of their own."""
    anchors: dict[int, str] = {}
    for index, uses in Counter(entry.lineage for entry in provenance.entries).items():
        count = len(provenance.lineages[index].trials) + len(provenance.lineages[index].upstream)
        if count > _TRIALS_IN_PANEL or count * uses > _TRIALS_REPEATED:
            anchors[index] = f"trials-{len(anchors) + 1}"
    return anchors


def _address(*parts: str) -> str:
    """Return a relative link from deliverables/ to a file of the run folder."""
    names = [name for part in parts for name in PurePosixPath(part).parts if name not in ("..", "/")]
    return "/".join(["..", *(quote(name, safe="", errors="replace") for name in names)])
