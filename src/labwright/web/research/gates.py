"""What a run's owner is shown when it waits for a decision."""

from contextlib import suppress
from itertools import takewhile
from typing import Any
from urllib.parse import urlencode

from ninja import Schema

from labwright import api
from labwright.core.errors import BadInput
from labwright.core.run_folder import RunFolder, RunState
from labwright.core.stages import Stage
from labwright.web.errors import redact, web_errors, without_paths
from labwright.web.models import Run
from labwright.web.research import plan_form
from labwright.web.research.steering import awaited, mark_of
from labwright.web.viewer.markdown import render_markdown


class Gate(Schema):
    at: str
    """Send it with your decision."""
    stage: int
    subject: str
    text: str
    """The work to be judged."""
    editable: str | None
    """As YAML or Markdown, if it can be edited."""
    changes: list[str]
    """What your edits at this gate changed, as lines that begin with + or -, among the lines around them."""
    forecast: str
    rejection_returns_to: str


def gate_of(run: Run) -> Gate:
    visit, text = awaited(run), None
    with web_errors(run.folder):
        folder = RunFolder.open(run.folder)
        with suppress(BadInput):
            text = api.editable(folder).text
        return Gate(
            at=mark_of(visit),
            stage=visit.stage,
            subject=Stage(visit.stage).label,
            text=api.describe_stage(api.history_of(folder), visit.stage, whole=True),
            editable=text,
            changes=_changes(folder.state),
            forecast=redact(api.forecast(folder.state)),
            rejection_returns_to=Stage(api.rejection_target(folder, visit)).name,
        )


def _changes(state: RunState) -> list[str]:
    decisions = (act for act in reversed(state.steering) if act.action not in ("advise", "discuss"))
    edits = reversed(list(takewhile(lambda act: act.action == "edit" and act.detail, decisions)))
    lines = (line for act in edits for line in act.detail.splitlines() if line not in ("--- before", "+++ after"))
    return ["…" if line.startswith("@@") else line for line in lines][1:]


def layout_of(run: Run, gate: Gate) -> dict[str, Any]:
    """Give the gate's template the work in parts, with its Markdown rendered. Without parts it shows the text."""
    folder = RunFolder.open(run.folder)
    parts = api.stage_parts(api.history_of(folder), gate.stage)
    for name in parts.keys() & {"prose", "paper"}:
        parts[name] = render_markdown(parts[name], lambda path: None)
    if "design" in parts:
        parts["experiments"] = list(map(plan_form.layout, parts["design"].plan.experiments))
        parts["adjustable"] = [
            each for each in parts["experiments"] if each["experiment"].seeds or each["grid"] or each["rows"]
        ]
    if "unreadable" in parts:
        parts["unreadable"] = {file: without_paths(why, run.folder) for file, why in parts["unreadable"].items()}
    if "paper" in parts:
        parts["pages"] = _pages(run, folder)
    return parts


def _pages(run: Run, folder: RunFolder) -> list[str]:
    """List the addresses of the paper's page images, if the stage made any."""
    pages = (folder.path(folder.state.finished[-1]) / "pages").glob("*.png")
    paths = sorted((page.relative_to(folder.root).as_posix() for page in pages), key=lambda path: (len(path), path))
    return [f"/api/runs/{run.id}/file?{urlencode({'path': path})}" for path in paths]
