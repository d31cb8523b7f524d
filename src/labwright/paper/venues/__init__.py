"""Finds and reads venues. Each is a folder with a venue.yaml and, if it has a layout of its own, a template."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from jinja2 import TemplateError
from pydantic import Field, PositiveInt, StringConstraints

from labwright.core.errors import BadInput
from labwright.core.files import read_text, slug
from labwright.core.records import read_user_record
from labwright.core.schema import Record
from labwright.core.templates import template_environment
from labwright.core.text import read_user_text

ARTICLE = "article"
RULES, TEMPLATE = "venue.yaml", "template.tex.j2"
_BUILT_IN = Path(__file__).parent
_PARTS = ("preamble", "title", "abstract", "body", "references")
# TeX is full of {{, {% and {#, so Jinja gets other signs.
_TEMPLATES = template_environment(
    sandboxed=True,
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    comment_end_string="#>",
    keep_trailing_newline=True,
    lstrip_blocks=False,
)


class VenueRules(Record):
    """A journal's or a conference's rules. The folder's name is its id.

    Class files, style files and logos in the folder go into `source.zip`, and a `style.csl` is its citation style. A
    `template.tex.j2` must place `preamble`, `title`, `abstract`, `body` and `references`, which ends with the
    supplement. It may also use:

    - `author`, one block with all the authors; or else `authors` (each with `name`, `orcid`, `email`, `affiliations`
      and their `numbers`), `affiliations` and `byline`.
    - `date`, and `style`, the name of the file that matched the first of `needs`.
    """

    format_version: Literal[1] = 1
    name: str = Field(min_length=1)
    abstract: list[str] = []
    """The parts of a structured abstract. The first draft is held to them."""
    sections: list[str] = []
    """The headings that the writer is given."""
    words: PositiveInt | None = None
    """The most in the main text. The writer is held to it."""
    pages: PositiveInt | None = None
    """The most in the main text, without references and supplement."""
    citations: Literal["numeric", "author-year"] = "numeric"
    anonymous: bool = False
    """Leave out the authors and their declarations."""
    columns: Literal[1, 2] = 1
    """With two, wide figures and tables span both."""
    line_numbers: bool = False
    needs: list[Annotated[str, StringConstraints(pattern=r"^[\w*][\w*.-]*$")]] = []
    """The class and style files that the template needs, from this folder, the kit or TeX Live. A name may hold `*`."""
    guidance: str = ""
    """Further rules for the writer."""

    @property
    def _labels(self) -> str:
        return " ".join(f"**{part}.**" for part in self.abstract)

    def abstract_fault(self, draft: str) -> str:
        """Say that a draft's abstract lacks the venue's structure, if it does."""
        abstract = re.split(r"(?m)^## ", f"{draft}\n## ")[1]
        if all(re.search(rf"(?im)^\W*{re.escape(part)}[*_]*[.:]", abstract) for part in self.abstract):
            return ""
        return f"For {self.name}, the abstract has paragraphs that open with {self._labels}"

    def brief(self) -> str:
        """Put the venue's rules into sentences for the writer's prompt."""
        said = []
        if self.sections:
            said.append(f"Its sections are: Abstract, {', '.join(self.sections)}.")
        if self.abstract:
            said.append(f"The abstract has a paragraph for each of these, which opens with it: {self._labels}")
        if self.words:
            said.append(f"It may have at most {self.words} words.")
        if self.pages:
            said.append(f"With its figures and tables it must fit in {self.pages} pages.")
        if self.anonymous:
            said.append("Review is anonymous: name no author, institution or funder, and cite no work as ours.")
        if self.guidance:
            said.append(self.guidance.strip())
        return " ".join([f"The paper is for {self.name}.", *said]) if said else ""


@dataclass(frozen=True)
class Venue:
    id: str
    folder: Path
    rules: VenueRules
    template: str

    def fill(self, **parts: object) -> str:
        try:
            return _TEMPLATES.from_string(self.template).render(parts)
        except TemplateError as error:
            raise BadInput(
                f"{self.folder / TEMPLATE} is not a valid template: {error}.", "See docs/extending.md."
            ) from error

    def as_article(self) -> "Venue":
        """This venue in the plain article layout, which needs no kit. The page limit no longer applies."""
        rules = self.rules.model_copy(update={"columns": 1, "needs": [], "pages": None})
        return Venue(self.id, _BUILT_IN / ARTICLE, rules, read_text(_BUILT_IN / ARTICLE / TEMPLATE))


def venue_folders(offered: Mapping[str, Path]) -> dict[str, Path]:
    """List our venues and those that a field offers, by id."""
    return {file.parent.name: file.parent for file in sorted(_BUILT_IN.glob(f"*/{RULES}"))} | dict(offered)


def find_venue(name: str, offered: Mapping[str, Path]) -> Venue:
    """Find a venue by its id, a field's or ours, or by the path of its folder. A year after an id is ignored."""
    folders = venue_folders(offered)
    plain = re.sub(r"[_-]?20\d\d$", "", name.lower())
    for known in (name, ARTICLE if plain == "generic" else plain):
        if known in folders:
            return _read(folders[known])
    path = Path(name).expanduser().resolve()
    if name and path.exists():
        return _read(path if path.is_dir() else path.parent)
    raise BadInput(f"There is no venue {name!r}.", f"Choose from {', '.join(folders)}, or give a venue's folder.")


def _read(folder: Path) -> Venue:
    file, has_layout = folder / RULES, (folder / TEMPLATE).is_file()
    rules = read_user_record(file, VenueRules, "does not describe a venue", "See docs/extending.md.")
    template = read_user_text((folder if has_layout else _BUILT_IN / ARTICLE) / TEMPLATE)
    venue = Venue(slug(folder.name) or "venue", folder, rules, template)
    filled = venue.fill(
        author="", authors=[], affiliations=[], byline="", date="", style="", **{part: f"\0{part}\0" for part in _PARTS}
    )
    if missing := [part for part in _PARTS if f"\0{part}\0" not in filled]:
        raise BadInput(f"{folder / TEMPLATE} has no place for the {missing[0]}.", f"Put << {missing[0]} >> in it.")
    return venue
