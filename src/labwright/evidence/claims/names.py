"""Finds a table's conditions and metrics in a sentence, however it spells them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

CONDITION, METRIC = "\ue000", "\ue001"
"""What a name is overwritten with, so that its letters and digits are not read again."""

_TOKEN = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+|\+")
_WORD = re.compile(r"[^\W_]+")
_LONGEST_NAME = 10
_GENERIC = re.compile(
    r"mean|avg|median|max|min|total|final|best|test|train|val|rate|score|value|time|size|index|level|count|num|net"
    r"|change|ratio|per|the|and|for|pct|percent|[a-z]{1,2}|\d+"
)
_UNITS = {"s", "ms", "h", "min", "mb", "gb", "pct"}
_MARKUP = [
    (re.compile(pattern, re.DOTALL), replacement)
    for pattern, replacement in (
        (r"\$\$.*?\$\$|\]\([^)\s]*\)|https?://\S+|\\(?:\w*ref|url|label)\{[^}]*\}|</?[a-z]+\s*/?>", " "),
        (r"\\cite\w*\*?(?:\[[^\]]*\])*\{[^}]*\}|\[@[^\]]*\]|(?<![\w.])@[^\W\d][\w:-]*", " [1] "),
        (r"\[ref\]", " "),
        (r"(?<=\d)\s*\\,\s*(?=\d{3}(?!\d))", "\u2009"),
        (r"\\pm(?![a-z])|\+/[-−–]|&plusmn;", "±"),
        (
            r"(?:(?<=\d)|(?<=[\s=<>]))(?:[·∙⋅‧]|[${]*\\cdot[$}]* ?)(?=\d)(?!10(?:\^|[⁻⁺⁰¹²³⁴-⁹]|[−-]\d\d?(?![\d·])))",
            ".",
        ),
        (r"\\(?:times|cdot)(?![a-z])|(?<=[\d ])\*(?= ?10\^)", "×"),
        (r"＝", "="),
        (r"(?<=[\u3040-\u9fff])(?=[\dA-Za-z])|(?<=[\dA-Za-z])(?=[\u3040-\u9fff])", " "),
        (r"％", "%"),
        (r"\\(?:leq?|leqslant|lt|textless)\b|&lt;|[≤⩽≦＜]|<=", "<"),
        (r"\\(?:geq?|geqslant|gt|textgreater)\b|&gt;|[≥⩾≧＞]|>=", ">"),
        (r"\\(?:approx|sim)\b|(?<!\S)~(?=\d)", "≈"),
        (r"\\Delta\b", "Δ"),
        (r"\\percent\b|\\%", "%"),
        (r"---|—|~|\\[,;:! ]|\}\{", " "),
        (
            r"(?<=[=(\[,;:] )[−–][^\S\n](?=\d)|(?<=[=(\[])[−–][^\S\n](?=\d)|(?<=[a-z] )−[^\S\n](?=\d)|--|[−–‐‑‒﹣－]",
            "-",
        ),
        (r"\\[A-Za-z]+|[\\{}$*`]", ""),
    )
]
_POWER = re.compile(
    r"(?:(?<=\d)[^\S\n]*[×x·∙⋅][^\S\n]*10(?:\^\(?|(?=[⁻⁺⁰¹²³⁴-⁹]|-\d))|(?<![\d.,])(?P<alone>10)(?:\^\(?|(?=[⁻⁺⁰¹²³⁴-⁹])))"
    r"([-+⁻⁺]?[\d⁰¹²³⁴-⁹]+)"
)
_LOWERED = str.maketrans("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "-+0123456789")


def strip_markup(text: str) -> str:
    """Strip the markup from Markdown or LaTeX, keeping the lines, and write powers of ten as 1e-7."""
    for pattern, replacement in _MARKUP:
        text = pattern.sub(lambda match, new=replacement: new + "\n" * match[0].count("\n"), text)  # type: ignore[misc]
    return _POWER.sub(lambda match: f"{'1' if match['alone'] else ''}e{match[2].translate(_LOWERED)}", text)


@dataclass(frozen=True)
class NamedSentence:
    text: str
    """The sentence with its names overwritten."""
    conditions: dict[int, str]
    """By where they start."""
    metrics: list[str]


def name_key(name: str) -> str:
    """Normalise a name, so that no_till, No-till and "no till" match. One or two letters keep their case."""
    joined = "".join(_TOKEN.findall(name)).replace(",", ".")
    return joined if len(joined) < 3 else joined.casefold()


class Names:
    def __init__(self, conditions: Iterable[str], metrics: Iterable[str]) -> None:
        whole = {name_key(name): name for name in conditions}
        self._conditions = _by_their_doses(whole.values()) | whole
        self._beginnings = {key.casefold()[:length] for key in self._conditions for length in (1, 2, 3)}
        self._words = {
            name: set(_WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold())) for name in metrics
        }
        self._by_start: dict[str, set[str]] = defaultdict(set)
        for name, words in self._words.items():
            for word in {word for word in words if not _GENERIC.fullmatch(word)} or words:
                self._by_start[word[:3]].add(name)

    def find(self, text: str) -> NamedSentence:
        conditions = {}
        tokens = list(_TOKEN.finditer(text))
        for index, first in enumerate(tokens):
            if first[0].replace(",", ".").casefold()[:3] not in self._beginnings:
                continue
            for last in reversed(tokens[index : index + _LONGEST_NAME]):
                start, end = first.start(), last.end()
                if CONDITION not in text[start:end] and (name := self._condition(text[start:end], last[0])):
                    conditions[start] = name
                    text = text[:start] + re.sub(r"[^\n]", CONDITION, text[start:end]) + text[end:]
        # The 12 of gene_12 is not said by "12%" or "0.12".
        metrics = self._metrics(set(_WORD.findall(re.sub(r"\d*[.,]\d+|\d+\s?%", " ", text).casefold())))
        words = {word for name in metrics for word in self._words[name] if len(word) > 1 and not word.isdigit()}
        text = _WORD.sub(lambda word: METRIC * len(word[0]) if _among(words, {word[0].casefold()}) else word[0], text)
        return NamedSentence(text, conditions, metrics)

    def _condition(self, phrase: str, last_word: str) -> str | None:
        """Return the condition that a phrase names, allowing its last word an ending, as in "controls"."""
        whole = name_key(phrase)
        endings = range(1, min(3, len(last_word) - 4) + 1) if last_word.isalpha() else ()
        return next(filter(None, map(self._conditions.get, (whole, *(whole[:-cut] for cut in endings)))), None)

    def _metrics(self, said: set[str]) -> list[str]:
        """List the metrics that these words name. The fuller match wins: "test loss" does not name train_loss."""
        found = {}
        for name in sorted({name for word in said for name in self._by_start.get(word[:3], ())}):
            words = _among(self._words[name], said)
            if (words and self._words[name] - words <= _UNITS) or not all(map(_GENERIC.fullmatch, words)):
                found[name] = frozenset(words)
        distinct = set(found.values())
        return [
            name
            for name, words in found.items()
            if words == self._words[name] or not any(words < other for other in distinct)
        ]


def _by_their_doses(conditions: Iterable[str]) -> dict[str, str]:
    """Key each condition by the dose that ends its name, as "30 mg/kg" does, unless another has that dose too."""
    owners = defaultdict(list)
    for name in conditions:
        if dose := re.search(r"(?<=[\s_])\d[\d.,]*[\s_]?[^\W\d_]{2}.*", name):
            owners[name_key(dose[0])].append(name)
    return {dose: names[0] for dose, names in owners.items() if len(names) == 1}


def _among(words: set[str], said: set[str]) -> set[str]:
    """Select the `words` that occur in `said` in some form: "accurate" for accuracy, "accuracy" for acc."""
    stems = {word: word if len(word) < 6 else word[:-2] for word in words if word.isalpha() and not _is_whole(word)}
    return words & said | {word for word, stem in stems.items() if any(other.startswith(stem) for other in said)}


def _is_whole(word: str) -> bool:
    """Whether a word must match exactly, because its longer forms mean something else: "times" is no time."""
    return len(word) < 3 or word in ("time", "per", "for", "the", "net")
