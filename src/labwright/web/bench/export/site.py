"""Exports workspaces as a static site. Call `startup.configure` first."""

import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string

from labwright.api import INPUT_FOLDERS
from labwright.bench.leaderboard import rank, read_entry
from labwright.bench.tasks import Task, task_of
from labwright.bench.workspace import META, Workspace
from labwright.core.errors import BadInput
from labwright.core.files import hash_value, write_bytes, write_text
from labwright.web.bench import files, schemas
from labwright.web.bench.export.files import WORKSPACE, ExportedFolder, Scrubber, SiteBudget
from labwright.web.bench.leaderboard import boards_context
from labwright.web.bench.output import last_lines
from labwright.web.errors import redact
from labwright.web.viewer.file_tree import render_tree
from labwright.web.viewer.files import every_file

MARK = ".labwright-site"
_OURS = ("index.html", "board", "runs", "tasks", "static", ".nojekyll")
_THEIRS = (".git", "CNAME")
_STATIC = ["app.css", "app.js", "themes.css", "theme.js", "mark.svg"]
_STATIC += ["reading.css", "reading.js", "bench.css", "bench.js"]
_HTMX = "static/django_htmx/htmx-2.min.js"


def export(
    workspaces: list[Workspace],
    folder: Path,
    out: Path,
    tasks: Path | None,
    say: Callable[[str], None],
    *,
    results_only: bool,
) -> None:
    """Write the static site of these workspaces, which lie under `folder`, to `out`.

    With `results_only` it gives what a server's users see of another's published run. The site is made beside `out`
    and then moved in, so a failure leaves an earlier export as it was.
    """
    out, ended = out.resolve(), [workspace for workspace in workspaces if not workspace.is_working]
    _check(out)
    if working := len(workspaces) - len(ended):
        say(f"Left out: {working} run{pluralize(working)} that had not finished.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".labwright-", dir=out.parent) as scratch:
            site = _Site(folder, Path(scratch, "site"), Path(scratch, "copies"), say, results_only)
            site.write(ended, tasks)
            write_text(out / MARK, "`labwright bench export` made this folder, and may overwrite it.\n")
            for name in _OURS:
                if (out / name).exists():
                    (out / name).rename(Path(scratch, name))
                if (site.out / name).exists():
                    (site.out / name).rename(out / name)
    except OSError as error:
        raise BadInput(f"The site cannot be written to {out}: {error.strerror}.", "Choose another --out.") from error


def _check(out: Path) -> None:
    if any((place / META).exists() for place in (out, *out.parents)):
        raise BadInput(f"{out} lies inside a workspace.", "Choose another --out.")
    if out.exists() and not out.is_dir():
        raise BadInput(f"{out} is not a folder.", "Choose another --out.")
    allowed = {*_THEIRS, *((*_OURS, MARK) if (out / MARK).exists() else ())}
    if others := sorted({path.name for path in out.glob("*")} - allowed):
        raise BadInput(f"{out} holds {others[0]}, which no export made.", "Choose an empty or new folder as --out.")


def _safe_name(name: str) -> str:
    """Return a name as it is if it is safe in a path and in an address, and else its hash."""
    return name if re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}", name, re.ASCII) else hash_value(name)[:12]


@dataclass
class _Site:
    folder: Path
    out: Path
    copies: Path
    say: Callable[[str], None]
    results_only: bool
    room: SiteBudget = field(default_factory=SiteBudget)
    tasks: dict[str, Task] = field(default_factory=dict)
    task_files: dict[str, ExportedFolder] = field(default_factory=dict)

    def write(self, workspaces: list[Workspace], tasks: Path | None) -> None:
        self._find_tasks(workspaces, tasks)
        rows = self._rows(workspaces)
        notes: list[str] = []
        entries = [entry for workspace in workspaces if (entry := read_entry(workspace, notes))]
        newest_first = sorted(rows, key=lambda row: row.created.timestamp() if row.created else 0, reverse=True)
        for task in self.tasks.values():
            self._task(task, [row for row in newest_first if row.task == task.id])
        for workspace, row in zip(workspaces, rows, strict=True):
            self._run(workspace, row)
        self._page("", "tasks", {"domains": schemas.by_domain(self.tasks.values()).items()})
        self._page("runs/", "runs", {"runs": newest_first})
        self._page("board/", "board", boards_context(rank(entries, list(map(redact, notes))), "../"))
        self._static()

    def _find_tasks(self, workspaces: list[Workspace], tasks: Path | None) -> None:
        for name, workspace in {each.meta.task_id: each for each in workspaces}.items():
            try:
                self.tasks[_safe_name(name)] = replace(task_of(workspace, tasks), id=_safe_name(name))
            except BadInput as error:
                self.say(f"Left out: the task {name}. {error}")

    def _rows(self, workspaces: list[Workspace]) -> list[schemas.BenchRunRow]:
        rows: dict[str, schemas.BenchRunRow] = {}
        for workspace in workspaces:
            meta, name = workspace.meta, _safe_name(workspace.root.name)
            meta.run_id, meta.task_id = f"{name}-{len(rows)}" if name in rows else name, _safe_name(meta.task_id)
            rows[meta.run_id] = schemas.BenchRunRow(
                id=meta.run_id,
                task=meta.task_id,
                agent=meta.agent_key or "",
                label=meta.agent_name or meta.agent_key or "unnamed",
                model=meta.model or "",
                created=schemas.started(workspace),
                judge_failed=schemas.judge_failed(workspace),
                **schemas.outcome_of(workspace),
            )
            if self.results_only:
                rows[meta.run_id].message = ""
        return list(rows.values())

    def _task(self, task: Task, runs: list[schemas.BenchRunRow]) -> None:
        place, shown = f"tasks/{task.id}/", schemas.show_task(task)
        exported = self.task_files[task.id] = ExportedFolder(self.copies / place, self.out / place / "files", self.room)
        if task.kind == "checklist":
            exported.fill(task.path, self._scrubber())
            exported.draw_pages(schemas.PAPER)
            self._files(place, exported, {"task": task})
        key = files.answer_key_context(exported.copy, shown, shown.checklist, exported.seen_from("files/"))
        self._page(place, "task", {"task": shown, "runs": runs} | key)

    def _run(self, workspace: Workspace, row: schemas.BenchRunRow) -> None:
        place, task, scrub = f"runs/{row.id}/", self.tasks.get(row.task), self._scrubber(workspace)
        exported = ExportedFolder(self.copies / place, self.out / place / "files", self.room)
        exported.task = self.task_files.get(row.task)
        skipped = (*INPUT_FOLDERS, *(file.name for file in workspace.root.glob("_score*.json")))
        exported.fill(workspace.root, scrub, skipped, files.is_published if self.results_only else every_file)
        self._files(place, exported, {"run": row, "offered": task})
        shown = schemas.show_task(task) if task else None
        result = schemas.show_result(workspace, shown, private=not self.results_only)
        context: dict[str, Any] = {"run": dict(row) | dict(result), "offered": task}
        if not self.results_only:
            context["output"] = printed = last_lines(workspace)
            printed.lines = list(map(scrub, printed.lines))
        of_task = exported.task or exported
        at = of_task.seen_from(f"../../tasks/{row.task}/files/")
        context |= files.answer_key_context(of_task.copy, shown, result.checklist, at)
        context |= files.report_context(exported.copy, result.report, exported.seen_from("files/"))
        self._page(place, "run", context, workspace)
        shutil.rmtree(exported.copy)

    def _files(self, place: str, exported: ExportedFolder, about: dict[str, Any]) -> None:
        exported.draw_fragments()
        top = render_tree(exported.copy, exported.seen_from(""))
        self._page(f"{place}files/", "files", about | {"tree": top, "left_out": exported.missing})
        if exported.missing:
            self.say(f"Left out of {place}: {exported.missing}.")

    def _scrubber(self, workspace: Workspace | None = None) -> Scrubber:
        places = {str(self.folder): "RUNS"} | {str(task.path): "TASK" for task in self.tasks.values()}
        roots = (workspace.meta.workspace, str(workspace.root)) if workspace else ()
        return Scrubber(places | dict.fromkeys(roots, WORKSPACE))

    def _page(self, place: str, name: str, context: dict[str, Any], workspace: Workspace | None = None) -> None:
        root = "../" * place.count("/") or "./"
        page = render_to_string(f"bench/{name}.html", context | {"root": root, "base": root})
        write_text(self.out / place / "index.html", self._scrubber(workspace)(page))

    def _static(self) -> None:
        for name in _STATIC:
            write_bytes(self.out / "static" / name, (resources.files("labwright.web") / "static" / name).read_bytes())
        write_bytes(self.out / _HTMX, (resources.files("django_htmx") / _HTMX).read_bytes())
        write_text(self.out / ".nojekyll", "")
