"""Reads the reviewers' files."""

import re
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.literature.documents import Unreadable, read_pages

MAX_CHARACTERS = 100_000
_BREAK = re.compile(r"(?<=[^\W\d]{3}[.!?])\s+|(?<=[。！？])|\n\s*\n|\n(?=\s*(?:[-*•#]|\(?\w{1,3}[.)])\s)")


def read_reviews(files: list[Path]) -> list[str]:
    reviews = [_read(file) for file in files]
    if sum(map(len, reviews)) > MAX_CHARACTERS:
        raise BadInput(f"The reviews are over {MAX_CHARACTERS:,} characters, which is the limit.")
    return reviews


def _read(file: Path) -> str:
    is_pdf = file.suffix.lower() == ".pdf"
    try:
        text = ("\n" if is_pdf else "").join(read_pages(file))
    except OSError as error:
        raise BadInput(f"The review {file} cannot be read: {error.strerror}.") from error
    except Unreadable as error:
        raise BadInput(f"The review {file} cannot be read: {error}.") from error
    if not is_pdf and ("\0" in text or "\ufffd" in text):
        raise BadInput(f"The review {file} is not in the UTF-8 encoding.", "Save it as UTF-8.")
    return text


def passages_of(review: str) -> list[str]:
    """Roughly its sentences. Between them they hold every word."""
    return [" ".join(words) for part in _BREAK.split(review) if (words := part.split())]
