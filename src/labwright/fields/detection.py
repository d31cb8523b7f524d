"""Detects which field a question belongs to, by the whole words and phrases that the profiles list."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from labwright.core.text import without_accents
from labwright.fields.catalogue import BUILT_IN_ORIGIN
from labwright.fields.plugin import Plugin

GENERIC = "generic"
Phrase = tuple[str, ...]

_WEAK, _STRONG, _ALWAYS_ENOUGH = 1, 2, 5
# A wrong field is worse than none, so the best must be this far ahead of any other that is not its kin.
_LEAD = 1.3


@dataclass(frozen=True)
class Detection:
    plugin: Plugin
    reason: str
    """A clause, to follow "because"."""


@lru_cache(maxsize=4096)
def words(text: str) -> Phrase:
    """Split a text into words, without case, accents and plural endings."""
    return tuple(map(_singular, re.findall(r"[^\W_]+", without_accents(text))))


def _singular(word: str) -> str:
    return re.sub(r"(?<=ss|.x|ch|sh)es?$|(?<=\w\w[^s])s$", "", re.sub(r"(?<=\w\w)ies$", "y", word))


def phrases_in(text: Phrase, phrases: Iterable[Phrase]) -> Counter[Phrase]:
    """Count each phrase in the text, but not inside a longer one: "spiking neural network" hides "neural network"."""
    known = set(phrases) - {()}
    lengths = sorted({len(phrase) for phrase in known}, reverse=True)
    found, covered = Counter[Phrase](), 0
    for start in range(len(text)):
        phrase = next((part for length in lengths if (part := text[start : start + length]) in known), ())
        if phrase and start + len(phrase) > covered:
            found[phrase] += 1
            covered = start + len(phrase)
    return found


def detect(question: str, plugins: Mapping[str, Plugin]) -> Detection:
    text = words(question)
    hits = _hits(text, plugins)
    own = {name: sum(points for points, _ in hits[name]) for name in sorted(plugins)}
    parents = {name: plugin.profile.parent_domain.lower() for name, plugin in plugins.items()}
    # A subfield also scores its parent's words, up to its own score, so that a passing mention does not win it a text.
    scores = {name: own[name] + (min(own[name], own.get(up, 0)) if up != name else 0) for name, up in parents.items()}
    best = max(own, key=lambda name: (scores[name], name not in parents.values()))
    # The longer a text, the more stray keywords it has.
    if scores[best] < min(max(_STRONG, math.sqrt(len(text)) / 3), _ALWAYS_ENOUGH):
        return Detection(plugins[GENERIC], "the question has too few keywords of any other field")
    rivals = [name for name in own if name not in (best, parents[best]) and parents[name] != best]
    if close := [name for name in rivals if scores[name] * _LEAD > scores[best]]:
        return Detection(plugins[GENERIC], f"the question points about equally to {' and '.join([best, *close])}")
    return Detection(plugins[best], "the question has " + ", ".join(f'"{word}"' for _, word in hits[best][:5]))


def _hits(text: Phrase, plugins: Mapping[str, Plugin]) -> dict[str, list[tuple[float, str]]]:
    """Each field's keywords in the text, with their points, the highest first."""
    keywords = {name: _keywords(plugin) for name, plugin in plugins.items()}
    found = phrases_in(text, (phrase for listed in keywords.values() for phrase in listed))
    hits: dict[str, list[tuple[float, str]]] = {name: [] for name in plugins}
    for name, listed in keywords.items():
        for phrase in found.keys() & listed.keys():
            points, word = listed[phrase]
            # What a text keeps coming back to is likelier to be its subject.
            hits[name].append((points * (1.5 if found[phrase] > 1 else 1), word))
        hits[name].sort(reverse=True)
    return hits


def _keywords(plugin: Plugin) -> dict[Phrase, tuple[float, str]]:
    """A field's keywords with their points. A phrase scores more than a word, and a user's field more than ours."""
    points: dict[str, float] = dict.fromkeys(plugin.profile.weak_keywords, _WEAK)
    points |= {word: _STRONG + min(len(words(word)) - 1, 2) / 2 for word in plugin.profile.strong_keywords}
    return {
        words(word): (value if plugin.origin == BUILT_IN_ORIGIN else 2 * value, word) for word, value in points.items()
    }
