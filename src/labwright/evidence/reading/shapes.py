"""Tables whose rows are not plain trials: censored times, counts and summaries. A t test would mislead on each."""

from collections.abc import Sequence

import numpy as np

from labwright.core.errors import BadInput
from labwright.evidence.reading.columns import Columns
from labwright.evidence.reading.names import Names

_FOLLOW_UP = Names(
    r"(?!age|(start|end|wall|run) )(.* )?((fu|s|rfs|surv|os|pfs)?time|days?|weeks?|months?|years?|hours|duration|surv"
    r"|survival|follow ?up|fu|os|pfs|dfs|rfs|efs|tte|t|aval|life ?(span|time)|tenure|cycles|age at (death|event))( .*)?"
)
_EVENT = Names(
    r"(.* )?(events?|status|fustat|dead|death|died|deceased|alive|relapsed?|recur(rence|red)?|progress(ion|ed)"
    r"|observed|failure|arrest|churn(ed)?)( .*)?|e|d|delta|os|pfs|dfs|rfs"
)
_CENSORED = Names(r"(.* )?(cens|cnsr|censor(ed|ing)?)( .*)?")
_INDICATORS = ({"0", "1", "2"}, {"true", "false"}, {"yes", "no"}, {"y", "n"})
_VITAL = Names(r"(\d )?(alive|dead|died|death|deceased|living)")

_TOTAL = Names(
    r"n|(n |num )?(total|trials|attempts|patients|subjects|participants"
    r"|animals|mice|people|tested|visitors)( n)?|at risk"
)
_PAIRS = (
    ("yes", "no"),
    ("success(es)?", "fail(ures?|s|ed)?"),
    ("pass(ed)?", "fail(ed)?"),
    ("dead|died|deaths", "alive|survived|survivors"),
    ("positives?", "negatives?"),
    ("correct", "incorrect|wrong"),
    ("wins", "losses"),
    ("cases", "controls"),
)
_COUNTED = Names(
    r"(n |num )?(events?|success(es)?|fail(ures|ed)|cases|deaths|dead|died|alive|survived|respon(ders|ded)|correct"
    r"|positives?|yes|conversions|converted|clicks|infected|cured|improved|recovered|relapse[sd]|germinated|k|r|x)( n)?"
)
_FREQUENCY = Names(r"n|counts?|freq|frequency")
_SPREAD = Names(r"(.* )?(sd|std|stdev|stddev|se|sem|stderr|iqr|ci|ci95|standard (deviation|error))( .*)?|variance|var")
_CENTRE = Names(r"m|mean|average|avg|median")


def refuse_censored_times(columns: Columns, chosen: Sequence[str]) -> None:
    """Refuse a time beside a column that says whether its event was seen. `chosen` are the user's metrics."""
    times = [name for name in chosen or columns.numbers if name in _FOLLOW_UP and not _is_indicator(columns, name)]
    times = [name for name in times if not _is_a_schedule(columns, name)]
    for name in columns.cells:
        if name in chosen or name == "condition":
            continue
        values = columns.values(name) if name in _EVENT or name in _CENSORED or name not in columns.numbers else set()
        if not 1 < len(values) <= 4:
            continue
        certain = name in _CENSORED or any(value in _CENSORED for value in values)
        likely = _is_indicator(columns, name) and name in _EVENT
        if (certain and (times or not chosen)) or (times and (likely or all(value in _VITAL for value in values))):
            time = f"times to an event ({times[0]!r})" if times else "censored values"
            raise BadInput(
                f"{columns.path} seems to hold survival data: {time}, and a column {name!r} that says which are "
                "censored. A t test on censored times is biased, and they need a log-rank test or a Cox model.",
                "Give the table to `labwright run --data`. To analyse other columns, name them with --metric; "
                "if nothing is censored, name both of these.",
            )


def _is_a_schedule(columns: Columns, name: str) -> bool:
    """Whether these are the times of visits, at each of which every condition has several rows."""
    spread = columns.spread(name, columns.by)
    return spread.alike and spread.repeats >= 2


def _is_indicator(columns: Columns, name: str) -> bool:
    return any(columns.values(name) <= values for values in _INDICATORS)


def refuse_summaries(columns: Columns, metrics: Sequence[str], labels: Sequence[str], replicated: bool) -> None:
    """Refuse a table in which a row sums up many observations. `replicated` says that a cell has several rows."""
    totals = [name for name in metrics if name in _TOTAL and columns.is_whole(name)]
    spreads = [name for name in metrics if name in _SPREAD]
    if spreads and len(metrics) > 1:
        bare = totals and not columns.has_seeds and any(name in _CENTRE for name in metrics)
        if bare or not replicated:
            raise BadInput(
                f"{columns.path} seems to hold summary statistics: each row has a mean or median with its spread "
                f"({spreads[0]!r}). Comparing those columns would count each row as one observation.",
                "Give one row for each observation. If the rows are trials, name their metrics with --metric.",
            )
    if counts := _counts(columns, metrics, totals, labels, replicated):
        raise BadInput(
            f"{columns.path} seems to be a table of counts ({' and '.join(map(repr, counts))}). Counts need a test of "
            "proportions, and their differences depend on the size of each group.",
            "Give one row for each individual, with 1 or 0 for its outcome, or one for each replicate, with its "
            "proportion. If the rows are trials, name their metrics with --metric.",
        )


def _counts(
    columns: Columns, metrics: Sequence[str], totals: Sequence[str], labels: Sequence[str], replicated: bool
) -> list[str]:
    """The columns that show the table to be one of counts, if any do."""
    numbers = columns.numbers
    whole = [name for name in metrics if columns.is_whole(name) and not (numbers[name] < 0).any()]
    measured = [name for name in metrics if name not in labels]
    if not replicated and labels and len(measured) == 1 and measured[0] in whole and measured[0] in _FREQUENCY:
        return [labels[0], measured[0]]
    for total in totals:
        for name in whole:
            if name == total or name in labels or (numbers[name] > numbers[total]).any():
                continue
            # Replicates with equal totals can be compared as they are.
            unequal = len(whole) == len(metrics) and np.nanmin(numbers[total]) < np.nanmax(numbers[total])
            only_counts = not replicated and len(whole) == len(metrics) and total not in labels
            if only_counts or (name in _COUNTED and (unequal or not replicated)):
                return [name, total]
    if not replicated:
        pairs = [(Names(f"(.* )?({one})"), Names(f"(.* )?({other})")) for one, other in _PAIRS]
        pairs.append((Names(".*"), Names(r"(no|not|non) .*|without( .*)?|(non|un)(?!it|iq)\w+")))
        for one, other in pairs:
            second = next((name for name in whole if name in other), None)
            if second and (first := next((name for name in whole if name in one and name != second), None)):
                return [first, second]
    return []
