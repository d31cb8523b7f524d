"""Where literature comes from."""

from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from labwright.core.schema import Record

ServiceName = Literal["openalex", "arxiv", "semantic_scholar", "crossref", "europe_pmc", "inspire"]


def _without_secrets(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address that starts with https:// or http://")
    if parts.username or parts.password or parts.query:
        raise ValueError("is saved with the run, so it must hold no key")
    return url.rstrip("/")


Address = Annotated[str, AfterValidator(_without_secrets)]


class LiteratureOptions(Record):
    offline: bool = False
    services: list[ServiceName] = list(get_args(ServiceName))
    openalex_url: Address = "https://api.openalex.org"
    arxiv_url: Address = "https://export.arxiv.org/api"
    semantic_scholar_url: Address = "https://api.semanticscholar.org/graph/v1"
    crossref_url: Address = "https://api.crossref.org"
    europe_pmc_url: Address = "https://www.ebi.ac.uk/europepmc/webservices/rest"
    inspire_url: Address = "https://inspirehep.net/api"
    doi_url: Address = "https://doi.org"
    service_seconds: PositiveFloat = 30
    service_pace: NonNegativeFloat = 1
    max_sources: PositiveInt = 20
    web_search: bool = True

    @field_validator("services", mode="before")
    @classmethod
    def _split_the_names(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @property
    def service_urls(self) -> dict[ServiceName, str]:
        """The address of each service that may be asked."""
        return {} if self.offline else {name: getattr(self, f"{name}_url") for name in self.services}
