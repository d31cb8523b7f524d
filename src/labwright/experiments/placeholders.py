"""Fills in a command's placeholders: {seed}, {condition}, and each parameter's name in braces."""

import json
import re

from pydantic import JsonValue

from labwright.experiments.design import Experiment, Params

_PIECE = re.compile(
    r"""
    \\. | '[^']*' | \$\{[^{}'"`\\]*\} | (?<![^\s;&|()])\#[^\n]*  # an escape, single quotes, ${X}, a comment
    | "(?: \\. | [^"\\`$] | \$(?![({]) | \$\{[^{}'"`\\]*\} | \$\([^()'"`\\]*\) )*+"
    | (?: ["'`] | << | \$['{] | \$\(\( ) .*  # from here on, only a shell can tell what is quoted
    | \{ (?P<name> [\w.-]+ ) \}
    """,
    re.VERBOSE | re.DOTALL,
)


def placeholders_in(command: str) -> set[str]:
    """Find the names in braces that stand outside quotes."""
    return {piece["name"] for piece in _PIECE.finditer(command) if piece["name"]}


def fill_command(experiment: Experiment, condition: str, cell: Params, seed: int) -> str:
    """Return one trial's command. Each value is one quoted word, and one that is empty, null or absent is nothing.

    Braces inside quotes, as in a program for awk or Python, stay as they are, and so do names that the plan lacks.
    """
    values: Params = dict.fromkeys(experiment.parameters)
    values |= experiment.condition_params[condition] | cell | {"condition": condition, "seed": seed}
    return _PIECE.sub(
        lambda piece: _word(values[piece["name"]]) if piece["name"] in values else piece[0], experiment.command
    )


def _word(value: JsonValue) -> str:
    if value is None or value == "":
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # shlex.quote leaves 2 and A=1 bare, which a shell may take for a redirection and an assignment.
    return "'" + text.replace("'", "'\\''") + "'"
