"""Finds a free copy of a work, and reads it."""

import asyncio
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin
from xml.etree import ElementTree

from labwright.core.env import home
from labwright.core.files import hash_value, write_text
from labwright.core.isolation import Unreadable
from labwright.core.settings import LiteratureOptions
from labwright.literature.documents import read_pages
from labwright.literature.fetch import NotFetched, download
from labwright.literature.identity import words
from labwright.literature.merge import merge_into
from labwright.literature.sources.client import SOURCES, Services, is_titled
from labwright.literature.sources.work import Work

_MAX_MB = 50
_SECONDS = 90
_TRIES = 3


@dataclass(frozen=True)
class Copy:
    url: str
    path: Path
    """In the cache."""
    pages: list[str]


async def with_copies(work: Work, services: Services) -> Work:
    """Ask other sources for a work's abstract and free copies, if it lacks them, and return it with those added."""
    if work.abstract and (work.open_access or work.arxiv):
        return work
    among = [name for name, source in SOURCES.items() if source.knows_copies and name not in work.services]
    if work.doi or work.arxiv:
        answers = await services.by_doi(work.doi or f"10.48550/arxiv.{work.arxiv}", among=among)
    else:
        answers = await services.by_title(work.title, among=among)
    # A wrong DOI in a bibliography would bring another paper's text.
    others = [other for answer in answers for other in answer.works if is_titled(other, work.title)]
    return merge_into(work, others)


class FullTextFetcher:
    def __init__(self, settings: LiteratureOptions) -> None:
        self._settings = settings
        self._servers: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def fetch(self, work: Work) -> Copy:
        """Download and read a free copy of the work. Raises NotFetched, with what went wrong at each address."""
        reasons = []
        for url, suffix in self._addresses(work):
            path = home() / "cache" / "copies-v1" / f"{hash_value(url)}{suffix}"
            try:
                if not path.exists():
                    await self._download(url, path)
                return Copy(url, path, _read(path, work))
            except (NotFetched, Unreadable) as error:
                path.unlink(missing_ok=True)
                reasons.append(f"{_server(url)}: {error}")
        raise NotFetched("; ".join(reasons) or "no free copy is known")

    def _addresses(self, work: Work) -> list[tuple[str, str]]:
        """The addresses and suffixes of a work's copies, surest first. Europe PMC's has no pages or figures."""
        services = self._settings.service_urls
        urls = work.open_access[:_TRIES] if services else []
        if work.arxiv and "arxiv" in services:
            urls = [urljoin(services["arxiv"], f"/pdf/{work.arxiv}"), *urls]
        found = [(url, ".pdf") for url in urls]
        if re.fullmatch(r"PMC\d+", number := work.services.get("europe_pmc", "")) and "europe_pmc" in services:
            found.append((f"{services['europe_pmc']}/{number}/fullTextXML", ".xml"))
        return found

    async def _download(self, url: str, path: Path) -> None:
        """Download a file, one at a time from each server, with a second's rest after each."""
        async with self._servers[_server(url)]:
            await download(url, path, max_mb=_MAX_MB, seconds=_SECONDS, trusted=self._settings.service_urls.values())
            await asyncio.sleep(self._settings.service_pace)


def _server(url: str) -> str:
    return url.partition("//")[2].partition("/")[0]


def _read(path: Path, work: Work) -> list[str]:
    pages = read_pages(_as_text(path) if path.suffix == ".xml" else path)
    title, front = set(words(work.title)), set(words(" ".join(pages[:3])))
    # Mathematics in a title is spelt differently in print, so not every word will be there.
    if len(title & front) < 0.7 * len(title):
        raise Unreadable("it is another document")
    return pages


def _as_text(path: Path) -> Path:
    try:
        article = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise Unreadable("it is broken") from error
    for element in article.iter():
        # Without a gap the cells of a table, or a base and its exponent, would read as one number.
        if element.tag in ("sup", "xref"):
            element.text = f" {element.text or ''}"
        elif element.tag not in ("italic", "bold", "sub", "sc"):
            element.tail = ("\n" if element.tag in ("p", "title", "tr") else " ") + (element.tail or "")
    write_text(text := path.with_suffix(".txt"), "".join(article.itertext()))
    return text
