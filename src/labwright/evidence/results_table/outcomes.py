"""Reads outcomes that are no plain numbers: yes and no, the event of a survival time, and tables of counts."""

import re
from collections.abc import Sequence

import numpy as np

from labwright.core.errors import BadInput
from labwright.core.table_layout import Counts
from labwright.evidence.results_table import names, unsupported
from labwright.evidence.results_table.columns import Columns, fold, listed, unclear
from labwright.evidence.results_table.groups import group_label
from labwright.evidence.results_table.numbers import MISSING
from labwright.stats.t_tests import Floats

_YES = names.NamePattern(
    r"(\d )?(dead|died|death|deceased|event|relapsed?|recur(red|rence)|progress(ed|ion)|positive|pos|present|pass(ed)?"
    r"|success|responder|cured|improved|correct|infected)"
)
_NO = names.NamePattern(
    r"(\d )?(alive|living|survived|censored|negative|neg|absent|fail(ed|ure)?|incorrect|wrong|(no|not|non|un) ?\w+)"
)
_STILL_WAITING = names.NamePattern(
    r"(.* )?(censored|cnsr|alive|living|survived|survivor|run ?outs?|suspended|unbroken|intact|ongoing|still \w+)( .*)?"
)
"""Is 1 where the event was not seen."""
_HAPPENED = names.NamePattern(
    r"(?!.*\b(no|not|non|free|cens|censor|censoring)\b)(.* )?(events?|status|fustat|dead|death|died|deceased|relapsed?"
    r"|recur(rence|red)?|progress(ion|ed)|failure|arrest|churn(ed)?)( .*)?"
)
_PLAIN_TIME = names.NamePattern(
    r"( ?\b((fu|s|rfs|surv|os|pfs)?time|(day|week|month|year|hour)s?|surv(ival)?|overall|follow ?up|fu|os|[pdre]fs|tte"
    r"|life ?(span|time)|elapsed|aval|in|t|d|h|wk|mo|y)\b)+|\w+ (to|until|till) .*"
)
"""Is the time to an event, whichever it is."""


def _answer(cell: str) -> str:
    return "" if cell in MISSING else group_label(fold(cell))


def answers(columns: Columns, name: str) -> list[str]:
    """The different values of a column as lower-case text, in order."""
    return sorted(set(map(_answer, set(columns.cells[name]))) - {""})


def meaning_yes(values: Sequence[str]) -> str | None:
    """The value that means yes, if the words show it: 1, yes, true, or `dead` beside `alive`."""
    if pair := next((pair for pair in names.NO_AND_YES if values and set(values) <= set(pair)), None):
        return pair[1]
    yes = [value for value in values if value not in _NO]
    return yes[0] if len(values) == 2 and len(yes) == 1 and (yes[0] in _YES or "censored" in values) else None


def indicator(columns: Columns, name: str, yes: str) -> Floats:
    """Read a column as 1 where it has this value, 0 where it has another, and NaN where it has none."""
    cells = columns.cells[name]
    values = {cell: float(_answer(cell) == yes) if _answer(cell) else np.nan for cell in set(cells)}
    return np.array([values[cell] for cell in cells])


def find_answers(columns: Columns, candidates: Sequence[str], chosen: bool) -> dict[str, str]:
    """Find the columns of text that are yes/no outcomes, each with its value that counts as 1.

    Unless it is `chosen`, named like an outcome or alone, such a column must vary as no setting does.
    """
    alone = all(name in names.TRAIT for name in candidates if name in columns.numbers)
    named = [name for name in candidates if name not in columns.numbers and unsupported.names_an_outcome(name)]
    found = {}
    for name in candidates:
        is_wanted = chosen or name in named or (alone and not named and name not in names.TRAIT)
        if name in columns.numbers:
            continue
        values = answers(columns, name)
        if not is_wanted:
            if name not in names.TRAIT and (yes := meaning_yes(values)) and not _is_set_by_design(columns, name):
                found[name] = yes
        elif yes := meaning_yes(values) or (values[1] if (chosen or (alone and named)) and len(values) == 2 else None):
            found[name] = yes
        elif any(value in names.ANSWERS for value in values) and (chosen or alone):
            pair = next(pair for pair in names.NO_AND_YES if set(pair) & set(values))
            row = next(row for row, cell in enumerate(columns.cells[name]) if _answer(cell) not in ("", *pair))
            cause = f"{columns.cells[name][row]!r} in the column {name!r} is neither {pair[1]} nor {pair[0]}."
            raise columns.sheet.fault(row, cause, "Write one of these, or leave the cell empty.")
    return found


def _is_set_by_design(columns: Columns, name: str) -> bool:
    return columns.determines(["condition", *columns.by], name) or columns.spread(name, columns.by).alike


def find_survival(columns: Columns, chosen: Sequence[str], event: str | None) -> tuple[str, str, str] | None:
    """Find a survival table's column of times, its column of events, and the value that means the event.

    `event` is the user's COLUMN or COLUMN=VALUE, and `chosen` are their metrics.
    """
    if event is None:
        if not (found := unsupported.censored_times(columns, chosen)):
            return None
        flag, times = next(iter(found.items()))
        yes = _event_value(columns, flag, declared=False)
        times = [name for name in times if name in _PLAIN_TIME]  # `hospital days` beside `died` is none
        if len(found) > 1 or len(times) != 1 or len(chosen) > 1 or yes is None or columns.has_seeds:
            raise _ask_about_survival(columns, found)
        return times[0], flag, yes
    known = fold(event) in map(fold, columns.cells) or "=" not in event
    name, value = (event, "") if known else event.rsplit("=", 1)
    [flag] = columns.find([name], "--event", also=["status"])
    if value and _answer(value.strip()) not in answers(columns, flag):
        raise BadInput(f"No row has {value!r} in {flag!r}.", f"Choose from: {listed(answers(columns, flag))}.")
    numeric = [name for name in columns.numbers if name not in (flag, *columns.covariates)]
    times = list(chosen) or [name for name in numeric if name in _PLAIN_TIME]
    times = times or [name for name in numeric if unsupported.is_a_time(name)] or numeric
    yes = _answer(value.strip()) or _event_value(columns, flag, declared=True)
    if len(times) != 1 or yes is None:
        raise _ask_about_survival(columns, {flag: times}, yes)
    return times[0], flag, yes


def _event_value(columns: Columns, flag: str, declared: bool) -> str | None:
    """The value that means the event, where the table settles it. `cens` is used both ways, and so are 1 and 2."""
    values = answers(columns, flag)
    if explained := _event_by_legend(flag, values):
        return explained
    yes = meaning_yes(values)
    if pair := next((pair for pair in names.NO_AND_YES if pair[1] == yes), None):
        if flag in _STILL_WAITING:
            return None if flag in _HAPPENED or re.search(r"\b(no|not|non)\b", names.plain_words(flag)) else pair[0]
        is_clear = flag in _HAPPENED and not re.search(r"\d", flag)  # as in "status (0 = dead)"
        return yes if is_clear or (declared and not re.search(r"\b0\b|censor", fold(flag))) else None
    return yes


def _event_by_legend(flag: str, values: Sequence[str]) -> str | None:
    """The value that a heading such as "Dead (1=yes)" or "Status (0 = dead, 1 = alive)" gives for the event."""
    name, _, legend = fold(flag).replace("[", "(").partition("(")
    is_plain = (name in _HAPPENED) != (name in _STILL_WAITING) and not re.search(r"\b(no|not|non)\b", name)
    events = set()
    for pair in re.findall(r"(\w+) ?[=:] ?(\w+)", legend):
        value, word = pair if pair[0] in values else pair[::-1]
        if word in ("yes", "no") and is_plain:
            happened = (word == "yes") == (name in _HAPPENED)
        elif word in _STILL_WAITING or (word in _YES and word in _HAPPENED):
            happened = word not in _STILL_WAITING
        else:
            return None
        if value not in values or len(values) != 2:
            return None
        events.add(value if happened else values[1 - values.index(value)])
    return events.pop() if len(events) == 1 else None


def _ask_about_survival(columns: Columns, found: dict[str, list[str]], yes: str | None = None) -> BadInput:
    choices = []
    for flag, times in found.items():
        known = yes or _event_value(columns, flag, declared=False)
        for time in times or ["TIME"]:
            values = [known] if known else answers(columns, flag)
            choices += [["--metric", time, "--event", f"{flag}={value}"] for value in values]
    return unclear(
        f"{columns.path} seems to hold survival data, with the events in {listed(map(repr, found))}, but does not "
        "show which column is the time or which value is the event. A t test on censored times is biased.",
        "With `labwright analyze`, name one time with --metric, and its event with --event COLUMN=VALUE. To analyse "
        "other columns, name them with --metric; if nothing is censored, name both of these.",
        *choices[:8],
    )


def read_counts(columns: Columns, found: Sequence[str], by: Sequence[str]) -> tuple[str, Counts] | None:
    """Read a table of counts, if its names show what they count. Returns the outcome's column, and the other's role."""
    first, second = found[0], found[-1]
    rows_of_a_group = np.bincount(columns.group("condition", *by)).max()
    if unsupported.is_a_frequency(second) and rows_of_a_group > 1 and meaning_yes(answers(columns, first)):
        is_plain = columns.count("condition", *by, first) == columns.rows
        counts = Counts(column=second, of="row") if is_plain else None
    elif first not in columns.numbers or rows_of_a_group > 1 or first == second:
        counts = None
    else:
        role = unsupported.role_of_the_second_count(columns, first, second)
        counts = Counts(column=second, of=role) if role else None
    return (first, counts) if counts else None


def individuals(columns: Columns, outcome: str, counts: Counts) -> tuple[Floats, Floats]:
    """Count the individuals that each row stands for: those with the outcome, and those without."""
    first, second = columns.numbers[outcome], columns.numbers[counts.column]
    for name, values in ((outcome, first), (counts.column, second)):
        if np.isnan(values).any():
            raise columns.sheet.fault(int(np.isnan(values).argmax()), f"the row has no {name}.", "Fill it in.")
    if counts.of == "row":
        return first * second, (1 - first) * second
    return first, second - first if counts.of == "all" else second
