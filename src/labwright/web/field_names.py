"""Rewords a message that names the command line's flags, so that it names the fields of a page's form."""

import re

_FIELDS = {
    "condition": "Groups",
    "baseline": "Baseline",
    "metric": "What was measured",
    "unit": "What was sampled",
    "by": "Compare separately for",
    "covariate": "Adjust for",
    "event": "Survival",
    "results": "Results",
    "data": "Data",
    "blind": "Blind",
    "withhold": "Hold back",
    "no-blind": "Hide nothing",
    "private": "Private",
    "keep": "Not private",
}
_FLAG = re.compile(rf"(?<![\w-])--({'|'.join(_FIELDS)})(?![\w-])(?: '([^']*)'| (row\b)| [A-Z=]{{6,}})?")
_COMMANDS = {
    "`labwright analyze` or `labwright run --data`": "Analyse or to a new run",
    "With `labwright analyze`, name": "Name",
}


def with_field_names(message: str) -> str:
    """Put each flag's field in its place: `--by 'dose'` becomes “Compare separately for: dose”."""

    def field(flag: re.Match[str]) -> str:
        value = "each row" if flag[3] else flag[2]
        return f"“{_FIELDS[flag[1]]}{f': {value}' if value else ''}”"

    for command, words in _COMMANDS.items():
        message = message.replace(command, words)
    return _FLAG.sub(field, message)
