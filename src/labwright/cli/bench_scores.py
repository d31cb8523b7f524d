"""`labwright bench score`, `grade` and `board`."""

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from labwright.cli.options import PATH
from labwright.cli.terminal import printable

if TYPE_CHECKING:
    from labwright.bench.scoring.scorer import SubmissionScorer

T = TypeVar("T")
_json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def _judge_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        _json_option,
        click.option(
            "--out",
            type=PATH,
            help="The folder for the judge's calls, which `relay next` reads. It holds the answer key."
            " By default, a temporary one.",
        ),
        click.option("--retry-audit", is_flag=True, help="Ask again for a review of the code that failed."),
        click.option(
            "--force",
            is_flag=True,
            help="Ask again for what is already scored. Also score a ResearchClawBench run that is stuck at `running`.",
        ),
        click.option(
            "--repeats",
            type=click.IntRange(1, 100),
            default=1,
            metavar="N",
            help="Judge each item so many times, and give the mean and the standard deviation.",
        ),
        click.option("--model-url", metavar="URL", help="The judge's OpenAI-compatible chat server."),
        click.option("--model", metavar="NAME", help="The judge, in place of SCORER_MODEL."),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("paths", metavar="WORKSPACE...", nargs=-1, required=True, type=PATH)
@click.option("--tasks", type=PATH, help="The folder of tasks, for workspaces that do not say where theirs is.")
@_judge_options
def score(paths: tuple[Path, ...], tasks: Path | None, as_json: bool, **options: Any) -> None:
    """Judge workspaces, or folders of them, and write each _score.json.

    It exits with 1 if one gets no total. The judge is the first of --model, SCORER_MODEL, the setting model,
    OpenAI's default if its key or address is set, and the usual default. A name without `provider:` is asked at the
    first of --model-url, SCORER_BASE_URL, OPENAI_BASE_URL, the setting model_url and OpenAI. The key is
    SCORER_API_KEY, or else that provider's. No fallback model is used.
    """
    from labwright.bench.scoring.text_output import score_lines
    from labwright.bench.tasks import task_of
    from labwright.bench.workspace import Workspace, find_workspaces
    from labwright.core.concurrency import side_by_side
    from labwright.core.errors import BadInput

    workspaces: dict[Path, Workspace] = {}
    for path in paths:
        if not (found := find_workspaces(path)):
            raise BadInput(f"{path} holds no workspace.", "A workspace is a folder with _meta.json.")
        workspaces |= {workspace.root: workspace for workspace in found}
    jobs = []
    for workspace in workspaces.values():
        meta = workspace.meta
        # ResearchClawBench leaves a run that crashed as running for ever.
        if meta.stopped or (meta.status == "running" and (meta.format_version or not options["force"])):
            _print([f"{meta.run_id} has not finished, so it is not scored."], err=True)
        else:
            jobs.append((workspace, task_of(workspace, tasks)))
    scores = _with_judge(lambda scorer: side_by_side(scorer.workspace(*job) for job in jobs), **options)
    _show(scores, (line for each in scores for line in score_lines(each)), as_json=as_json)
    if sum(each.status == "scored" for each in scores) < len(workspaces):
        if any(each.status == "incomplete" for each in scores):
            _print(["Score again to ask only for what is missing."], err=True)
        raise SystemExit(1)


@click.command()
@click.argument("path", metavar="RUN_OR_WORKSPACE", type=PATH)
@click.option("--rubric", type=PATH, help="A paper-quality rubric in ARC-Bench's format, in place of ours.")
@click.option("--task", type=PATH, help="A topic's manifest: score its rubric too, for the combined score.")
@_judge_options
def grade(path: Path, rubric: Path | None, task: Path | None, as_json: bool, **options: Any) -> None:
    """Grade a paper's content, code, visuals and accuracy.

    The grade is saved beside the folder, as NAME.grade.json. Visuals are judged on the first 40 pages of the PDF,
    which in a workspace is report/report.pdf or report/paper.pdf, or else on the figures. The judge is chosen as for
    `bench score`, and cannot look up a citation. It exits with 1 if an item is unscored.
    """
    from labwright.bench.scoring import grading
    from labwright.bench.scoring.text_output import score_lines
    from labwright.bench.tasks import load_task

    subject = grading.Subject.open(path, rubric, load_task(task) if task else None)
    result = _with_judge(lambda scorer: grading.grade(scorer, subject), **options)
    scores = [result.quality, *filter(None, [result.science])]
    combined = "none, as it needs this judge's totals on both rubrics (see --task)"
    lines = [line for each in scores for line in score_lines(each)]
    lines += [f"Combined: {combined if result.combined is None else result.combined}", f"Saved: {subject.grade_file}"]
    _show(result, lines, as_json=as_json)
    if any(each.status != "scored" for each in scores):
        raise SystemExit(1)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--compare",
    nargs=2,
    metavar="AGENT AGENT",
    help="Give these two agents' difference. By default, each is set against the next in rank.",
)
@_json_option
def board(folder: Path, compare: tuple[str, str] | None, as_json: bool) -> None:
    """Rank the agents in a folder of workspaces: overall, by domain and by task."""
    from labwright.bench.leaderboard import make_boards
    from labwright.bench.scoring.text_output import board_lines

    result = make_boards(folder, compare)
    lines = [line for each in result.boards for line in (*board_lines(each), "")]
    _show(result, [*lines, *result.notes], as_json=as_json)


def _with_judge(
    work: Callable[["SubmissionScorer"], Awaitable[T]],
    model: str | None,
    model_url: str | None,
    out: Path | None,
    **options: Any,
) -> T:
    """Choose the judging model, and run `work` with a scorer that asks it."""
    import tempfile

    from labwright.bench.scoring.judge import choose_judge, judging
    from labwright.bench.scoring.scorer import SubmissionScorer
    from labwright.cli.progress import interruptible, progress

    settings = choose_judge(model, model_url)
    folder = out or Path(tempfile.mkdtemp(prefix="labwright-judge-"))
    _print([f"Judge: {settings.model}. Run folder: {folder}"], err=True)

    async def judged() -> T:
        with progress() as listener:
            async with judging(folder, settings, listener) as judge:
                return await work(SubmissionScorer(judge, **options))

    return interruptible(judged(), "The answers so far are saved. Give the command again, without --force.")


def _show(value: object, lines: Iterable[str], *, as_json: bool) -> None:
    from pydantic_core import to_json

    if as_json:
        click.echo(to_json(value, indent=2, inf_nan_mode="null"))
    else:
        _print(lines)


def _print(lines: Iterable[str], err: bool = False) -> None:
    """Print lines of an agent's or a judge's text, so that it cannot steer the terminal or pass for ours."""
    for line in lines:
        click.echo(printable(line), err=err)
