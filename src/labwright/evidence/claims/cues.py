"""Reads the words next to a number for hints of which statistic it is. They only narrow a search."""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import lru_cache

from labwright.evidence.claims.names import CONDITION, METRIC, NamedSentence
from labwright.evidence.claims.printed import NUMBER, Printed

_C, _M = f"[{CONDITION}]+", f"[{METRIC}][{METRIC}\\s_-]*"
_NO_RESULT = re.compile(
    r"(?:\b(?:tables?|fig(?:ure)?s?|sections?|sec|eq(?:uation)?s?|appendix|chapter|experiment|step|version|seeds?)\b\.?|§)"
    r"\s*\(?\d+(?:\.\d+)*(?:(?:\s+and\s+|-)\d+(?:\.\d+)*)?(?![\d.]*\s?%)"
    r"|\b\d+(?:\.\d+){2,}|\b(?:19|20)\d\d[a-z]\b|(?<!\d )\(\d\d?\)|(?<=\b[tF])\([\d.,; ]+\)|\bpp?\.\s\d+(?:-\d+)?"
    r"|\b\d\d\s?%(?=\s*\(?(?:CI|confidence))",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<!\d[.,])\b(?:19|20)\d\d\b(?![.,]\d)")
_CITATION = re.compile(r"\[\d+(?:\s*[,;-]\s*\d+)*\]")
_INTERVAL = r"\bCIs?\b|confidence|interval"
_SD, _SEM = r"\bs\.?d\b|\bstd|deviation", r"\bs\.?e\.?m?\b|standard\s+err"
_NOT_COMPUTED = r"\bIQR|quartile|percentile|varia(?:nce|tion)|(?:\b[tFzdrUW]|[ηχω]\S{0,4})\s*[(=]\s*$"
_JOINED = r"\s*(?:[,;-]|to|and)\s*$"
_REPLICATES = r"seeds|runs|replicat\w+|repetitions|repeats|trials|conditions"
_RIVAL = r"than|over|above|below|versus|vs\.?|against|beat\w*|outperform\w*|(?:compared|relative)\s+\w+"
GROUP = r"(?:condition|group|arm|treatment|method)"

SPREADS = {"sd", "sem", "ci_margin", "diff_sd", "diff_sem", "diff_ci_margin"}
BOUNDS = {"ci_low", "ci_high", "diff_ci_low", "diff_ci_high"}
DIFFERENCES = {"diff", "change"}
_LABELS = {"M": {"mean", "diff"}, "Mdn|Md": {"median"}, "MD|M[ _]?diff": {"diff"}}
"""APA's symbols."""
_STATISTICS = {
    r"\bmeans?\b|averag|Δ|differen|\bgap|\bgain|improvement": {"mean"},
    r"median": {"median"},
    r"\b(?:rang|m(?:in|ax)(?:imum)?\b|best|worst|peak|lowest|highest|from|between)": {"min", "max", "range", "mean"},
    _SD: {"sd", "diff_sd"},
    _SEM: {"sem", "diff_sem"},
}


@dataclass
class Number:
    printed: Printed
    start: int
    end: int
    before: str
    """The words back to the number before it."""
    after: str
    condition: str | None = None
    """The one condition that the wording ties it to."""

    def follows(self, pattern: str) -> bool:
        return says(rf"(?:{pattern})\s*$", self.before[-120:])

    def precedes(self, pattern: str) -> bool:
        return says(rf"^\s*(?:{pattern})", self.after)

    @property
    def is_beside_a_metric(self) -> bool:
        joint = rf"(?:\([^()]*\)|[\s:=(]|\b(?:of|for|with|under|the|was|is|were|reached)\b|[{CONDITION}])*"
        in_a_group = rf"(?:in|among)\s+(?:the\s+)?{_C}(?:\s+{GROUP})?\s+(?:was|is|were|reached|averaged)"
        is_after = self.follows(_M + joint) or self.follows(_M + in_a_group)
        return is_after or (self.printed.percent and self.precedes(rf"(?:mean\s+)?{_M}"))

    @property
    def is_labelled(self) -> bool:
        """Whether the number follows a statistic's label, as in "M = 3" or "(SD 1)"."""
        return self.follows(
            rf"(?:\b(?:M|Mdn?|mean|median|SD|SEM?)(?:[\s_]*{_C})?\s*[=:]|[(,;]\s*(?:M|Mdn|mean|median|SD|SEM?))"
        )

    @property
    def is_a_setting(self) -> bool:
        whole = self.printed.step >= 1 and self.follows(r"\b(?:for|after|every|at|with|using|on|first|last|within)")
        return not self.is_labelled and (
            whole or self.follows(r"=|\b(?:rate|size|weight|decay|threshold|level|dose|probability)(?:\s+of)?")
        )

    @property
    def is_a_limit(self) -> bool:
        return self.follows(
            r"[<>]|\b(?:(?:more|less)\s+than|at\s+(?:least|most)|above|below|over|under|within|exceed\w*)"
        )

    @property
    def is_rough(self) -> bool:
        return self.follows(r"≈|\b(?:about|around|roughly|nearly|almost|approximately)")


@lru_cache(maxsize=1024)
def says(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


def find_numbers(named: NamedSentence, start: int, marks: Set[str], sizes: list[float]) -> list[Number]:
    """Find a sentence's numbers from `start` on, leaving out years, citations and the numbers of sections.

    `marks` are the paper's decimal marks, and `sizes` the means of the metrics that the sentence names.
    """
    text = _NO_RESULT.sub(lambda match: " " * len(match[0]), named.text)
    if not says(_INTERVAL, text):
        text = _CITATION.sub(lambda match: " " * len(match[0]), text)
    text = _YEAR.sub(lambda year: year[0] if _may_be_measured(year, sizes) else " " * len(year[0]), text)
    if "," not in marks:  # an interval with no space in it
        text = re.sub(r"(?<=[\[(])(-?\d+),(?=\d\d?[\])])", r"\1;", text)
    matches = list(NUMBER.finditer(text, start))
    ends = [0, *(match.end() for match in matches)]
    starts = [*(match.start() for match in matches), len(text)]
    return [
        Number(
            Printed.of(match, marks), *match.span(), text[ends[n] : match.start()], text[match.end() : starts[n + 1]]
        )
        for n, match in enumerate(matches)
    ]


def _may_be_measured(year: re.Match[str], sizes: list[float]) -> bool:
    before, after = year.string[: year.start()][-40:], year.string[year.end() :]
    is_stated = says(r"(?:\b(?:was|were|is|of|reached|averaged)|[=:])\s*$", before) or says(r"^\s*(?:±|\(S[DE])", after)
    return is_stated and any(size / 2 < int(year[0]) < size * 2 for size in sizes)


def rivals(named: NamedSentence) -> list[str]:
    """List the conditions that a sentence compares against, as B in "5 points over B"."""
    pattern = rf"\b(?:{_RIVAL})\s+(?:the\s+)?$"
    return [name for place, name in named.conditions.items() if says(pattern, named.text[:place][-40:])]


def claims_a_difference(number: Number) -> bool:
    """Whether the words give a number as a gap between conditions, as in "by 3" or "3 ms faster"."""
    named = r"Δ|differen(?:ce|t by)|\bgap\b|\bgain|\bMD\b|advantage|(?:improvement|increase|decrease|reduction|drop) of"
    stems = "high|low|fast|slow|long|short|bett|larg|small|great|few"
    comparative = rf"(?:\S+\s+){{0,2}}(?:more|less|worse|above|below|(?:{stems})er)\b"
    is_an_end = number.follows(r"\b(?:to|from)")
    return number.follows(r"\bby(?:\s+(?:about|only|roughly))?") or (
        not is_an_end
        and (says(named, number.before) or number.precedes(rf"(?![,;(]){comparative}|(?:percentage )?points"))
    )


def claimed_statistics(number: Number, cued: set[str] | None, is_a_difference: bool) -> set[str]:
    """Return the statistics that a reader would take a number for, out of the wider set that `cued` allows."""
    if cued and cued <= SPREADS:
        kind = next(kind for kind in ("sd", "sem", "ci_margin") if {kind, f"diff_{kind}"} & cued)
        return {f"diff_{kind}" if is_a_difference else kind}
    if cued == BOUNDS:
        end = "ci_high" if re.match(_JOINED, number.before) else "ci_low"
        return {f"diff_{end}" if is_a_difference else end}
    if is_a_difference:
        return DIFFERENCES if number.printed.percent else {"diff"}
    words = {
        r"median|\bMdn?\b": {"median"},
        r"\bmeans?\b|averag": {"mean"},
        r"\bmax(?:imum)?\b|peak": {"max"},
        r"\bmin(?:imum)?\b": {"min"},
        r"\brang": {"min", "max", "range"},
    }
    return next(
        (names for cue, names in words.items() if says(cue, number.before) and names & (cued or names)), {"mean"}
    )


def cued_statistics(number: Number, previous: set[str] | None, context: str) -> set[str] | None:
    """Return the statistics that the words around a number allow it to be, or None if they do not say."""
    if number.follows(r"\bp(?:[\s-]*values?)?\s*(?:of|was|is|[=<>≈:])[\s<>]*"):
        return {"p"}
    if says(_NOT_COMPUTED, number.before) or (previous == {"other"} and re.match(_JOINED, number.before)):
        return {"other"}
    for label, statistics in _LABELS.items():
        if re.search(rf"\b(?:{label})(?:[\s_]*{_C})?\s*[=:]?\s*$", number.before):
            return statistics
    is_bracketed = bool(re.fullmatch(r"\s*(?:[^\s(]{1,8}\s)?[(\[]\s*", number.before)) and number.precedes(r"[)\]]")
    if number.follows("±") or (is_bracketed and says(f"{_SD}|{_SEM}", context)):
        kinds = [kind for kind, cue in (("sd", _SD), ("sem", _SEM), ("ci_margin", _INTERVAL)) if says(cue, context)]
        return {prefix + kind for kind in kinds for prefix in ("", "diff_")} or SPREADS
    if number.printed.text.isdigit():
        if number.precedes(r"(?:out\s+)?of\s+(?:the\s+)?$"):
            return {"wins"}
        counted = number.follows(r"\bn\s*[=:]") and number.precedes(r"[^\w\s]|$|per\b")
        counted |= number.precedes(
            rf"(?:[a-z]+\s+){{0,2}}(?:(?:{_REPLICATES})\b(?!\s+(?:per|in each)\b)|(?:per|in each)\s+{GROUP})"
        )
        if counted or previous == {"wins"}:
            return {"n"} if counted else {"n", "wins"}
    opens = says(_INTERVAL, number.before) or (says(_INTERVAL, context) and number.follows(r"[\[(]"))
    if (opens and number.precedes(_JOINED)) or (previous == BOUNDS and re.match(_JOINED, number.before)):
        return BOUNDS
    if number.precedes(r"(?:percentage[\s-]+)?points?\b|pp\b"):
        return {"diff", *BOUNDS}
    if number.precedes(r"times\b|-?fold\b(?!\s+cross)|[×x](?!\w)") or number.follows(r"\bfactor\s+of"):
        return {"ratio"}
    if number.follows(r"\bby"):
        return {"mean", *DIFFERENCES}
    cued = {name for cue, names in _STATISTICS.items() if says(cue, number.before) for name in names}
    return (cued if cued <= SPREADS else cued | DIFFERENCES) or None
