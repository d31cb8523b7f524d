"""A paper's front matter: the people who sign it, and their declarations. It never goes to a model."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BeforeValidator, Field, field_validator, model_validator

from labwright.core.errors import BadInput
from labwright.core.schema import Record, explaining
from labwright.core.text import read_user_text

_FORM = "It may have authors (each with name, affiliation, orcid, email), funding, ethics, acknowledgements, conflicts."


def _as_text(value: Any) -> Any:
    """Read an empty entry, a bare grant number or a list of paragraphs as text."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n\n".join(value)
    return "" if value is None else str(value).strip() if type(value) in (str, int) else value


_Text = Annotated[str, BeforeValidator(_as_text)]


class Author(Record):
    name: Annotated[_Text, Field(min_length=1)]
    affiliation: list[Annotated[_Text, Field(min_length=1)]] = []
    orcid: _Text = ""
    email: _Text = ""

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @field_validator("affiliation", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        return given if isinstance(given, list) else [given] if given else []

    @field_validator("orcid")
    @classmethod
    def _check_orcid(cls, given: str) -> str:
        """Check an ORCID by its last character (ISO 7064, MOD 11-2), and write it in groups of four."""
        if not given:
            return ""
        digits = re.sub(r"(?i)^(?:https?://)?(?:www\.)?orcid\.org/|[-–\s/]", "", given).upper()
        if not re.fullmatch("[0-9]{15}[0-9X]", digits):
            raise ValueError(f"{given} is no ORCID, which has four groups of four digits")
        total = sum(int(digit) * 2 ** (15 - place) for place, digit in enumerate(digits[:15]))
        if "0123456789X"[(12 - total % 11) % 11] != digits[15]:
            raise ValueError(f"the ORCID {given} fails its check digit, so it has been mistyped")
        return "-".join(re.findall("....", digits))

    @field_validator("email")
    @classmethod
    def _check_email(cls, given: str) -> str:
        if given and not re.fullmatch(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+", given):
            raise ValueError(f"{given} is no email address")
        return given

    @property
    def contact(self) -> str:
        return ", ".join(filter(None, [self.email, self.orcid and f"ORCID {self.orcid}"]))


class FrontMatter(Record):
    authors: list[Author] = []
    funding: _Text = ""
    ethics: _Text = ""
    acknowledgements: _Text = Field(default="", validation_alias=AliasChoices("acknowledgements", "acknowledgments"))
    conflicts: _Text = ""

    @model_validator(mode="after")
    def _has_no_orcid_twice(self) -> Self:
        orcids = [author.orcid for author in self.authors if author.orcid]
        if twice := next((orcid for orcid in orcids if orcids.count(orcid) > 1), None):
            raise ValueError(f"two authors have the ORCID {twice}")
        return self

    @property
    def affiliations(self) -> list[str]:
        return list(dict.fromkeys(place for author in self.authors for place in author.affiliation))

    def numbers_of(self, author: Author) -> str:
        """The numbers of an author's affiliations, as in "1,3"."""
        return ",".join(str(self.affiliations.index(place) + 1) for place in author.affiliation)

    @property
    def declarations(self) -> dict[str, list[str]]:
        """The paragraphs of each text that is given, by its heading."""
        texts = {
            "Ethics": self.ethics,
            "Funding": self.funding,
            "Conflicts of interest": self.conflicts,
            "Acknowledgements": self.acknowledgements,
        }
        return {heading: re.split(r"\n\s*\n", text) for heading, text in texts.items() if text}


def read_front_matter(path: Path) -> FrontMatter:
    """Read and check a YAML file of front matter."""
    from labwright.core.records import parse_yaml

    content = parse_yaml(read_user_text(path), path)
    if not isinstance(content, dict):
        raise BadInput(f"{path} holds no front matter.", _FORM)
    with explaining(f"{path} is not valid front matter", _FORM):
        return FrontMatter.model_validate(content)
