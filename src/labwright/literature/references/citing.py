"""Where anyone's Markdown or LaTeX paper cites what, and which bibliographies it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from labwright.core.text import read_user_text
from labwright.evidence.claims.supplied import read_paper
from labwright.literature.bibliography import SUFFIXES

_TEX = (".tex", ".latex", ".ltx")
_TEX_CITE = re.compile(r"\\(?!citestyle|setcite)[A-Za-z]*[Cc]ite[A-Za-z]*\*?\s*(?:\[[^\]]*\]\s*){0,2}\{([^{}]*)\}")
_MARKDOWN_CITE = re.compile(r"`[^`]*`|(?<![\w/\\])@(?!(?:fig|tbl|eq|sec|lst)[:-])(\w(?:\w|[:.#$%&+?<>~/-](?=\w))*)")


@dataclass(frozen=True)
class Citing:
    file: Path
    line: int
    key: str
    sentence: str


def read_citations(paper: Path) -> list[Citing]:
    if paper.suffix.lower() in _TEX:
        return [citing for file in _parts(paper, set()) for citing in _in_latex(file)]
    return [
        Citing(paper, passage.line + passage.text.count("\n", 0, match.start()), match[1], passage.flat)
        for passage in read_paper(paper)
        for match in _MARKDOWN_CITE.finditer(passage.text)
        if match[1]
    ]


def _in_latex(file: Path) -> Iterator[Citing]:
    # Not passage by passage: the full stop in \cite[p. 2]{key} ends a sentence there.
    text = _text(file)
    matches = list(_TEX_CITE.finditer(text))
    passages = read_paper(file) if matches else []
    for match in matches:
        line = text.count("\n", 0, match.end()) + 1
        near = [item for item in passages if item.line <= line <= item.line + item.text.count("\n")]
        for key in (key.strip() for key in match[1].split(",") if key.strip() and "#" not in key):
            around = [item for item in near if match[0] in item.text] or near
            yield Citing(file, line, key, " ".join(item.flat for item in around))


def bibliographies_of(paper: Path) -> list[Path]:
    """Those that it names, or else the only .bib file beside it."""
    read_paper(paper)  # refuses what is missing, too large or no paper's source
    text = _text(paper)
    names = [
        f"{name.strip().removesuffix('.bib')}.bib"
        for listed in re.findall(r"\\(?:bibliography|addbibresource)(?:\[[^\]]*\])?\{([^{}]*)\}", text)
        for name in listed.split(",")
    ]
    for listed in re.findall(r"(?m)^bibliography:(.*(?:\n *- .*)*)", text):
        names += [name.strip(" -\"'") for name in re.split(r"[\n,\[\]]", listed)]
    named = [paper.parent / name for name in names if name.lower().endswith(SUFFIXES)]
    # Files of abbreviations, such as IEEEabrv, lie in TeX's own folders or hold no entries.
    named = [file for file in named if file.is_file() and not _only_strings(file)] or named
    beside = list(paper.parent.glob("*.bib"))
    return named or (beside if len(beside) == 1 else [])


def _only_strings(file: Path) -> bool:
    return set(re.findall(rb"(?m)^\s*@(\w+)", file.read_bytes().lower())) == {b"string"}


def _text(paper: Path) -> str:
    text = read_user_text(paper)
    return re.sub(r"(?<!\\)%.*", "", text) if paper.suffix.lower() in _TEX else text


def _parts(paper: Path, seen: set[Path], root: Path | None = None) -> Iterator[Path]:
    """A LaTeX paper's own files, as far as they lie in its folder."""
    folder = root or paper.parent
    seen.add(paper.resolve())
    yield paper
    for name in re.findall(r"\\(?:input|include)\{([^{}\0]+)\}", _text(paper)):
        part = folder / f"{name.removesuffix('.tex')}.tex"
        if part.is_file() and part.resolve().is_relative_to(folder.resolve()) and part.resolve() not in seen:
            yield from _parts(part, seen, folder)
