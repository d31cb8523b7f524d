"""A Markdown or LaTeX paper as sentences and table rows that know their lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt

_SENTENCE_END = re.compile(
    r"(?<!\bal)(?<!\bvs)(?<!\bcf)(?<!\bFig)(?<!\bEq)(?<!\bSec)(?<!\bTab)(?<!\bapprox)(?<!\b[A-Za-z]\.[A-Za-z])"
    r"(?<!\s[A-Z](?=\. [a-z]))"
    r"[.!?][*_)\"”]*\s+(?![\s(=])"
)
_REFERENCE = re.compile(r"\[\[[^\[\]]*\]\]")
_BIBLIOGRAPHY = re.compile(r"[\d. ]*(references|bibliography|works cited)", re.IGNORECASE)
_NOT_PROSE = re.compile(
    r"\A.*?\\begin\{document\}|\\end\{document\}.*|(?<!\\)\\\[.*?\\\]"
    r"|\\begin\{((?:equation|align|gather|multline|verbatim|lstlisting|minted|tikzpicture|thebibliography)\*?)\}"
    r".*?\\end\{\1\}",
    re.DOTALL,
)
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_TABULAR = re.compile(
    rf"\\begin\{{(tabular[x*]?|longtable)\}}(?:\[\w\])?(?:{_GROUP})+(?P<body>.*?)\\end\{{\1\}}", re.DOTALL
)
_RULE = re.compile(r"\\(?:(?:top|mid|bottom)rule|hline|addlinespace|c(?:midrule|line)(?:\(\w*\))?\{[^}]*\})")
_LAYOUT = re.compile(
    r"\\(?:begin|end|label|includegraphics|bibliography\w*|[vh]space|resizebox|setlength|renewcommand)\*?"
    r"(?:\[[^\]]*\]|\{[^{}]*\}(?=[\s\[\\{]|$))+|\\(?:centering|maketitle)\b"
)


@dataclass(frozen=True)
class Passage:
    """A sentence, a heading or a row of a table."""

    line: int
    text: str
    """As written, line breaks included."""
    block: int
    """The first line of its paragraph or table."""
    heading: bool = False
    cells: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    caption: str = ""

    @property
    def is_a_label(self) -> bool:
        """A heading that is too short to state a result."""
        return self.heading and len(self.text.split()) < 5

    @property
    def flat(self) -> str:
        return " ".join(self.text.split())

    @property
    def excerpt(self) -> str:
        return f"“{self.flat[:200]}…”" if len(self.flat) > 200 else f"“{self.flat}”"


def read_markdown(text: str) -> list[Passage]:
    text = _blank(re.compile(r"<!--.*?-->", re.DOTALL), text)
    # The bar in [[fact | format]] is no edge of a cell.
    text = _REFERENCE.sub(lambda match: match[0].replace("|", "¦"), text)
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline").parse(text)
    passages: list[Passage] = []
    rows: list[tuple[int, list[str]]] = []
    in_bibliography = False
    for before, token in pairwise(tokens):
        content = token.content.replace("¦", "|")
        line = token.map[0] + 1 if token.map else 0
        if before.type == "heading_open":
            in_bibliography = bool(_BIBLIOGRAPHY.fullmatch(content))
            passages.append(Passage(line, content, line, heading=True))
        elif token.type == "tr_open":
            rows.append((line, []))
        elif before.type in ("th_open", "td_open"):
            rows[-1][1].append(content)
        elif token.type == "table_close":
            caption = " ".join(passage.text for passage in passages if passage.block == passages[-1].block)
            passages += _table(rows, 1, caption if re.match(r"\W*Table", caption) else "")
            rows = []
        elif token.type == "inline" and not in_bibliography:
            passages += _sentences(content, line)
    return passages


def read_latex(text: str) -> list[Passage]:
    text = re.sub(r"(?<!\\)%.*", "", text)
    macros = dict(re.findall(rf"\\(?:newcommand|def)\*?\{{?(\\[A-Za-z]+)\}}?\s*({_GROUP})", text))
    text = _blank(re.compile(rf"\\(?:newcommand|def)\b[^\n]*?{_GROUP}(?:\[\d\])?(?:{_GROUP})?"), text)
    text = re.sub(r"\\[A-Za-z]+", lambda match: " ".join(macros.get(match[0], match[0]).split()), text)
    text = _blank(_NOT_PROSE, text)
    passages = [row for match in _TABULAR.finditer(text) for row in _tabular(text, match)]
    text = _blank(_LAYOUT, _blank(_TABULAR, text))
    pieces = re.split(rf"(\n[ \t]*\n|\\item\b|\\(?:(?:sub)*section|paragraph|chapter)\*?{_GROUP})", text)
    line = 1
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            passages += _sentences(piece, line)
        elif piece.endswith("}"):
            passages.append(Passage(line, piece.partition("{")[2][:-1], line, heading=True))
        line += piece.count("\n")
    return sorted(passages, key=lambda passage: passage.line)


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " + "\n" * match[0].count("\n"), text)


def _first_line(text: str, line: int) -> int:
    return line + text[: len(text) - len(text.lstrip())].count("\n")


def _sentences(paragraph: str, line: int) -> Iterator[Passage]:
    block = line
    edges = [0, *(match.end() for match in _SENTENCE_END.finditer(paragraph)), len(paragraph)]
    for start, end in pairwise(edges):
        sentence = paragraph[start:end]
        if re.search(r"\w", sentence):
            yield Passage(_first_line(sentence, line), sentence.strip(), block)
        line += sentence.count("\n")


def _tabular(text: str, match: re.Match[str]) -> list[Passage]:
    rows = []
    line = text.count("\n", 0, match.start("body")) + 1
    for row in re.split(r"\\\\(?:\[[^\]\n]*\])?", _blank(_RULE, match["body"])):
        if row.strip():
            cells = []
            for cell in re.split(r"(?<!\\)&", row):
                span = re.match(rf"\s*\\multicolumn\{{(\d\d?)\}}{_GROUP}", cell)
                cells += [cell[span.end() :]] * int(span[1]) if span else [cell]
            rows.append((_first_line(row, line), [re.sub(rf"\\multirow{_GROUP * 2}", "", c).strip() for c in cells]))
        line += row.count("\n")
    has_numbers = [any(re.match(r"(?:\\[a-z]+|\W)*\d", cell) for cell in cells[1:]) for _, cells in rows[1:]]
    start, end = text.rfind("\\begin{table", 0, match.start()), text.find("\\end{table", match.end())
    caption = re.search(rf"\\caption({_GROUP})", text[start:end]) if min(start, end) >= 0 else None
    return _table(rows, has_numbers.index(True) + 1 if any(has_numbers) else 1, caption[1] if caption else "")


def _table(rows: list[tuple[int, list[str]]], header_rows: int, caption: str) -> list[Passage]:
    width = max((len(cells) for _, cells in rows), default=0)
    header = tuple(
        " ".join(cells[column] for _, cells in rows[:header_rows] if column < len(cells)).strip()
        for column in range(width)
    )
    passages = []
    label = ""
    for line, cells in rows[header_rows:]:
        # A row with no label goes on from the one above.
        label = cells[0] or label
        row = (label, *cells[1:])
        passages.append(Passage(line, " | ".join(row), rows[0][0], cells=row, header=header, caption=caption))
    return passages
