"""Turns a person's files into text, strictly or for display, splits prose into sentences, and lists names."""

import codecs
import io
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from labwright.core.errors import BadInput

_CITATION_MARK = r"\s?\[@[^\[\]]*\]|\s?\[\d[\d,;\s–-]*\]|\^\d+|[⁰¹²³⁴-⁹]+"
_STOP = re.compile(
    rf"(?P<stop>[.!?؟।])[*_)\"'”’»]*+(?:(?:{_CITATION_MARK})+(?=\s+[^a-z\s]))?\s++(?=[^=,;:)])|[。！？]++[”’」』）]*+\s*"
)
_BRACKETS = re.compile(r"\([^()]{0,200}[^().!?]\)|\[[^\[\]]{0,200}\]")
_NEVER_LAST = re.compile(r"(?i:e\.g|i\.e|eg|ie|cf|vs|viz|approx|incl|excl|esp|figs?|eqn?s?)|Drs?|Mrs?|Ms|Prof|Mt|ca")
_ABBREVIATION = re.compile(
    r"(?:[^\W\d_]{1,2}\.-?)+[^\W\d_]{1,2}|[A-Z][b-df-hj-np-tv-xz]{1,4}"
    r"|(?i:al|etc|resp|tabs?|secs?|sect|refs?|suppl?|app|chap|ch|vols?|nos?|pp|eds?|exp|expt|alg|thm"
    r"|spp?|ssp|subsp|var|cv|bv|pv|str|ver|avg|est|std|dev|wt|conc|temp|ibid|inc|ltd|corp|co|bros|dept|univ|inst|natl"
    r"|assoc|govt?|gen|rev|sen|rep|col|capt|ave|calif|mol|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|bzw|vgl|abb)"
)
_BEFORE_A_NUMBER = re.compile(r"(?i:min|max|art|par|para|mod|ex|def|prop|lem|cor|p|c|n)")
_LABELS_A_LETTER = re.compile(r"(?i:\d|°|\b(?:group|arm|condition|method|model|appendix|panel|than))\s*$")
_OPENS_A_SENTENCE = re.compile(
    r"[\"“*_]*(?:The|This|That|These|Those|There|They|Their|It|Its|We|Our|An?|In|On|At|For|With|By|As|To|If|When|While"
    r"|Although|However|But|Yet|Thus|Therefore|Hence|Moreover|Furthermore|Finally|Here|Both|Each|All|Most|Some|Such"
    r"|After|Under|Since|Because|Overall|Then|Please|What|Why|How)[\s,]"
)

# The first part of a character, at the end of the bytes, by the byte-order mark.
_SPLIT_CHARACTER = {codecs.BOM_UTF16_LE: rb"(?s).[\xd8-\xdb]\Z", codecs.BOM_UTF16_BE: rb"(?s)[\xd8-\xdb].\Z"}
_SPLIT_IN_UTF_8 = rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z"


def decode(content: bytes, name: Path | str) -> str:
    """Decode what a person saved as UTF-8, UTF-16 or Windows-1252. Every line ends in a line feed."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        text = _detect_and_decode(content, name)
    else:
        if "\0" in text:  # UTF-16 without a byte-order mark, or no text
            text = _detect_and_decode(content, name)
    return io.StringIO(text.removeprefix("\ufeff"), newline=None).read()


def _detect_and_decode(content: bytes, name: Path | str) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False)
    # Nearly any bytes are cp1252, and a short file gives the library too little to rank by.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        raise BadInput(f"{name} is not text in UTF-8, UTF-16 or Windows-1252.", "Save it as UTF-8.")
    if match.encoding == "cp1252":
        as_utf8 = content.decode(errors="replace")
        if 0 < 2 * as_utf8.count("\ufffd") <= sum(not character.isascii() for character in as_utf8):
            line = as_utf8.count("\n", 0, as_utf8.index("\ufffd")) + 1
            raise BadInput(f"{name} mixes UTF-8 with another encoding, on line {line}.", "Type that line again.")
    return text


def read_user_text(path: Path) -> str:
    """Read a file that a person saved. `files.read_text` is for what Labwright or a program wrote."""
    try:
        return decode(path.read_bytes(), path)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error


def split_sentences(text: str, *, cautious: bool = False) -> list[str]:
    """Split a paragraph into sentences which, joined, are the text again.

    Where a full stop may be an abbreviation's, the sentence goes on: a claim is better checked with its neighbour than
    in part. A citation that follows the full stop stays with the sentence before it.

    `cautious` is for citing sentences: they go on after every abbreviation, and after any short name that may be one.
    """
    bracketed = {place for match in _BRACKETS.finditer(text) for place in range(*match.span())}
    stops = (stop for stop in _STOP.finditer(text) if stop.start() not in bracketed)
    ends = [stop.end() for stop in stops if _ends_a_sentence(stop, cautious)]
    return [text[start:end] for start, end in pairwise([0, *ends, len(text)]) if start < end]


def _ends_a_sentence(stop: re.Match[str], cautious: bool) -> bool:
    if not stop["stop"]:
        return True
    before, after = stop.string[max(stop.start() - 40, 0) : stop.start()], stop.string[stop.end() : stop.end() + 40]
    word = re.split(r"[\s(\[\"“‘*_—–]|(?<=\w\w)-", before)[-1]
    # pH, mRNA and no_till may open a sentence.
    goes_on = after[0] == "(" or (after[0].islower() and not re.match(r"[a-z]+[A-Z_\d]", after))
    if stop["stop"] != ".":
        return not goes_on
    if _NEVER_LAST.fullmatch(word) or re.fullmatch(r"\s*\d{1,2}(?:\.\d)*", before):  # the number of a list's item
        return False
    is_initial = len(word) == 1 and word.isalpha() and not _LABELS_A_LETTER.search(before[:-1])
    in_doubt = cautious and stop[0].strip() == "."  # a citation or a closing mark after the stop settles it
    if is_initial or word.endswith(".") or _ABBREVIATION.fullmatch(word):
        return not in_doubt and bool(_OPENS_A_SENTENCE.match(after))
    if in_doubt and len(word) <= 7 and word.isalpha() and word.istitle():
        return bool(_OPENS_A_SENTENCE.match(after))
    if after[0].isdigit() and _BEFORE_A_NUMBER.fullmatch(word):
        return False
    # A short word before a small letter is likely an abbreviation that is not listed.
    return not goes_on or (after[0] != "(" and (len(word) > 6 or not word.isalpha()))


def decode_for_showing(content: bytes) -> str:
    """Decode as `decode` does, but show what it refuses, with marks for the bad bytes.

    A binary file can be told by a null character in the result.
    """
    try:
        return decode(content, "")
    except BadInput:
        return io.StringIO(content.decode("utf-8-sig", "replace"), newline=None).read()


def read_for_showing(path: Path) -> str:
    return decode_for_showing(path.read_bytes())


def read_start(file: BinaryIO, most_bytes: int) -> tuple[str, bool]:
    """Return the text at the start of a file, and whether there is more."""
    content = file.read(most_bytes + most_bytes % 2)
    if cut := bool(file.read(1)):
        # Half a character would make the whole pass for another encoding.
        content = content[:-4] + re.sub(_SPLIT_CHARACTER.get(content[:2], _SPLIT_IN_UTF_8), b"", content[-4:])
    return decode_for_showing(content), cut


def without_accents(text: str) -> str:
    """Return a text in lower case and without accents, for a search that ignores both."""
    lower = text.casefold()
    if lower.isascii():
        return lower
    return "".join(char for char in unicodedata.normalize("NFKD", lower) if not unicodedata.combining(char))


def plural(count: int, noun: str) -> str:
    """Write a count with its noun, whose plural must end in s: "1 table", "2 tables"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def list_names(names: Sequence[str], most: int = 40, rest: str = "more") -> str:
    """Join the first `most` names with commas, and count the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} {rest}" if len(names) > most else "")
