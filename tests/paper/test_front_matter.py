"""Authors and declarations in every format, and citations in a CSL style."""

import io
import zipfile
from dataclasses import replace
from datetime import date

import pytest
from support.command import pdf_text

from labwright.core.errors import BadInput
from labwright.core.front_matter import read_front_matter
from labwright.paper.publish import assemble, write_paper
from labwright.paper.render.csl import read_style
from labwright.paper.render.latex import LatexWriter
from labwright.paper.venue_export import export_paper
from labwright.paper.venues import find_venue
from labwright.sandbox import choose_sandbox

# The ORCID is the one that orcid.org keeps for examples.
YAML = r"""
authors:
  - name: Zoë <b>Example
    affiliation: [R&D Unit, "Lab #2 \\input{x}"]
    orcid: https://orcid.org/0000-0002-1825-0097
    email: z_e@example.org
  - B. Sample
funding: 123456
acknowledgments: We thank *nobody* for $5.
ethics:
"""


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "front.txt").write_text(text, encoding="utf-8")
        return read_front_matter(tmp_path / "front.txt")

    return run


@pytest.fixture
def paper(read, draft, materials):
    return assemble(draft("It holds [@smith; @notes], as @smith found."), materials, [], date(2026, 3, 4), read(YAML))


@pytest.fixture
def export(paper, tmp_path):
    """Gives the text of the PDF, the LaTeX and the Word file, and the warnings."""

    async def run(venue):
        result = await export_paper(paper, find_venue(venue, {}), None, await choose_sandbox("auto"), tmp_path)
        assert result.failure == ""
        texts = [pdf_text(tmp_path / "paper.pdf")]
        for name, member in [("source.zip", "paper.tex"), ("paper.docx", "word/document.xml")]:
            with zipfile.ZipFile(io.BytesIO((tmp_path / name).read_bytes())) as archive:
                texts.append(archive.read(member).decode())
        return texts, result.warnings

    return run


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("0097", "0098", "check digit"),
        ("-0097", "", "no ORCID"),
        ("- B. Sample", "- {name: B, orcid: 0000-0002-1825-0097}", "two authors"),
        ("z_e@", "z_e at ", "no email"),
        ("funding", "fundng", "fundng: unknown key"),
        (YAML, "", "holds no front matter"),
    ],
)
def test_a_fault_in_the_front_matter_is_named(read, old, new, why):
    with pytest.raises(BadInput, match=why):
        read(YAML.replace(old, new))


def test_every_format_is_signed_in_plain_text_and_still_credits_the_machine(paper, tmp_path):
    write_paper(paper, tmp_path)

    pdf = pdf_text(tmp_path / "paper.pdf")
    others = [(tmp_path / name).read_text(encoding="utf-8") for name in ("paper_final.md", "paper.html", "paper.tex")]
    for text in (pdf, *others):
        assert all(part in text for part in ("B. Sample", "ORCID 0000-0002-1825-0097", "123456", "Machine-generated"))
    assert all(part in pdf for part in ("Zoë <b>Example", r"Lab #2 \input{x}", "*nobody* for $5"))
    assert not any("<b>Ex" in text for text in others)
    assert r"\input{x}" not in others[2]


@pytest.mark.parametrize("venue", ["lifesci", "prl"])
async def test_a_venues_files_are_signed(export, venue):
    texts, warnings = await export(venue)

    for text in texts:
        assert all(part in text for part in ("B. Sample", "D Unit", "0000-0002-1825-0097", "123456", "Machine-gen"))
    assert ("Smith A, Li B, Oak C." in texts[0] and "Smith A, Li B, Oak C." in texts[2]) == (venue == "lifesci")
    assert any("Background" in warning for warning in warnings) == (venue == "lifesci")


async def test_an_anonymous_venue_gets_none_of_it(export):
    for text in (await export("neurips"))[0]:
        assert "Anonymous" in text
        assert not any(part in text for part in ("Sample", "D Unit", "123456", "nobody"))


def test_jhep_gets_its_own_commands(paper):
    tex = LatexWriter(paper, find_venue("jhep", {})).render()

    assert r"\author[1,2]{Zoë" in tex
    assert r"\affiliation[1]{R\&D Unit}" in tex
    assert "\\author{B. Sample}\n" in tex


def test_a_style_sets_citations_and_references(paper):
    style = read_style(find_venue("lifesci", {}).folder / "style.csl").replace('"[" suffix="]"', '"(" suffix=")"')

    tex = LatexWriter(replace(paper, style=style), find_venue("article", {})).render()

    assert "It holds (1,2), as Smith et al.~(1) found." in tex
    assert r"2. Lab notes. doi:10.1000/a\_b" in tex


@pytest.mark.parametrize(
    ("style", "why"),
    [
        ("<html>", "no CSL style"),
        ('<style><info><link rel="independent-parent" href="elsewhere"/></info></style>', "points to another"),
        ('<style class="note"><citation/><bibliography/></style>', "footnotes"),
    ],
)
def test_a_style_that_cannot_be_used_is_refused(tmp_path, style, why):
    (tmp_path / "a.csl").write_text(style, encoding="utf-8")

    with pytest.raises(BadInput, match=why):
        read_style(tmp_path / "a.csl")
