"""Starts and resumes runs: checks the options, makes the folder, and hands it to the runner."""

import asyncio
import inspect
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labwright.core.disk import reporting_full_disk
from labwright.core.env import argument_text
from labwright.core.errors import BadInput
from labwright.core.event_log import Listener
from labwright.core.run_folder import RunFolder, RunState, SuppliedResults
from labwright.core.settings import Settings, load_settings
from labwright.core.stages import stage_number
from labwright.core.text import split_sentences
from labwright.experiments.executors.selection import check_executor
from labwright.experiments.frozen_code import PLAN_FILE
from labwright.experiments.packages import check_package
from labwright.experiments.plan import load_plan
from labwright.fields.run_field import field_tests_in
from labwright.pipeline.benchmark_tasks import TaskInputs, read_task
from labwright.pipeline.blinding.options import choose_blinding
from labwright.pipeline.demo import PAPERS, demo_state, restart_if_outdated
from labwright.pipeline.intake.field import choose_field
from labwright.pipeline.intake.inputs import Inputs, create_run
from labwright.pipeline.intake.pseudonyms import pseudonymise
from labwright.pipeline.knowledge import notes_folder
from labwright.pipeline.knowledge.projects import with_project
from labwright.pipeline.notifications import notifying
from labwright.pipeline.recovery.state import open_to_resume
from labwright.pipeline.status import RunStatus, status
from labwright.pipeline.steering.advice import advice_for
from labwright.pipeline.steering.pauses import read_pause
from labwright.pipeline.stored_settings import check_stored_settings, trust_stored_settings
from labwright.pipeline.write_up import ways_to_a_paper
from labwright.sandbox import remove_tree

if TYPE_CHECKING:
    from labwright.pipeline.steering.estimate import Estimate

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

_STATED_LEVEL = re.compile(
    r"(?i)(?:α|\balpha|significance level|level of significance)"
    r"\s*(?:=|of|is|at)?\s*(0?\.(?:001|005|01|025|05|10?))(?!\d)"
)
_ABOUT_A_TEST = re.compile(
    r"(?i)significan(?:ce|t)\b|-sided|-tailed|hypothes[ie]s|pre-?specified"
    r"|\btest(?:ed)?\b(?![ -](?:accuracy|loss|error|score|set|data|time|performance|r?mse|auc))"
)
_SURELY_A_LEVEL = re.compile(r"(?i)significance level|level of significance|-(?:sided|tailed)|\btest(?:ed)? at\b")
# These decide the error budget and the data of a study, so they hold from its start to its end.
_FIXED_AT_THE_START = {"mode", "max_iterations", "packages", "profile", "skills", "experiment_mode", "venue", "alpha"}


def run(question: str | None = None, **options: Any) -> RunStatus:
    """Take a question to a paper: `arun`, for code that has no event loop."""
    return asyncio.run(arun(question, **options))


def resume(run: PathLike, **options: Any) -> RunStatus:
    """Go on from where a run stopped: `aresume`, for code that has no event loop."""
    return asyncio.run(aresume(run, **options))


async def arun(
    question: str | None = None,
    *,
    to_stage: str | int | None = None,
    dry_run: bool = False,
    on_event: Listener | None = None,
    **options: Any,
) -> RunStatus:
    """Take a question to a paper.

    The keywords are any setting, and the flags of `labwright run` but `--estimate`, with `_` for `-`. A repeatable flag
    takes a list, as in `data=["plants.csv"]`, and `guide` takes advice by stage, as in `{"paper_draft": "Write for
    gardeners."}`. It passes the gates unless you give `pause`. At a pause or a limit it raises `Paused`.
    """
    last = None if to_stage is None else stage_number(to_stage)
    return await aresume(new_research(question, **options).root, to_stage=last, dry_run=dry_run, on_event=on_event)


async def aresume(
    run: PathLike,
    *,
    from_stage: str | int | None = None,
    to_stage: str | int | None = None,
    on_event: Listener | None = None,
    attended: bool = False,
    dry_run: bool = False,
    **settings: Any,
) -> RunStatus:
    """Go on from where a run stopped, with its own settings but for those given.

    The keywords are `no_budget`, `stored_settings` ("trust" or "replace") and any setting but `mode`, `max_iterations`,
    `alpha`, `packages`, `profile`, `skills`, `experiment_mode` and `venue`, which are fixed at the start. With
    `attended`, the gates pause by default, as on a terminal.
    """
    first, last = (None if stage is None else stage_number(stage) for stage in (from_stage, to_stage))
    if first and last and last < first:
        raise BadInput(f"--to-stage {last.name} comes before --from-stage {first.name}, so nothing would be redone.")
    _refuse_fixed(settings)
    folder = open_to_resume(Path(run))
    if folder.state.status == "done" and first is None:
        return status(run)
    async with AsyncExitStack() as afterwards:
        with folder.hold():
            if folder.state.discarding:
                raise BadInput("This version is partly discarded.", "Finish that with `labwright discard`.")
            change_settings(folder, settings)
            restart_if_outdated(folder)
            # Loaded last: it takes seconds, and bad input should be refused at once.
            from labwright.pipeline.runner import run_stages

            # Sent once the folder is free, so that the user's command can act on the run.
            await afterwards.enter_async_context(notifying(folder))
            await run_stages(folder, on_event, from_stage=first, to_stage=last, attended=attended, dry_run=dry_run)
    return status(run)


def change_settings(folder: RunFolder, settings: Mapping[str, Any]) -> None:
    """Apply the user's changes, and refuse stored settings that are someone else's. The caller holds and saves it."""
    _refuse_fixed(settings)
    settings = dict(settings)
    decision = settings.pop("stored_settings", None)
    if settings.pop("no_budget", None):
        folder.state.settings.budget = None
    if settings.get("model"):
        _make_way_for_a_model(folder.state, settings.get("model_url"))
    folder.state.settings = folder.state.settings.changed(_with_pause(settings))
    check_stored_settings(folder, settings, decision)
    if folder.state.kind == "research" and not folder.state.recording:
        folder.state.settings = _with_model(folder.state.settings)


def _make_way_for_a_model(state: RunState, url: str | None) -> None:
    """Forget the last model's address. In a failed run, also forget the roles' own models, as one may be the cause."""
    stored = state.settings
    if state.status == "failed":
        stored.strong_model = stored.standard_model = stored.fast_model = None
        if stored.model_url != url:
            stored.fallback_model = None  # it is a name on the server that is left
    if not url:
        stored.model_url = None


def _refuse_fixed(settings: Mapping[str, Any]) -> None:
    if fixed := _FIXED_AT_THE_START & set(settings):
        raise BadInput(f"The setting {min(fixed)} cannot be changed once a run has started.")


def new_research(
    question: str | None = None,
    *,
    topic: str | None = None,
    task: PathLike | None = None,
    data: Paths = (),
    papers: Paths = (),
    code: PathLike | None = None,
    results: PathLike | None = None,
    baseline: str | None = None,
    by: Sequence[str] = (),
    unit: str | None = None,
    metric: Sequence[str] = (),
    blind: Sequence[str] = (),
    withhold: float | None = None,
    no_blind: bool = False,
    front_matter: PathLike | None = None,
    private: Sequence[str] = (),
    keep: Sequence[str] = (),
    guide: Mapping[str | int, str] | Iterable[tuple[str | int, str]] = (),
    config: PathLike | None = None,
    out: PathLike | None = None,
    **flags: Any,
) -> RunFolder:
    """Check the question, inputs and settings of a research run, and make its folder. No stage is run."""
    question, found = _question_of(question, topic, task)
    choice = choose_field(question, _with_pause(flags), _path(config))
    data = as_paths(data)
    inputs = _inputs_of(choice.settings, found, data, papers, code, results)
    state = RunState(
        question=question, settings=with_project(_with_model(_with_level(choice.settings, question)), _path(out))
    )
    if front_matter is not None:
        from labwright.pipeline.signing import read_signature

        state.front_matter = read_signature(Path(front_matter))
    state.pseudonyms = pseudonymise(inputs, private, keep)
    advice = guide.items() if isinstance(guide, Mapping) else guide
    state.steering = [advice_for(stage, inputs.mask(text, "your advice"), "person") for stage, text in advice]
    requirements = found.requirements if found else {}
    state.requirements = {name: inputs.mask(text, "a requirement") for name, text in requirements.items()}
    has_data = any(name.startswith("data/") for name in inputs.files)
    state.blinding = choose_blinding(state, blind, withhold, no_blind=no_blind, has_data=has_data)
    if results is not None:
        if data or code or (found and found.data):
            remedy = ways_to_a_paper(results) if code else "Give either the results or the data."
            raise BadInput("With --results no experiment is run, so --data and --code would go unused.", remedy)
        copy = inputs.files.get(f"results/{inputs.replace_mentions(Path(results).name)}", Path(results))
        try:
            state.supplied = _supplied(copy, baseline and inputs.replace_mentions(baseline), by, unit, metric)
        except BadInput as error:  # The user knows their own file, and not its copy with pseudonyms.
            cause, remedy = (text.replace(str(copy), str(results)) for text in (error.cause, error.remedy))
            raise error.reworded(cause, remedy) from error
    elif baseline or by or (unit and not has_data) or metric:
        raise BadInput(
            "--baseline, --by, --unit and --metric describe a table of results.", "Give the table with --results."
        )
    else:
        state.unit = unit
    folder = create_run(_path(out), state, inputs)
    try:
        with reporting_full_disk(folder.root):
            choice.store(folder.root)
    except BaseException:
        for path in folder.root.iterdir():  # without its field, the run would resume as one of the generic field
            remove_tree(path)
        raise
    return trust_stored_settings(folder)


def estimate(question: str | None = None, **options: Any) -> "Estimate":
    """Estimate a run's cost and time from the keywords of `run`. It needs no key, and calls and writes nothing."""
    from labwright.llm.model_choice import default_model
    from labwright.pipeline.steering.estimate import estimate_rest

    question, found = _question_of(question, options.get("topic"), options.get("task"))
    no_settings = {name for function in (arun, new_research) for name in inspect.signature(function).parameters}
    flags = {name: value for name, value in options.items() if name not in no_settings}
    settings = choose_field(question, _with_pause(flags), _path(options.get("config"))).settings
    given = (options.get("data", ()), options.get("papers", ()), options.get("code"), options.get("results"))
    with suppress(BadInput):  # with no model, the estimate is in tokens
        settings = settings.changed({"model": settings.model or default_model(settings)})
    return estimate_rest(question, _inputs_of(settings, found, *given).files, settings)


def _question_of(question: str | None, topic: str | None, task: PathLike | None) -> tuple[str, TaskInputs | None]:
    """Return the one question that was given, and the benchmark task that it comes from, if any."""
    if sum(given is not None for given in (question, topic, task)) > 1:
        raise BadInput("Give only one of a question, --topic and --task.")
    found = None if task is None else read_task(Path(task))
    if not (question := (found.question if found else question or topic or "").strip()):
        raise BadInput("There is no question.", 'Give one, as in: labwright run "Does momentum lower the loss?"')
    return argument_text(question), found


def _inputs_of(
    settings: Settings,
    task: TaskInputs | None,
    data: Paths,
    papers: Paths,
    code: PathLike | None,
    results: PathLike | None,
) -> Inputs:
    """List the files that a run would be given. None is copied yet."""
    inputs = Inputs(own_folders=[notes_folder(settings.knowledge_dir)])
    if task:
        inputs.add("data", task.data, required=False)
        inputs.add("papers", task.papers, required=False)
    inputs.add("data", as_paths(data))
    inputs.add("papers", as_paths(papers))
    if code is not None:
        inputs.add_code(Path(code))
    if results is not None:
        inputs.add("results", [Path(results)])
    return inputs


def new_experiment(
    source: Path,
    out: Path | None,
    data: Sequence[Path],
    config: Path | None,
    private: Sequence[str] = (),
    keep: Sequence[str] = (),
    **flags: Any,
) -> RunFolder:
    """Make the run folder for a folder of code with its plan.yaml. No stage is run."""
    if not source.is_dir():
        raise BadInput(f"{source}, given as code, is not a folder.")
    plan = load_plan(source / PLAN_FILE)
    if field_tests_in(plan):
        raise BadInput("The plan has a test of kind field, and only `labwright run` has a field to take it from.")
    settings = load_settings(flags, config)
    inputs = Inputs(own_folders=[notes_folder(settings.knowledge_dir)])
    inputs.add("data", data)
    inputs.add_code(source, plan)
    machine = settings.of_the_machine()
    check_executor(Settings(**machine))
    state = RunState(kind="experiment", question=plan.question, settings=Settings(**machine, alpha=settings.alpha))
    state.pseudonyms = pseudonymise(inputs, private, keep)
    return trust_stored_settings(create_run(out, state, inputs))


def new_demo(out: Path | None, record: Path | None, settings: Settings | None = None, **flags: Any) -> RunFolder:
    """Make the demo's run folder. `settings` stand in for the user's own."""
    state = demo_state(settings or load_settings(flags), record)
    state.settings = state.settings.changed(_with_pause({"pause": flags.get("pause")}))
    if record:
        state.settings = _with_model(state.settings)
    inputs = Inputs()
    inputs.add("papers", PAPERS)
    return trust_stored_settings(create_run(out, state, inputs))


def _with_level(settings: Settings, question: str) -> Settings:
    """Set `alpha` to a significance level that the question states, and then default to one round.

    An α may also be a penalty or a step size, so one that would loosen the tests counts only if its sentence is plain.
    """
    stated = (
        float(level)
        for sentence in split_sentences(question)
        for level in _STATED_LEVEL.findall(sentence)
        if _SURELY_A_LEVEL.search(sentence) or (float(level) <= 0.05 and _ABOUT_A_TEST.search(question))
    )
    alpha = settings.alpha or next(stated, None)
    is_default = settings.max_iterations == Settings().max_iterations
    return settings.changed({"alpha": alpha, "max_iterations": 1 if alpha and is_default else None})


def _with_pause(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Check the `pause` flag, and turn --auto-approve into `pause=none`.

    As a flag, it outranks a `pause` from a file, a variable or the run's start.
    """
    pause = Settings().changed({"pause": flags.get("pause")}).pause
    if pause is not None:
        read_pause(pause)
    return {**flags, "pause": pause or ("none" if flags.get("auto_approve") else None)}


def _with_model(settings: Settings) -> Settings:
    """Check the pause, executor and packages, and return the settings with a usable model chosen."""
    from labwright.llm import require_model

    read_pause(settings.pause or "none")
    check_executor(settings)
    try:
        for package in settings.packages:
            check_package(package)
    except ValueError as error:
        raise BadInput(f"The setting packages is wrong: {error}.") from error
    return require_model(settings)


def _supplied(
    path: Path, baseline: str | None, by: Sequence[str], unit: str | None, metrics: Sequence[str]
) -> SuppliedResults:
    from labwright.evidence.supplied import accept_supplied

    if baseline is None:
        raise BadInput("--results needs --baseline, the condition that the others are compared with.")
    by, metrics = ([names] if isinstance(names, str) else names for names in (by, metrics))
    return accept_supplied(path, baseline, by, unit, metrics)


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
