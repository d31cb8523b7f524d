"""Finds the passages that best match a query."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rank_bm25 import BM25Plus

from labwright.literature.documents import Document

_WORDS, _STEP = 160, 120


@dataclass(frozen=True)
class Passage:
    source: str
    page: int
    text: str

    def __str__(self) -> str:
        return f"[{self.source}, page {self.page}] {self.text}"


def _terms(text: str) -> list[str]:
    # The first letters of a word stand in for its stem. Chinese and Japanese have no spaces, so go by character.
    return [word[:6] for word in re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.casefold())]


class Index:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._passages = [
            Passage(document.key, number, " ".join(words[start : start + _WORDS]))
            for document in documents
            for number, words in enumerate((page.split() for page in document.pages), start=1)
            for start in range(0, max(len(words) - (_WORDS - _STEP), 1), _STEP)
            if words
        ]
        terms = [_terms(passage.text) for passage in self._passages]
        self._ranking = BM25Plus(terms, delta=0) if any(terms) else None

    def search(self, query: str, limit: int = 5) -> list[Passage]:
        if self._ranking is None:
            return []
        scores = self._ranking.get_scores(_terms(query))
        return [self._passages[index] for index in (-scores).argsort(kind="stable")[:limit] if scores[index] > 0]
