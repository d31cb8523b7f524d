"""Exports a finished paper in a venue's layout: its LaTeX as a zip, the compiled PDF, and DOCX."""

import fnmatch
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from labwright.core.disk import NO_ROOM_MESSAGES, REMEDY
from labwright.core.errors import BadInput, DiskFull, RunFailed
from labwright.core.files import write_bytes, write_text
from labwright.core.front_matter import FrontMatter
from labwright.paper.latexmk import compile_tex, in_tex_live
from labwright.paper.render.bibliography import bibtex
from labwright.paper.render.csl import STYLE_FILE, read_style
from labwright.paper.render.latex import XELATEX, LatexWriter
from labwright.paper.render.word import WordWriter, zipped
from labwright.paper.render.writer import AssembledPaper
from labwright.paper.venues import Venue, VenueRules
from labwright.sandbox import Sandbox

MAX_KIT_MB = 20
# A kit's own latexmkrc is a program, and its example paper is not ours.
_STYLE_FILES = (".cls", ".sty", ".clo", ".def", ".cfg", ".rtx", ".fd", ".bst")
_LOGOS = (".pdf", ".png", ".jpg", ".eps")


@dataclass(frozen=True)
class Export:
    warnings: list[str]
    failure: str = ""
    """Why there is no PDF. The other files are written all the same."""


async def export_paper(paper: AssembledPaper, venue: Venue, kit: Path | None, sandbox: Sandbox, out: Path) -> Export:
    """Write the venue's files into `out`. The paper's own citation style, if it has one, outranks the venue's."""
    warnings, own = _against_the_rules(paper, venue.rules), read_kit(venue.folder, _LOGOS)
    if not paper.style and (venue.folder / STYLE_FILE).is_file():
        paper = replace(paper, style=read_style(venue.folder / STYLE_FILE))
    if venue.rules.anonymous:
        paper = replace(paper, front=FrontMatter())
    if paper.style:  # by which an edit of paper.docx is read back
        write_text(out / STYLE_FILE, paper.style)
    styles = own | (read_kit(kit) if kit else {})
    found = {need: max(fnmatch.filter(styles, need), default="") for need in venue.rules.needs}
    if lacking := [need for need, name in found.items() if not name and not in_tex_live(need)]:
        if kit:
            raise BadInput(f"The kit {kit} has no {lacking[0]}, which {venue.rules.name} needs.")
        warnings.append(
            f"{lacking[0]} is not in TeX Live, so this is the article layout and not that of {venue.rules.name}. "
            "Give the venue's official kit with --kit."
        )
        venue, styles, found = venue.as_article(), {}, {}
    style = next((Path(name or need).stem for need, name in found.items()), "")
    tex, failure = LatexWriter(paper, venue).render(style), ""
    if tex.startswith(XELATEX):
        warnings.append("The text holds another script, so choose XeLaTeX as the compiler on Overleaf or arXiv.")
    files = styles | paper.chart_files("pdf")
    try:
        compiled = await compile_tex(tex, files, sandbox)
    except RunFailed as error:
        failure = str(error)
        if any(message in failure for message in NO_ROOM_MESSAGES):
            raise DiskFull(error.cause, REMEDY) from error
    else:
        tex, most = compiled.tex, venue.rules.pages
        write_bytes(out / "paper.pdf", compiled.pdf)
        warnings += compiled.repairs
        if most and compiled.pages and compiled.pages > most:
            warnings.append(f"The main text takes {compiled.pages} pages, and {venue.rules.name} allows {most}.")
    files |= {"paper.tex": tex.encode(), "references.bib": bibtex(paper.cited.values()).encode()}
    write_bytes(out / "source.zip", zipped(files))
    write_bytes(out / "paper.docx", WordWriter(paper, venue.rules).document())
    return Export(warnings, failure)


def read_kit(kit: Path, also: tuple[str, ...] = ()) -> dict[str, bytes]:
    """Read the class and style files of a venue's kit (a folder, a zip or one file), by their bare names."""

    def is_wanted(name: str) -> bool:
        return name.lower().endswith(_STYLE_FILES + also) and not PurePosixPath(name).name.startswith(".")

    def within_the_limit(sizes: list[int]) -> None:
        if sum(sizes) > MAX_KIT_MB * 1e6:
            raise BadInput(f"The style files in {kit} take over {MAX_KIT_MB} MB, which is the limit.")

    try:
        if kit.is_dir() or is_wanted(kit.name):
            paths = [path for path in [kit, *sorted(kit.rglob("*"))] if is_wanted(path.name) and not path.is_dir()]
            within_the_limit([path.stat().st_size for path in paths])
            return {path.name: path.read_bytes() for path in paths}
        with zipfile.ZipFile(kit) as archive:
            members = [member for member in archive.infolist() if is_wanted(member.filename)]
            within_the_limit([member.file_size for member in members])
            return {PurePosixPath(member.filename).name: archive.read(member) for member in members}
    except (OSError, zipfile.BadZipFile, RuntimeError) as error:
        raise BadInput(f"The kit {kit} cannot be read: {error}.", "Give a folder, a zip or a style file.") from error


def _against_the_rules(paper: AssembledPaper, rules: VenueRules) -> list[str]:
    """Warn where the paper exceeds the venue's word limit, lacks its usual parts, or is not anonymous.

    An export changes the layout and never the text, which may have been written for another venue.
    """
    reading = paper.draft.reading
    headings, warnings = " ".join(reading.sections).lower(), []
    if rules.abstract_fault(reading.text):
        parts = ", ".join(rules.abstract)
        warnings.append(f"For {rules.name}, the abstract needs these parts: {parts}. Ask for them in a revision.")
    telling = [*(author.name for author in paper.front.authors), *paper.front.affiliations]
    telling += [number.text for number in reading.numbers if number.stated and len(number.text) > 6]
    if rules.anonymous and (found := [words for words in telling if words in reading.text]):
        warnings.append(f"{rules.name} reviews anonymously, and the text itself has: {', '.join(found)}.")
    if rules.words and reading.main_words > rules.words:
        warnings.append(f"The main text has {reading.main_words} words, and {rules.name} allows {rules.words}.")
    if absent := [name for name in rules.sections if name.lower().removesuffix("s") not in headings]:
        warnings.append(f"A paper for {rules.name} usually has these sections too: {', '.join(absent)}.")
    return warnings
