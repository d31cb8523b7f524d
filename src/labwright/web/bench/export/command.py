"""Chooses what `labwright bench export` exports: a folder's workspaces, but of a server only what is published."""

from collections.abc import Callable
from pathlib import Path

from django.db import DatabaseError

from labwright.bench.workspace import require_workspaces
from labwright.core.errors import BadInput
from labwright.web.bench.folder import open_for_board
from labwright.web.startup import configure, read_database_of


def export_folder(folder: Path, out: Path, tasks: Path | None, say: Callable[[str], None]) -> None:
    """Write the static site of the runs under `folder` to `out`."""
    folder = folder.resolve()
    home = _server_around(folder / "web") if folder.is_dir() else None
    workspaces = [] if home else require_workspaces(folder)
    home = home or next(filter(None, (_server_around(each.root) for each in workspaces)), None)
    if home:
        opened = (open_for_board(place, model) for place, model in _published(home))
        workspaces = [each for each in opened if each and each.root.is_relative_to(folder)]
        if not workspaces:
            raise BadInput(
                f"{folder} is a server's folder, and holds no published run that has ended.",
                "Its owner publishes a run on the run's page.",
            )
        say(f"This is a server's folder, so only its published runs are exported: {len(workspaces)}.")
    else:
        say("The site also holds the agents' instructions, what they printed, and any other files that they left.")
        configure()
    from labwright.web.bench.export.site import export  # It needs Django's settings.

    export(workspaces, home.parent if home else folder, out, tasks, say, results_only=bool(home))


def _server_around(path: Path) -> Path | None:
    """Find the web app's home at or above a path, by its users' runs: a backup may lack its other files."""
    return next((home for home in (path, *path.parents) if any(home.glob("users/[0-9]*/*/*-*-*-*-*"))), None)


def _published(home: Path) -> list[tuple[Path, str]]:
    read_database_of(home)
    from labwright.web.bench.board_cache import ended

    try:
        rows = list(ended(None).values_list("id", "owner_id", "model"))
    except DatabaseError as error:
        cause = f"The server's database says which runs are published, and cannot be read: {str(error).strip()}"
        raise BadInput(cause, "Check DATABASE_URL.") from error
    return [(home / "users" / str(owner) / "bench" / str(key), model) for key, owner, model in rows]
