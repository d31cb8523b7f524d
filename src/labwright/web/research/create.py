"""Makes a run's folder within the request, so that bad input is refused there and leaves nothing behind."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from pydantic_core import to_jsonable_python

from labwright import api
from labwright.core.errors import BadInput
from labwright.core.large_data import LARGE_DATA_FILE, inputs_of_all_versions
from labwright.core.run_folder import RunFolder, RunState
from labwright.core.settings import Settings
from labwright.sandbox import remove_tree
from labwright.sandbox.outputs import tree_size
from labwright.web.accounts.quotas import admit, require_storage
from labwright.web.errors import web_errors
from labwright.web.jobs.in_request import run_in_child
from labwright.web.jobs.queue import enqueue
from labwright.web.jobs.variables import variables_for
from labwright.web.models import Run, User
from labwright.web.research import options, tracking, uploads
from labwright.web.research.schemas import NewRun, Pause, Uploads

_LONGEST_TITLE = 1000
_LARGEST_STATE_MB = 20
_AS_GIVEN = {"length", "blind", "withhold", "no_blind", "unit", "private", "keep"}


def start(user: User, wish: NewRun, files: Uploads) -> Run:
    from labwright.fields.experiment_modes import OWN_LOOP

    if wish.field is not None and wish.field not in options.fields():
        raise BadInput(f"There is no field {wish.field[:100]!r}.", f"Choose from {', '.join(options.fields())}.")
    if len(files["code"]) > 1:
        raise BadInput("The code must be one archive.")
    run = Run(owner=user, model=wish.model or options.default_model(user))
    options.choose_budget(run, wish.budget)
    variables_for(user, run.model)  # refuses a missing key before any file is unpacked
    admit(run)
    flags: dict[str, Any] = options.first_settings(run) | {"experiment_mode": OWN_LOOP, "budget": run.budget_usd}
    flags |= {"profile": wish.field, "mode": wish.mode, "pause": wish.pause}
    flags["project"] = wish.project or str(run.folder)
    flags |= wish.model_dump(include=_AS_GIVEN, exclude_defaults=True)
    with creating_folder(run) as place:
        flags |= _save_data_and_papers(files, place)
        for archive in files["code"]:
            uploads.unpack(archive, place / "code", user, is_code=True)
        flags["code"] = str(place / "code") if files["code"] else None
        run_in_child(run, place, "create", question=wish.question, options=to_jsonable_python(flags))
        _set_title_and_size(run, tracking.state_of(run))
        enqueue(run, "resume", settings=options.job_settings(run))
    return run


def preview(user: User, files: Uploads) -> object:
    """Describe uploaded data and papers, and keep nothing of them."""
    with uploads.scratch(user) as place:
        return run_in_child(Run(owner=user), place, "preview", **_save_data_and_papers(files, place))


def _save_data_and_papers(files: Uploads, place: Path) -> dict[str, list[str]]:
    return {kind: list(map(str, uploads.save(files[kind], place / kind))) for kind in ("data", "papers")}


def start_demo(user: User, pause: Pause) -> Run:

    run = Run(owner=user)
    with creating_folder(run):
        folder = api.new_demo(run.folder, None, Settings().changed(options.first_settings(run)), pause=pause)
        _set_title_and_size(run, folder.state)
        enqueue(run, "resume", settings=options.job_settings(run))
    return run


def import_run(user: User, archive: UploadedFile) -> Run:
    """Add a read-only run from an archive of its folder. It gets no job, so its cost is charged to nobody."""
    run = Run(owner=user, imported=True)
    with creating_folder(run) as place:
        uploads.unpack(archive, place / "run", user)
        state = _imported_state(place / "run")
        for inputs in inputs_of_all_versions(place / "run"):  # it would lead to files outside the run
            if inputs.is_dir():
                remove_tree(inputs / LARGE_DATA_FILE)
        run.folder.parent.mkdir(exist_ok=True)
        (place / "run").rename(run.folder)
        _set_title_and_size(run, state)
        vars(run).update(state.spend.model_dump(exclude={"tokens", "lost_calls"}))
        vars(run).update({name: _storable(value) for name, value in tracking.summary(run).items()})
        run.save()
    return run


def _imported_state(folder: Path) -> RunState:
    if not (folder / "run.json").is_file():
        raise BadInput("The archive is not one run: it has no run.json at its top.", "Pack the folder of one run.")
    if (folder / "run.json").stat().st_size > _LARGEST_STATE_MB * 1e6:
        raise BadInput(f"Its run.json is over {_LARGEST_STATE_MB} MB, which is the limit.")
    try:
        with web_errors(folder):
            state = RunFolder.open(folder).state
        json.dumps(state.model_dump(), ensure_ascii=False, default=str).encode()
    except UnicodeError as error:
        raise BadInput("run.json is damaged: it holds half of a character.") from error
    except RuntimeError as error:  # nested without end, or with a path that cannot be expanded
        raise BadInput("run.json is damaged.") from error
    if state.kind == "check":
        raise BadInput("This is the folder of a check. Only a research run or an experiment can be imported.")
    if not all(0 <= figure < 2**31 for figure in state.spend.model_dump(exclude={"tokens"}).values()):
        raise BadInput("run.json is damaged: its spend is impossible.")
    return state


@contextmanager
def creating_folder(run: Run) -> Iterator[Path]:
    """Give a scratch folder for uploads, and remove the run's folder if the block fails."""
    try:
        with uploads.scratch(run.owner) as place, web_errors(place, run.folder):
            yield place
    except BaseException:
        remove_tree(run.folder)
        raise


def _set_title_and_size(run: Run, state: RunState) -> None:
    run.title, run.size = _storable(" ".join(state.question.split())[:_LONGEST_TITLE]), tree_size(run.folder)
    require_storage(run.owner, run.size)


def _storable(value: Any) -> Any:
    return value.replace("\0", "").encode(errors="replace").decode() if isinstance(value, str) else value
