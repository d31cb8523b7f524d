"""Finds the sentences of a draft that no model need read: they claim nothing, or code can see that they are right."""

import re
from collections.abc import Iterator, Sequence

from labwright.evidence.claims.passages import Passage
from labwright.evidence.facts import Evidence

REFERENCE = re.compile(r"\[\[([^\[\]]*)\]\]")
_BACKGROUND = re.compile(r"(?i)introduction|background|related|previous|prior|literature|motivation|context")
_CITATION = re.compile(r"(?<!\w)@(?!(?:fig|tbl|eq):)\w")
_POINTER = re.compile(r"@(?:fig|tbl|eq):[\w.-]*\w|\((?:fig|tbl):[^)]*\)")
_OURS = re.compile(r"(?i)\b(?:we|our|ours|here|this (?:study|paper|work|analysis)|present|results?|findings?|H\d+)\b")
_ENGLISH = re.compile(r"(?i)\b(?:the|of|to|is|are|and|that|for|with|by)\b")
_HEDGE = re.compile(r"\b(?:can|could|may|might|would|often|usually|commonly)\b")
_TELLS_WHAT_HAPPENED = re.compile(
    r"(?i)\b(?:was|were|had|did|\w{2,}ed|ran|gave|took|made|held|kept|drew|chose|fit|set|split|found|saw|won|lost|led)\b"
)
_RESULT_WORD = re.compile(
    r"(?i)\d|\b(?:than|more|most|less|least|few\w*|better|best|wors\w*|(?:high|low|larg|small|great|fast|slow|strong|weak"
    r"|long|short|clos)(?:er|est)|signific\w*|hypothes\w*|support\w*|refut\w*|confirm\w*|correlat\w*|associat\w*|differ\w*"
    r"|effects?|outperform\w*|beats?|wins?|exceed\w*|(?:in|de)creas\w*|improv\w*|reduc\w*|rais\w*|ris\w*|rose|fall\w*|fell"
    r"|drop\w*|gain\w*|lowers|help\w*|hurt\w*|harm\w*|cost\w*|agree\w*|match\w*|same|equal\w*"
    r"|unchanged|above|below|half|halv\w*|doubl\w*|twice|all|every|none|no|never|always"
    r"|two|three|four|five|six|seven|eight|nine|ten|\w+teen|twe\w+|hundred)\b"
)
_FILLER = frozenset(["a", "an", "the", "is", "was", "of", "for", "in", "on", "at", "with", "had", "gave", "hypothesis"])
_CENTRES = frozenset(["mean", "value", "estimate", "verdict"])


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def needs_no_reader(passages: Sequence[Passage], evidence: Evidence) -> set[Passage]:
    """In doubt a sentence is read. So is every one that is not in English."""
    names = (name for name, fact in evidence.facts.items() if fact.kind != "quoted")
    study_words = {word[:5] for word in words_of(" ".join(names)) - _FILLER if len(word) > 2}
    return {
        passage
        for section, passage in _with_sections(passages)
        if _only_names_its_facts(passage, evidence) or _claims_nothing(passage, section, evidence, study_words)
    }


def _with_sections(passages: Sequence[Passage]) -> Iterator[tuple[str, Passage]]:
    """Each passage with its nearest heading. The title is no section's heading."""
    section = ""
    for index, passage in enumerate(passages):
        section = passage.text if passage.heading and index else section
        yield section, passage


def _claims_nothing(passage: Passage, section: str, evidence: Evidence, study_words: set[str]) -> bool:
    for reference in REFERENCE.findall(passage.text):
        fact = evidence.fact(reference.partition("|")[0].strip())
        if fact is None or fact.kind != "quoted":
            return False
    text = _POINTER.sub("", REFERENCE.sub("", passage.flat))
    if passage.cells or _OURS.search(text) or not _ENGLISH.search(text):
        return False
    is_background = bool(_BACKGROUND.match(section))
    if text.endswith("?") or (is_background and _CITATION.search(text)):
        return True
    if _RESULT_WORD.search(text) or REFERENCE.search(passage.text):
        return False
    names_the_study = any(word[:5] in study_words for word in words_of(text))
    tells = bool(_TELLS_WHAT_HAPPENED.search(text))
    if is_background:
        return not names_the_study or (not tells and bool(_HEDGE.search(text)))
    return not (names_the_study or tells or re.search(r"(?i)method|data|model|design|setup|analysis", section))


def _only_names_its_facts(passage: Passage, evidence: Evidence) -> bool:
    """Whether each reference stands beside the words of its fact's name, and no others: "H1 is [[H1.verdict]]"."""
    if not passage.cells:
        return _names_its_fact(passage.text, evidence)
    label, *cells = passage.cells
    pairs = zip(passage.header[1:], cells, strict=False)
    return bool(cells) and all(_names_its_fact(f"{label} {header} {cell}", evidence) for header, cell in pairs)


def _names_its_fact(text: str, evidence: Evidence) -> bool:
    references = REFERENCE.findall(text)
    expression, _, spec = references[0].partition("|") if len(references) == 1 else ("", "", "")
    fact = evidence.fact(expression.strip())
    if fact is None or ".vs_" in fact.name or "%" in REFERENCE.sub("", text).replace(fact.unit, ""):
        return False
    without_experiment = fact.name.partition(".")[2]
    needed = words_of(without_experiment if evidence.aliases.get(without_experiment) == fact.name else fact.name)
    needed -= _CENTRES
    said = words_of(REFERENCE.sub(" ", _POINTER.sub(" ", text)))
    return needed <= said <= words_of(f"{fact.name} {fact.unit} {spec}") | _FILLER
