"""What the name of a column suggests. Each pattern is for the name's plain words: `SubjectID` is "subject id"."""

import re
from functools import lru_cache

from anyascii import anyascii

from labwright.evidence.results_table.sheet import MAX_COLUMNS


@lru_cache(MAX_COLUMNS)
def plain_words(name: str) -> str:
    """The words of a name in lower case, with one space between them."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", anyascii(name))
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))


class NamePattern:
    """A regular expression for column names, used as a set: `"Subject ID" in PERSON`."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def __contains__(self, name: str) -> bool:
        return bool(self._pattern.fullmatch(plain_words(name)))


def _label(nouns: str) -> NamePattern:
    """Make the pattern of these nouns, alone or as in "mouse no", "id mouse" and "study subject id"."""
    noun = f"({nouns.replace(' ', '|')})"
    return NamePattern(rf"{noun}( ?(no|nr|num|number|code|name|label|idx|index|tag))?|(\w+ )?{noun} ?id|id {noun}")


CONDITION = NamePattern(
    r"((params?|parameters?|config|tags|study|treatment|trial|experimental) )?"
    r"(group|treatment|trt|tx|arm|method|algorithm|algo|model|variant|intervention|condition|cond|drug|diet|therapy"
    r"|genotype|species|dose)( (name|type|group))?"
)
NO_AND_YES = (("0", "1"), ("no", "yes"), ("n", "y"), ("false", "true"), ("nein", "ja"), ("falsch", "wahr"))
ANSWERS = frozenset(word for pair in NO_AND_YES[1:] for word in pair)
DERIVED = NamePattern(r"diff(erence)?|change|delta|(percent|pct) change|ratio|mean|average|total|sum|sd|sem")
"""Is worked out from a wide table's groups."""

PERSON = _label(
    "subject subj sub usubj patient pat participant ppt person individual indiv volunteer respondent proband "
    "donor child infant baby student pupil athlete player"
)
ORGANISM = _label(
    "animal mouse rat rabbit pig piglet cow calf sheep goat horse dog cat bird chick fish fly worm monkey macaque "
    r"plant tree plot pot specimen bio(logical)?\s?rep(licate)?"
)
GROUP = _label("cage litter dam tank pen herd flock dish block pair household family school cluster")
"""Holds several individuals, which are more alike than others."""
MATCHED = NamePattern(r"(.* )?(block|pair|litter|item|question|image|problem|query|instance|example|task|prompt)( .*)?")
"""Is never numbered anew in each condition."""
PLACE = _label(
    "site center centre clinic hospital ward village farm classroom batch plate lab study cohort region country "
    "device node host machine server (gpu|cpu|worker)(?=.?id)"
)
"""Is the unit only where each belongs to one condition."""
IDENTIFIER = NamePattern(
    r"(.* )?(id|uid|uuid)|id .*|identifier|mrn|pid|ptid|sample|(sample|user|case|record) ?(id|no|nr|number|name)"
)
REPLICATE = _label("run rep replicate repeat repetition trial fold")
ROW_NUMBER = NamePattern(r"index|idx|row( ?(no|number))?|(tech(nical)?) ?rep(licate)?")
DATE = NamePattern(r"timestamp|date|datetime")
RUN_NAME = NamePattern(r"(sys |(tags mlflow )?run |experiment )?name|(run|trial|sys) id|run|number")
SEED = NamePattern(r"((params?|parameters?|config|hparams?|user attrs) )?((random|rng) )?seed|(.* )?random state")
TRAIT = NamePattern(r"sex|gender|age( .*)?|strain|genotype|breed|(date of |year of )?birth( ?date| year)?|dob")
"""Belongs to an individual, whatever the condition."""

OUTCOME = NamePattern(r"(.* )?(outcome|result|response|score|rating|accuracy|acc|loss|errors?|success|correct)( .*)?")

OCCASION = _label(r"visit period session time\s?point wave occasion sequence")
CROSSOVER = NamePattern(r"(.* )?(period|sequence|order)( .*)?")
_TIME = r"(time|second|minute|hour|day|week|month|year)s?"
TIME = NamePattern(
    rf"((study|follow ?up) )?({_TIME}|t|cycle|round)( (s|sec|min|h|hr|d|wk|no|number|since .*|{_TIME}))?"
)
STEP = NamePattern(r"((curr|current|global|train|training|trainer global) )?(step|epoch|iter|iteration)")
MOMENT = NamePattern(
    r"(.* )?(before|after|pre|post|follow ?up|(pre|post) ?(test|op|treatment)|(t|v|visit|day|week|month|year) ?\d+"
    r"|\d+ ?(h|hours?|days?|weeks?|months?))( .*)?"
)
"""A condition that is a point in time."""
SEPARATE_GROUP = NamePattern(
    r"(.* )?(controls?|ctr?l|cases?|patients?|healthy|treated|treatment|intervention|experimental|group|arm|male|female"
    r"|men|women|young|old(er)?|wt|wild ?type|mutant)( .*)?"
)
"""A condition that is usually given to people of its own."""

SETTING = NamePattern(
    r"lr|(.* )?(learning ?rate|batch ?size|weight ?decay)|wd|(n|num) (layers|estimators|heads|neighbou?rs)|max depth"
    r"|hidden (size|dim|units)|(dropout|drop) (p|prob)|warmup( steps)?"
)
"""Is chosen, and never measured."""
DOSE = NamePattern(r"(dose|dosage)( .*)?")
FACTOR = NamePattern(
    r"(dose|dosage|concentration|conc|temperature|temp|ph)( .*)?|momentum|dropout( rate)?|alpha|beta|gamma|lambda|k"
    r"|epsilon|noise|sigma|depth|width|layers|(n |num |max )?(epochs|threads|workers)|(\w+ )?size|optimi[sz]er|model"
    r"|data ?set|task|benchmark|workload|env|environment|split|metric|measure|variable|tag|key"
)
"""Is a grid where its values repeat alike in every condition."""
QUANTITY = NamePattern(r"metric|measure|variable|tag|key")
"""Says what a row's value measures, so its rows are never pooled."""
MEASURAND = NamePattern(
    r"(gene|target|target gene|transcript|amplicon|primers?|probe|detector|analyte|(bio)?marker|protein|cytokine"
    r"|metabolite|antibody|antigen|assay|readout|measurement)( (name|symbol|id))?"
)
"""Says the same, where it holds text."""
SUBSAMPLE = _label(
    "well field image slide section slice side eye ear leg limb leaf cell technical reading rater observer"
)
"""Tells apart the measurements of one unit, which are meant to be averaged."""
_PLACE_OR_PATIENT = NamePattern(r"(hospital|clinic|study) (no|nr|num|number|id)")

_PLURALS = {"mouse": "mice", "person": "people", "child": "children", "calf": "calves", "fly": "flies", "row": "rows"}
_ABBREVIATIONS = ("subj", "sub", "usubj", "pat", "ppt", "indiv", "bio", "id")


def plural_of_unit(name: str) -> str:
    """What a column of units counts: "patients" for `Patient ID`, and "units" where the name does not say."""
    if name in SEED:
        return "seeds"
    if name in _PLACE_OR_PATIENT:
        return "units"
    for word in plain_words(name).split():
        if word in _PLURALS:
            return _PLURALS[word]
        is_a_noun = any(word in kind for kind in (PERSON, ORGANISM, GROUP, PLACE)) and word not in _ABBREVIATIONS
        if is_a_noun and not word.endswith(("id", "no", "nr", "sh", "ch", "y", "sheep", "rep")):
            return f"{word}s"
    return "units"
