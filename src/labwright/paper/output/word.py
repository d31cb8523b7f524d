"""paper.docx, with Word's own equations and tables."""

import base64
import mimetypes
import tempfile
from pathlib import Path

from labwright.paper.formula_tex import for_word
from labwright.paper.formulas import as_node, filled
from labwright.paper.marks import Cite, Formula
from labwright.paper.output.citing import author_years
from labwright.paper.output.latex import byline
from labwright.paper.output.markdown import MarkdownWriter
from labwright.paper.output.writer import Paper, Writer
from labwright.paper.tree import NO_ATTRIBUTES, Node, node, write
from labwright.paper.venues import Rules


class WordWriter(MarkdownWriter):
    """The parts stand as in Markdown, but pandoc escapes the text."""

    text, code = Writer.text, Writer.code

    def __init__(self, paper: Paper, rules: Rules) -> None:
        super().__init__(paper)
        self._rules = rules
        self._labels = author_years(paper.cited) if rules.citations == "author-year" else {}

    def document(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            write(self.blocks(), "docx", "--shift-heading-level-by=-1", "--output", f"{folder}/paper.docx")
            return Path(folder, "paper.docx").read_bytes()

    def front(self, title: list[Node], abstract: list[Node]) -> list[Node]:
        heading, _, *rest = super().front(title, abstract)
        return [heading, node("Para", [node("Emph", self.text(byline(self._rules.anonymous)))]), *rest]

    def formula(self, mark: str, formula: Formula) -> list[Node]:
        tag = rf" \qquad ({self.paper.draft.numbering[mark]})" if formula.display else ""
        return [as_node(formula, for_word(filled(formula, self.lifted)) + tag)]

    def figure(self, name: str, number: int, caption: list[Node]) -> list[Node]:
        # Pandoc may read no file, so the picture goes in with the text.
        chart = self.paper.charts[name]
        address = f"data:{mimetypes.guess_type(chart.path)[0]};base64,{base64.b64encode(chart.content).decode()}"
        image = node("Image", [["", [], [["width", f"{chart.share * 5.8:.1f}in"]]], [], [address, ""]])
        return [node("Para", [image]), *super().figure(name, number, caption)[1:]]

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
