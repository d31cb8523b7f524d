"""paper.tex: a standalone article that needs only common packages."""

import re
import unicodedata

from labwright.evidence.facts import Table
from labwright.paper.formulas import filled
from labwright.paper.marks import Formula
from labwright.paper.output.plain import clean, escape_tex
from labwright.paper.output.tables import Grid, Panel, breakable, fit
from labwright.paper.output.writer import BYLINE, TEMPLATES, Writer
from labwright.paper.references import LOWER, RAISED
from labwright.paper.tree import Node, node, pandoc, write

# pdfLaTeX reads Latin letters and common punctuation as they are.
_UNUSUAL = "[^\x00-\u017f–—‘’“”…•€]"
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


class LatexWriter(Writer):
    language = "latex"

    def render(self) -> str:
        body = write(self.blocks(), "latex")
        symbols = _symbols(sorted(set(re.findall(_UNUSUAL, body))))
        body = re.sub(_UNUSUAL, lambda match: symbols.get(match[0], match[0]), body)
        body, in_other_fonts = re.subn(f"{_UNUSUAL}+", _in_other_font, body)
        return TEMPLATES.get_template("paper.tex.j2").render(
            body=body, byline=BYLINE, dateline=self.paper.dateline, needs_xetex=in_other_fonts
        )

    def text(self, text: str) -> list[Node]:
        return [self.raw(_escape(clean(text)))]

    def cell(self, text: str) -> list[Node]:
        return [self.raw(_escape(breakable(text)))]

    def code(self, item: Node) -> list[Node]:
        # Not verbatim, which the text itself could end.
        lines = [_escape(line).replace(" ", "\\ ") for line in self.lifted.spell(item["c"][1]).split("\n")]
        if item["t"] == "Code":
            return [self.raw(rf"\texttt{{{lines[0]}}}")]
        text = "\\\\\n".join(rf"\mbox{{}}{line}" for line in lines)
        return [self.raw_block(f"\\begin{{flushleft}}\\small\\ttfamily\n{text}\n\\end{{flushleft}}")]

    def formula(self, mark: str, formula: Formula) -> list[Node]:
        tex = filled(formula, self.lifted)
        if not formula.display:
            return [self.raw(f"${tex}$")]
        label = rf"\label{{eq-{self.paper.draft.numbering[mark]}}}"
        return [self.raw(f"\\begin{{equation}}{label}\n\\fitted{{{tex}}}\n\\end{{equation}}")]

    def jump(self, text: str, anchor: str) -> list[Node]:
        if anchor.startswith("ref-"):
            return [self.raw(rf"\protect\hyperlink{{{anchor}}}{{{text}}}")]
        return [self.raw(rf"{text.split()[0]}~\ref{{{anchor}}}")]

    def heading(self, level: int, label: str, title: list[Node]) -> list[Node]:
        command = "\\" + "sub" * (level - 2) + "section" + ("" if label else "*")
        return [self._between(command + "{", title, "}")]

    def front(self, title: list[Node], abstract: list[Node]) -> list[Node]:
        opening = self._between(r"\title{", title, "}\n\\maketitle\n\\begin{abstract}")
        return [opening, *abstract, self.raw_block(r"\end{abstract}")]

    def figure(self, name: str, number: int, caption: list[Node]) -> list[Node]:
        chart = self.paper.charts[name]
        opening = (
            f"\\begin{{figure}}[htbp]\\centering\n\\includegraphics[width={chart.share}\\linewidth]{{{chart.path}}}"
        )
        return [self._between(opening + "\n\\caption[]{", caption, f"}}\\label{{fig-{number}}}\n\\end{{figure}}")]

    def table(self, grid: Grid, number: int | None, caption: list[Node], table: Table | None) -> list[Node]:
        # longtable counts every table, captioned or not, so the counter is set for each.
        counter = [self.raw_block(rf"\setcounter{{table}}{{{number - 1}}}")] if number else []
        heading = [self.raw(r"\caption[]{"), *caption, self.raw(f"}}\\label{{tbl-{number}}}\\\\\n")] if number else []
        return counter + [self._panel(panel, [] if index else heading) for index, panel in enumerate(fit(grid))]

    def bibliography(self, entries: list[list[Node]]) -> list[Node]:
        items = [
            self._between(rf"\bibitem{{{key}}}\hypertarget{{ref-{count}}}{{}}", entry, "")
            for count, (key, entry) in enumerate(zip(self.paper.cited, entries, strict=True), 1)
        ]
        return [self.raw_block(r"\begin{thebibliography}{99}"), *items, self.raw_block(r"\end{thebibliography}")]

    def _between(self, opening: str, content: list[Node], closing: str) -> Node:
        return node("Para", [self.raw(opening), *content, self.raw(closing)])

    def _panel(self, panel: Panel, caption: list[Node]) -> Node:
        columns = ["r" if numeric else "l" for numeric in panel.grid.numeric]
        if panel.shares:
            columns = [f"{side.upper()}{{{share:.3f}}}" for side, share in zip(columns, panel.shares, strict=True)]
        header, *rows = panel.grid.rows
        head = [self.raw("\\toprule\n"), *self._row([[node("Strong", cell)] for cell in header]), self.raw("\\midrule")]
        font = rf"\fontsize{{{panel.size - 0.5}}}{{{panel.size + 2}}}\selectfont"  # Latin Modern runs wide
        body = [part for row in rows for part in self._row(row)]
        return self._between(
            f"{{{font}\n\\begin{{longtable}}{{{''.join(columns)}}}\n",
            [*caption, *head, self.raw("\\endfirsthead\n"), *head, self.raw("\\endhead\n"), *body],
            "\\bottomrule\n\\end{longtable}}",
        )

    def _row(self, cells: list[list[Node]]) -> list[Node]:
        # The braces keep a cell that starts with [ or * from being read as an option of the \\ before it.
        nodes = [part for index, cell in enumerate(cells) for part in (self.raw(" & " if index else "{}"), *cell)]
        return [*nodes, self.raw(" \\\\\n")]


def _escape(text: str) -> str:
    text = re.sub("-(?=-)", "-{}", escape_tex(text)).replace("[", "{[}").replace("]", "{]}")
    text = re.sub(f"[{RAISED}]+", lambda match: rf"\textsuperscript{{{match[0].translate(LOWER)}}}", text)
    text = re.sub("[₀-₉]+", lambda match: rf"\textsubscript{{{match[0].translate(_SUBSCRIPTS)}}}", text)
    return text.replace("\u200b", r"\allowbreak{}").replace("\u00a0", "~")


def _symbols(characters: list[str]) -> dict[str, str]:
    """The mathematical command for each character that pandoc knows one for."""
    html = "".join(f"<p><math><mi>{character}</mi></math></p>" for character in characters)
    commands = re.findall(r"\\\((.*)\\\)", pandoc(html, "html", "latex")) if characters else []
    pairs = zip(characters, commands, strict=True)
    return {character: rf"\ensuremath{{{command}}}" for character, command in pairs if command.isascii()}


def _in_other_font(match: re.Match[str]) -> str:
    is_east_asian = any(unicodedata.east_asian_width(character) in "WF" for character in match[0])
    return rf"\otherscript{{{'Noto Serif CJK SC' if is_east_asian else 'DejaVu Sans'}}}{{{match[0]}}}"
