"""Gives an agent's output as readable lines: the last ones, or live as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator
from pathlib import Path

from django.http import Http404
from ninja import Schema

from labwright.bench.agent_output import readable
from labwright.bench.workspace import Workspace
from labwright.llm.answers import encodable
from labwright.web.access import VisibleRun
from labwright.web.bench.folder import workspace_of
from labwright.web.live import tail, viewers
from labwright.web.live.sse import message
from labwright.web.live.tail import boundary
from labwright.web.viewer.files import open_file

LINES = 500
_BYTES, _LINE = 500_000, 4000
_TICK = 0.1


class BenchOutput(Schema):
    lines: list[str] = []
    after: int = 0
    """The offset at which the stream goes on."""
    earlier: bool = False
    """The whole is in _agent_output.jsonl, once the run has ended."""


def last_lines(workspace: Workspace | None) -> BenchOutput:
    if workspace is None:
        return BenchOutput()
    try:
        with open_file(workspace.log_file) as log:
            start = log.seek(max(log.seek(0, 2) - _BYTES, 0))
            content = log.read(_BYTES)
    except Http404:
        return BenchOutput()
    whole = content.rfind(b"\n") + 1
    if workspace.meta.status == "running":
        content = content[:whole]
    lines = [line for line in content.decode("utf-8", "replace").split("\n") if line.strip()]
    shown = [_shown(line, workspace.root) for line in lines[-LINES:]]
    return BenchOutput(
        lines=shown, after=boundary(workspace.log_file, start + whole), earlier=start > 0 or len(lines) > LINES
    )


def _shown(line: str, root: Path) -> str:
    """Make a line of an agent's log readable, with no workspace path. Of a very long one, the middle is cut."""
    line = encodable(readable(line).replace(f"{root}/", "").replace(str(root), "."))
    if (cut := len(line) - _LINE) > 0:
        return f"{line[: _LINE // 2]} … {cut:,} more characters in the log … {line[-_LINE // 2 :]}"
    return line


async def stream_events(seen: VisibleRun, user: int | None, after: int) -> AsyncIterator[bytes]:
    """Yield the agent's new lines and changes of status as server-sent events, until the run rests.

    Only its owner gets the lines. The log moves into the workspace when the agent ends, so it is looked for anew.
    """
    workspace: Workspace | None = None
    status = ""
    with viewers.watching(seen, user) as viewer:
        while viewer.allowed:
            run = viewer.run
            if run.status != status:
                yield message(json.dumps(status := run.status), "status")
            workspace = workspace or await asyncio.to_thread(workspace_of, run.folder)
            if seen.mine and workspace and (lines := await asyncio.to_thread(_next_lines, workspace, after)):
                yield b"".join(_line(line, workspace.root) for line in lines)
                after = lines[-1].end
            elif not run.active or (workspace and not workspace.root.exists()):  # a new attempt has replaced it
                yield message(json.dumps(status), "end")
                return
            else:
                await asyncio.sleep(_TICK)


def _next_lines(workspace: Workspace, after: int) -> list[tail.LogLine]:
    return tail.batch(workspace.log_file, after)


def _line(line: tail.LogLine, root: Path) -> bytes:
    return message(json.dumps(_shown(line.text[: 10**6].decode("utf-8", "replace"), root)), offset=line.end)
