"""Replaces the values of private columns by keyed pseudonyms, before any file is copied into a run.

A pseudonym is an HMAC of the value, whatever its letter case or leading zeros. A value that could be nothing else (a
code of five characters or three digits, a longer number, a full name) is also replaced under other headings, and in
titles, file names, code, questions, advice and reviews. Code that has such a number without quotation marks is refused,
since it would no longer match.
"""

import base64
import hashlib
import hmac
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from labwright.core.env import home
from labwright.core.errors import BadInput
from labwright.core.run_folder import Pseudonyms, RunFolder, RunState
from labwright.pipeline.blinding.machine import machine_key
from labwright.pipeline.intake.column_files import NUMBER, Column, ColumnFile, open_columns, rewrite_text
from labwright.pipeline.intake.inputs import Inputs
from labwright.pipeline.intake.private_columns import judge_columns
from labwright.pipeline.table_files import FORMATS, key_of, read_tables
from labwright.pipeline.tools.identifiers import BIRTH_DATES, FREE_TEXT, PSEUDONYM, SAMPLE, identifies

REPLACED = "Replaced by pseudonyms (--keep COLUMN keeps one)"
MENTIONS = "Copied with pseudonyms where they mention such a value"
DOUBTFUL = "Left as they are, though they may identify people (--private COLUMN replaces one)"
UNREAD = "Not searched for columns that identify people, because of their format"

_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", ".", "-", "?"}
_NO_VALUE = re.compile(
    rf"{PSEUDONYM.pattern}|# .*|(?i:(?:grand |sub)?totals?|sum|mean|average|median|sd|all|unknown):?"
)
_WORD = re.compile(r"\d+\.\d+|[^\W_]+")
_DATE = re.compile(r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\w{1,3}\2\d{2,4})(?: [\d:]+)?")
_PLAIN_TABLES = ".parquet .pq .feather .arrow .dta .sav .sas7bdat .xpt .pkl .pickle .sqlite .db .h5ad .dbf"
_COMPRESSED = ".zip .gz .bz2 .xz .zst .tgz .7z .rds .rda .rdata .xlsb .zsav"
_PROSE = (".md", ".rst", ".pdf", ".html", ".docx")
_OF_ONE_HEADER = 50
"""How many files with the same header are enough to judge its columns."""


def pseudonymise(inputs: Inputs, private: Sequence[str] = (), keep: Sequence[str] = ()) -> Pseudonyms:
    """Point `inputs` at copies with pseudonyms in the `private` columns and in those that identify people."""
    private, keep = ([names] if isinstance(names, str) else list(names) for names in (private, keep))
    if both := [name for name in private if _name(name) in map(_name, keep)]:
        raise BadInput(f"{both[0]!r} is given to both --private and --keep.")
    record = Pseudonyms(named=private, kept=keep)
    intake = _Intake(inputs, record, {})
    intake.require_named_columns()
    intake.rewrite()
    return record


def identifying_headings(inputs: Inputs) -> tuple[set[str], set[str]]:
    """Return the headings of the columns that get pseudonyms by default, and of those that only may identify people."""
    record = Pseudonyms()
    return _Intake(inputs, record, {}).chosen_headings(), set(record.doubtful)


def pseudonymise_again(state: RunState, inputs: Inputs) -> None:
    """Do the same to a run's new data, so that a value gets the pseudonym that it had before."""
    if (record := state.pseudonyms) is None:  # Its old data have the real values, which the new must match.
        return
    if record.key and record.key != _fingerprint(machine_key()):
        raise BadInput(
            f"This run's pseudonyms were made with a key that {home()} does not hold, so new data would not match.",
            "Use the machine and the LABWRIGHT_HOME on which the run was started.",
        )
    every = [heading for headings in record.columns.values() for heading in headings]
    before = {name: record.columns.get(name, [] if name in state.inputs else every) for name in inputs.files}
    _Intake(inputs, record, before).rewrite()


def with_pseudonyms(text: str, folder: RunFolder) -> str:
    """Put a run's pseudonyms in a later text. The real values are gone, so each phrase is tried against its data."""
    record = folder.state.pseudonyms
    if not (record and record.key and record.key == _fingerprint(key := machine_key())):
        return text
    known: set[str] = set()
    for path in (folder.inputs / name for name in record.columns if name in folder.state.inputs):
        file = read_tables(path, path.name)
        cells = str([table.rows for table in file.tables]) if file else path.read_bytes().decode(errors="replace")
        known.update(PSEUDONYM.findall(cells))
    words = [word.strip(".,;:?!()[]#\"'“”‘’").removesuffix("'s") for word in text.split()]
    phrases = {" ".join(words[start : start + length]) for start in range(len(words)) for length in range(1, 7)}
    phrases.update(_WORD.findall(text), re.findall(r"[\w-]+", text))  # as in MRN:4400137
    found = {phrase: _pseudonym(key, phrase) for phrase in phrases if _is_distinctive(phrase, 1)}
    return _Mentions({_words(phrase): name for phrase, name in found.items() if name in known}).replace(text)


@dataclass
class _Mentions:
    """Finds, in any text, those private values that could be nothing else: codes, long numbers and full names."""

    pseudonyms: dict[tuple[str, ...], str]
    """By the value's words."""

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        lengths = defaultdict(set)
        for words in self.pseudonyms:
            lengths[words[0]].add(len(words))
        return {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def __contains__(self, value: str) -> bool:
        return _words(value) in self.pseudonyms

    def replace(self, text: str, program: Path | None = None) -> str:
        """Put pseudonyms in a text. In a `program`, one cannot stand for a bare number."""
        words = _words(text)
        if self._lengths.keys().isdisjoint(words):
            return text
        spans, parts, done = [found.span() for found in _WORD.finditer(text)], [], 0
        for place, (start, _) in enumerate(spans):
            phrases = (words[place : place + length] for length in self._lengths.get(words[place], ()))
            if start < done or not (phrase := next((each for each in phrases if each in self.pseudonyms), None)):
                continue
            end = spans[place + len(phrase) - 1][1]
            if program and text[start:end].isdigit() and _is_bare(text, start, end):
                raise BadInput(
                    f"{program}, line {text.count(chr(10), 0, start) + 1}, has a number from a private column, "
                    "which would no longer match the data.",
                    "Put it in quotation marks, so that it gets its pseudonym too, or give the column to --keep.",
                )
            parts += [text[done:start], self.pseudonyms[phrase]]
            done = end
        return "".join(parts) + text[done:]


class _Intake:
    """One pass over a run's files. `before` has, for a file, the headings that the run has replaced already."""

    def __init__(self, inputs: Inputs, record: Pseudonyms, before: dict[str, list[str]]) -> None:
        self._inputs, self._record, self._before = inputs, record, before
        self._files = {name: path for name, path in inputs.files.items() if not name.startswith("papers/")}
        self._named, self._kept = set(map(_name, record.named)), set(map(_name, record.kept))
        self._headings: dict[str, set[str]] = {}
        """Of each file whose columns can be read."""
        self._chosen: dict[str, set[tuple[str, str]]] = defaultdict(set)
        """For a file, the table and heading of each column to replace."""
        self._values: dict[str, set[str]] = defaultdict(set)
        """Of the chosen columns, by heading."""
        self._doubtful: list[str] = []
        self._choose()

    def chosen_headings(self) -> set[str]:
        return {heading for chosen in self._chosen.values() for _, heading in chosen}

    def require_named_columns(self) -> None:
        known = {heading for headings in self._headings.values() for heading in headings}
        for flag, names in (("--private", self._record.named), ("--keep", self._record.kept)):
            for name in (name for name in names if _name(name) not in map(_name, known)):
                raise BadInput(
                    f"{flag} names {name!r}, and no table in JSON, {FORMATS} has that column.",
                    f"There are: {', '.join(map(repr, sorted(known)[:40]))}." if known else "Give the data as such.",
                )

    def rewrite(self) -> None:
        for name, path in self._files.items():
            self._refuse_or_note_unread(name, path)
        if self._chosen:
            self._replace()
        replaced = {heading for headings in self._record.columns.values() for heading in headings}
        for heading in (heading for heading in self._doubtful if heading not in replaced):
            self._inputs.note(DOUBTFUL, heading)

    def _replace(self) -> None:
        self._key = machine_key()
        self._record.key = _fingerprint(self._key)
        opened = {name: self._open(name) for name in self._chosen}
        pseudonyms: dict[tuple[str, ...], str] = {}
        for name, file in opened.items():
            for column in (column for column in file.columns if self._is_chosen(name, column)):
                values = present_values(set(column.values))
                self._values[_name(column.heading)] |= set(map(_canonical, values))
                if _kind_of(column) not in (BIRTH_DATES, FREE_TEXT):
                    pseudonyms |= {
                        _words(v): _pseudonym(self._key, v) for v in values if _is_distinctive(v, len(values))
                    }
        mentions = _Mentions(pseudonyms)
        for name, path in self._files.items():
            self._rewrite_file(name, path, opened.pop(name, None), mentions)
        self._inputs.replace_mentions = mentions.replace

    def _choose(self) -> None:
        """Choose columns by the start of each file. Files with the same header are judged as one."""
        alike: dict[tuple[str, ...], list[tuple[str, str, list[Column]]]] = defaultdict(list)
        for name, path in self._files.items():
            if file := open_columns(name, path, self._inputs.scratch, self._record.named, only_start=True):
                self._headings[name] = {column.heading for column in file.columns}
                for table in filter(None, file.tables):
                    same = alike[tuple(column.heading for column in table)]
                    same.append((name, table[0].table, table if len(same) < _OF_ONE_HEADER else []))
        settled = set(map(_name, self._record.doubtful))
        for header, tables in alike.items():
            pooled = zip(*(table for *_, table in tables if table), strict=True)
            samples = [(parts[0].label, _sample([v for part in parts for v in part.values])) for parts in pooled]
            judged = judge_columns(samples)
            for place, heading in enumerate(header):
                if _name(heading) in self._kept:
                    continue
                is_sure = _name(heading) in self._named or (judged.get(place) and _name(heading) not in settled)
                for name, sheet, _ in tables:
                    if is_sure or _name(heading) in map(_name, self._before.get(name, ())):
                        self._chosen[name].add((sheet, heading))
                if place in judged and not is_sure and heading not in self._record.doubtful:
                    self._record.doubtful.append(heading)
                    self._doubtful.append(heading)

    def _is_chosen(self, name: str, column: Column) -> bool:
        return _name(column.heading) in self._named or (column.table, column.heading) in self._chosen.get(name, ())

    def _open(self, name: str) -> ColumnFile:
        path = self._files[name]
        if (file := open_columns(name, path, self._inputs.scratch, self._record.named)) is None:
            headings = ", ".join(sorted({repr(heading) for _, heading in self._chosen[name]}))
            raise BadInput(
                f"{path} cannot be rewritten with pseudonyms for {headings}.",
                f"Save it as JSON, {FORMATS}. To use a column's real values, give it to --keep.",
            )
        file.require_sound()
        return file

    def _refuse_or_note_unread(self, name: str, path: Path) -> None:
        """Refuse data that may hold a named column where it cannot be replaced."""
        suffix = path.suffix.lower()
        if name.startswith("code/") or suffix in _PROSE or (name in self._headings and suffix != ".json"):
            return
        is_compressed, is_table = suffix in _COMPRESSED.split(), suffix in _PLAIN_TABLES.split()
        for column in self._record.named:
            is_unseen = _name(column) not in map(_name, self._headings.get(name, ()))
            if is_compressed or (is_unseen and _has_heading(path, column, is_binary=is_table)):
                raise BadInput(
                    f"{path} may hold the private column {column!r}, and cannot be rewritten.",
                    f"Give its tables as {FORMATS}, or leave it out.",
                )
        if is_compressed or is_table or suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
            self._inputs.note(UNREAD, name)

    def _rewrite_file(self, name: str, path: Path, file: ColumnFile | None, mentions: _Mentions) -> None:
        kind, _, rest = name.partition("/")
        new_name = f"{kind}/{mentions.replace(rest)}"
        target = self._inputs.scratch / "rewritten" / new_name
        if file is None and name in self._headings:
            with suppress(BadInput):  # Its faults matter only if it has a column to replace.
                file = open_columns(name, path, self._inputs.scratch, self._record.named)
            start = None if file else open_columns(name, path, self._inputs.scratch, (), only_start=True)
            for column in start.columns if start else ():
                if self._joins(column, mentions):
                    self._chosen[name].add((column.table, column.heading))
                    self._open(name)
        replaced = []
        if file is None:
            program = path if kind == "code" and path.suffix.lower() not in (*_PROSE, ".txt") else None
            changed = rewrite_text(path, target, lambda text: mentions.replace(text, program))
        else:
            changed = file.change_the_rest(mentions.replace)
            for column in (column for column in file.columns if _name(column.heading) not in self._kept):
                values, changes = set(column.values), {}
                if self._is_chosen(name, column) or self._joins(column, mentions):
                    file.require_sound()
                    births = _kind_of(column) == BIRTH_DATES
                    changes = {value: _pseudonym(self._key, value, births) for value in present_values(values)}
                    replaced.append(mentions.replace(column.heading))
                texts = (value for value in values - changes.keys() if not NUMBER.fullmatch(value))
                changes |= {text: new for text in texts if (new := mentions.replace(text)) != text}
                column.change(changes)
                changed |= bool(changes)
            if changed:
                file.write(target)
        if replaced:
            self._record.columns[new_name] = list(dict.fromkeys(replaced))
            said = self._inputs.left_out.get(REPLACED, [])
            for heading in (heading for heading in self._record.columns[new_name] if heading not in said):
                self._inputs.note(REPLACED, heading)
        elif changed or new_name != name:
            self._inputs.note(MENTIONS, new_name)
        del self._inputs.files[name]
        if new_name in self._inputs.files:
            raise BadInput(f"{path} and {self._inputs.files[new_name]} would get the same pseudonym.", "Rename one.")
        self._inputs.files[new_name] = target if changed else path

    def _joins(self, column: Column, mentions: _Mentions) -> bool:
        """Whether a column holds a chosen one's values, under the same heading or another."""
        values = present_values(set(column.values))
        if _name(column.heading) in self._kept:
            return False
        if (same := self._values.get(_name(column.heading))) and not same.isdisjoint(map(_canonical, values)):
            return True
        sample = sorted(values)[:: 1 + len(values) // SAMPLE]
        return 3 * sum(value in mentions for value in sample) > len(sample)


def _pseudonym(key: bytes, value: str, is_birth: bool = False) -> str:
    """Return a value's pseudonym. That of a date of birth keeps the year, from which an age can be had."""
    digest = hmac.digest(key, f"pseudonym {_canonical(value)}".encode(errors="replace"), "sha256")
    year = re.search(r"(?<!\d)(?:18|19|20)\d\d(?!\d)|^(?:19|20)\d\d(?=[01]\d[0-3]\d$)", value) if is_birth else None
    return f"{f'born{year[0]}' if year else 'id'}_{base64.b32encode(digest).decode()[:12].lower()}"


def _fingerprint(key: bytes) -> str:
    return hashlib.sha256(b"fingerprint " + key).hexdigest()[:16]


def _name(heading: str) -> str:
    return re.sub(r"[\s_.-]", "", heading.casefold())


def _canonical(value: str) -> str:
    """Spell a value in one way, whichever program saved it: 0042, 42 and 42.0 are the same."""
    whole = re.fullmatch(r"0*(\d+?)(?:\.0+)?", value)
    return whole[1] if whole else key_of(value).removesuffix(" 00:00:00")


def _words(text: str) -> tuple[str, ...]:
    return tuple(_canonical(word) if word[0].isdigit() else word.casefold() for word in _WORD.findall(text))


def present_values(values: Iterable[str]) -> list[str]:
    """Leave out gaps and pseudonyms, and a total's label or a comment, which must not come to look like a person."""
    return [value for value in values if value not in _MISSING and not _NO_VALUE.fullmatch(value)]


def _sample(values: list[str]) -> list[str]:
    present = present_values(values)
    return present[:: 1 + len(present) // SAMPLE]


def _kind_of(column: Column) -> str | None:
    values = _sample(column.values)
    are_dates = all(map(_DATE.fullmatch, values))
    return identifies(column.label or ("born" if are_dates else ""), values)


def _is_distinctive(value: str, among: int) -> bool:
    """Whether a value, one of so many, is unlikely to mean anything else. White, C50 and 20000 may."""
    words = _words(value)
    if NUMBER.fullmatch(value):
        digits = _canonical(value)
        return digits.isdigit() and len(digits) >= max(5, len(str(among)) + 2) and not digits.endswith("000")
    if _DATE.fullmatch(value):
        return False
    if any(map(str.isdigit, value)) or "@" in value:
        return bool(words) and (len(value) >= 5 or sum(map(str.isdigit, value)) >= 3)
    return 2 <= len(words) <= 6 and sum(word[0].isupper() for word in _WORD.findall(value)) >= 2


def _is_bare(text: str, start: int, end: int) -> bool:
    """Whether a number in a program stands outside quotation marks and comments."""
    line = text[text.rfind("\n", 0, start) + 1 : start]
    return not ("#" in line or line.count('"') % 2 or line.count("'") % 2) and text[end : end + 1] != "_"


def _has_heading(path: Path, heading: str, *, is_binary: bool) -> bool:
    """Whether a file has a column's name: anywhere if it is a binary table, and else in its first line or quoted."""
    name = re.escape(heading.encode())
    pattern = re.compile(name if is_binary else rb"(?i)\A[^\n\0]*\b%s\b|[\"<]%s[\">]" % (name, name))
    with path.open("rb") as file:
        start = file.read(10**6)
        file.seek(max(0, path.stat().st_size - 10**6))  # Parquet names its columns last.
        return bool(pattern.search(start) or (is_binary and pattern.search(file.read())))
