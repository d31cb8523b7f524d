"""Reads the reviewers' files."""

import re
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.isolation import Unreadable
from labwright.core.text import split_sentences
from labwright.literature.documents import read_pages

MAX_CHARACTERS = 100_000
COMMENTS_FILE = "comments_on_the_paper.txt"
_COMMENT = re.compile(r"Comment (\d{1,6}), on ")
_PARAGRAPH_OR_ITEM = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*•#]|\(?\w{1,3}[.)])\s)")


def read_reviews(files: list[Path]) -> list[str]:
    reviews = [_read(file) for file in files]
    if sum(map(len, reviews)) > MAX_CHARACTERS:
        raise BadInput(f"The reviews are over {MAX_CHARACTERS:,} characters, which is the limit.")
    return reviews


def _read(file: Path) -> str:
    try:
        return ("\n" if file.suffix.lower() == ".pdf" else "").join(read_pages(file))
    except OSError as error:
        raise BadInput(f"The review {file} cannot be read: {error.strerror}.") from error
    except Unreadable as error:
        raise BadInput(f"The review {file} cannot be read: {error}.") from error


def passages_of(review: str) -> list[str]:
    """Split a review into sentences, which between them hold every word. A comment on the paper stays whole."""
    parts = _PARAGRAPH_OR_ITEM.split(review)
    sentences = (each for part in parts for each in ([part] if _COMMENT.match(part) else split_sentences(part)))
    return [" ".join(words) for sentence in sentences if (words := sentence.split())]


def comment_passage(number: int, about: str, text: str) -> str:
    """Write a comment on a part of the paper as one paragraph of COMMENTS_FILE, by which its answer is found again."""
    return " ".join(f"Comment {number}, on {about}: {text}".split()) + "\n\n"


def comments_in(file: str, passages: list[str]) -> list[int]:
    """Return the numbers of the comments on the paper among these passages of a review."""
    return [int(found[1]) for found in map(_COMMENT.match, passages) if found and file == COMMENTS_FILE]
