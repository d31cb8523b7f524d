"""Reads what a trial's code reported, and refuses what cannot be a result."""

import json
import re
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from labwright.core.files import read_text
from labwright.core.isolation import Unreadable
from labwright.core.media import ManyPages, check_picture
from labwright.core.schema import explain
from labwright.experiments.design import Experiment
from labwright.experiments.trial import Attachment, Results

MAX_RESULTS_MB = 10
PICTURES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


class InvalidResults(Exception):
    pass


def read_results(folder: Path, experiment: Experiment, *, check_pictures: bool = True) -> Results:
    """Read a trial's results. `folder` holds the collected results.json and outputs/, so it has no links."""
    results = _parse(folder / "results.json") if (folder / "results.json").is_file() else Results()
    if missing := [name for name in experiment.metrics if name not in results.metrics]:
        if (folder / "results.json").exists():
            raise InvalidResults(f'"metrics" in results.json lacks {", ".join(missing)}.')
        raise InvalidResults(f"No results.json gives {', '.join(missing)}. {_contract(missing[0], experiment)}")
    if results == Results() and not any(path.is_file() for path in (folder / "outputs").rglob("*")):
        contract = _contract("accuracy", experiment)
        raise InvalidResults(f"It reported nothing in results.json, and saved nothing under outputs/. {contract}")
    for attachment in (*results.tables.values(), *results.figures.values()):
        attachment.path = _locate(attachment, folder)
    for figure in results.figures.values():
        if check_pictures and figure.path.lower().endswith(PICTURES):
            _check_picture(folder, figure.path)
    return results


def _contract(metric: str, experiment: Experiment) -> str:
    """Tell the author of a script that reports nothing how to report, in the script's language."""
    name = json.dumps(metric)
    if re.search(r"\bR(script)?\b", experiment.command):
        line = f"""writeLines(sprintf('{{"metrics": {{{name}: %.17g}}}}', value), "results.json")"""
    else:
        line = f'json.dump({{"metrics": {{{name}: float(value)}}}}, open("results.json", "w"))'
    return (
        "What a command prints is no result. It must write its numbers to results.json in the folder where it starts, "
        f"and its tables and figures under outputs/. End it with a line such as: {line}"
    )


def _parse(path: Path) -> Results:
    if path.stat().st_size > MAX_RESULTS_MB * 1e6:
        raise InvalidResults(f"results.json is over {MAX_RESULTS_MB} MB; large results belong under outputs/.")
    try:
        content = json.loads(read_text(path))
        if not isinstance(content, dict):
            raise InvalidResults("results.json must hold an object.")
        known = {key: content[key] for key in Results.model_fields if key in content}
        # Notes of the user's own may stand beside results, but not in place of them or under a misspelt key.
        for key in sorted(content.keys() - known.keys()):
            if not known or get_close_matches(key.lower(), Results.model_fields, cutoff=0.8):
                raise InvalidResults(f"results.json has {key!r}; results go under {', '.join(Results.model_fields)}.")
        return Results.model_validate(known)
    except ValidationError as error:
        raise InvalidResults(f"results.json is not valid: {explain(error)}.") from error
    except (ValueError, RecursionError) as error:
        raise InvalidResults(f"results.json is not JSON: {error}.") from error


def _locate(attachment: Attachment, folder: Path) -> str:
    saved = {path.relative_to(folder).as_posix() for path in (folder / "outputs").rglob("*") if path.is_file()}
    for candidate in (PurePosixPath(attachment.path), "outputs" / PurePosixPath(attachment.path)):
        if str(candidate) in saved:
            return str(candidate)
    raise InvalidResults(f"results.json names {attachment.path!r}, which is not a regular file under outputs/.")


def _check_picture(folder: Path, name: str) -> None:
    try:
        check_picture(folder / name)
    except ManyPages:
        return  # it is kept as an output, though no paper can print it
    except Unreadable as error:
        raise InvalidResults(f"The figure {name} is not a readable PNG, JPEG, PDF or SVG file: {error}.") from error
