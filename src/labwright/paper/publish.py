"""Turns a draft that has no faults into the files of a paper.

| File | Notes |
|---|---|
| `paper.pdf` | Built by Typst. A character that no font has is shown as its code point, such as `⟨U+0E01⟩` |
| `paper_final.md` | CommonMark with tables, footnotes and `$` mathematics. The same inputs give the same bytes |
| `paper.tex` | Standalone, for `pdflatex`. If its first line names `xelatex`, it needs that, with Noto or DejaVu |
| `paper.html` | Needs no script or network. Its links are relative, so they work within the run folder |
| `references.bib` | The cited sources, in plain ASCII. A data set is cited with its address or its SHA-256 hash |
| `charts/` | The placed figures. A PDF or SVG is redrawn without scripts and links, as PDF, SVG and PNG |

Each format has the main text, the references, and then the supplement with the record of the study, numbered S1, S2.
"""

import tempfile
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from labwright.core.errors import RunFailed
from labwright.core.files import write_bytes, write_json, write_text
from labwright.core.front_matter import FrontMatter
from labwright.core.media import count_pages
from labwright.evidence.facts import Evidence
from labwright.paper.materials import AppendedSection, Materials, Reading
from labwright.paper.parse import parse_draft
from labwright.paper.provenance import PROVENANCE_FILE
from labwright.paper.render.bibliography import bibtex
from labwright.paper.render.figures import FORMATS
from labwright.paper.render.html import HtmlWriter
from labwright.paper.render.latex import LatexWriter
from labwright.paper.render.markdown import MarkdownWriter
from labwright.paper.render.pdf import MainTextWriter, PdfWriter
from labwright.paper.render.writer import AssembledPaper
from labwright.paper.venues import ARTICLE, find_venue

_FAULTS_SHOWN = 10


def publish(
    draft: str,
    materials: Materials,
    out: Path,
    *,
    notes: Sequence[AppendedSection],
    date: date,
    front: FrontMatter | None = None,
) -> Reading:
    """Write the paper into `out`. If this raises, `out` holds no paper.pdf, not even an earlier one."""
    (out / "paper.pdf").unlink(missing_ok=True)
    paper = assemble(draft, materials, notes, date, front)
    write_paper(paper, out)
    return paper.draft.reading


def write_paper(paper: AssembledPaper, out: Path) -> None:
    """Write each format of a paper into `out`, the PDF last."""
    pdf = PdfWriter(paper).render()
    write_text(out / "paper_final.md", MarkdownWriter(paper).render())
    write_text(out / "paper.tex", LatexWriter(paper, find_venue(ARTICLE, {})).render())
    write_text(out / "paper.html", HtmlWriter(paper).render())
    write_json(out / PROVENANCE_FILE, paper.provenance)
    write_text(out / "references.bib", bibtex(paper.cited.values()))
    (out / "charts").mkdir(exist_ok=True)
    for earlier in (out / "charts").glob("figure_*"):
        earlier.unlink()
    for wanted in FORMATS:
        for path, content in paper.chart_files(wanted).items():
            write_bytes(out / path, content)
    write_bytes(out / "paper.pdf", pdf)


def proof(draft: str, materials: Materials, date: date) -> bytes:
    """Return only the PDF, with the writer's supplement but without front matter or the record that code appends."""
    return PdfWriter(assemble(draft, materials, [], date)).render()


def count_main_pages(draft: str, materials: Materials) -> int:
    """Count the PDF pages that the main text and its floats take, without the references and the supplement."""
    return count_pages(MainTextWriter(assemble(draft, materials, [], date.today())).render())


def assemble(
    draft: str, materials: Materials, notes: Sequence[AppendedSection], date: date, front: FrontMatter | None = None
) -> AssembledPaper:
    """Parse a draft into a paper that is ready to render. Raises RunFailed if the draft has faults."""
    examined = parse_draft(draft, materials)
    reading = examined.reading
    if reading.faults:
        listed = "".join(f"\n  line {fault.line}: {fault.message}" for fault in reading.faults[:_FAULTS_SHOWN])
        raise RunFailed(f"No paper was made, because the draft has faults ({len(reading.faults)}):{listed}")
    return AssembledPaper(examined, materials, notes, date, front or FrontMatter())


def check_pdf() -> str:
    """Build a tiny paper to test pandoc and Typst, and return a sentence that says it worked."""
    draft = "# Check\n\n## Abstract\n\nText with α.\n\n## Method\n\n$$y = \\sqrt{x}$$\n"
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        try:
            publish(draft, Materials(out, Evidence(), {}), out, notes=[], date=date.today())
        except OSError as error:
            raise RunFailed(f"No PDF could be built: {error}.", "Install Labwright again.") from error
        return f"pandoc and Typst built a PDF of {(out / 'paper.pdf').stat().st_size // 1000} kB"
