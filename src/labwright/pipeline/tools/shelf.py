"""Tools for reading the user's papers."""

from collections.abc import Mapping
from functools import cached_property

from labwright.literature.documents import Document
from labwright.literature.search import Index
from labwright.models import Rejected, Tool

_MAX_PAGES = 5


class Shelf:
    def __init__(self, documents: Mapping[str, Document]) -> None:
        self._documents = documents

    @property
    def tools(self) -> list[Tool]:
        return [self.search_papers, self.read_paper] if self._documents else []

    @cached_property
    def index(self) -> Index:
        return Index(list(self._documents.values()))

    async def search_papers(self, query: str) -> str:
        """Find the passages of the supplied papers that best match some keywords."""
        return "\n\n".join(map(str, self.index.search(query))) or "No passage has any of these words."

    async def read_paper(self, source: str, first_page: int, last_page: int) -> str:
        """Read up to five pages of a supplied paper, by its key."""
        if source not in self._documents:
            raise Rejected(f"There is no source {source!r}. The keys are: {', '.join(self._documents)}.")
        pages = self._documents[source].pages
        numbers = range(max(first_page, 1), min(last_page, len(pages)) + 1)[:_MAX_PAGES]
        if not numbers:
            raise Rejected(f"{source} has pages 1 to {len(pages)}.")
        return "\n\n".join(f"[{source}, page {number} of {len(pages)}]\n{pages[number - 1]}" for number in numbers)
