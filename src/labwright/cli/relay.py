"""`labwright relay`: be the model of a run that was started with `--model relay`."""

import shlex
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labwright.cli.options import run_argument

if TYPE_CHECKING:
    from labwright.llm.relay import Relay, RelayRequest

# `run` or `resume` may have been started a moment ago, and not yet hold the folder.
START_SECONDS = 20
RESUME_SECONDS = 5
ASK_SECONDS = 2
OUTCOME_SECONDS = 30

_roles = click.option(
    "--role",
    "roles",
    multiple=True,
    metavar="ROLE",
    help="Only the requests for this role, such as `researcher` or `readers`. Repeatable.",
)
_wait = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="Give up after this long. By default it waits 30 s for what came of a reply, and for ever for a request.",
)
_full = click.option("--full", is_flag=True, help="Show the whole conversation, and not only what is new.")
_parts = click.option("--parts", is_flag=True, help="Print a request of over 24,000 characters in parts.")


@dataclass(frozen=True)
class _View:
    """How someone asked to see requests. The commands that are printed for them ask in the same way."""

    roles: tuple[str, ...] = ()
    wait: float | None = None
    full: bool = False
    parts: bool = False
    then_next: bool = False

    def command(self, name: str, root: Path, id: str) -> str:
        words = ["labwright", "relay", name, str(root), id, *(["--next"] if self.then_next else [])]
        words += [word for role in self.roles for word in ("--role", role)]
        words += [] if self.wait is None else ["--wait", f"{self.wait:g}"]
        words += ["--full"] if self.full and name == "show" else []
        return shlex.join(words + (["--parts"] if self.parts and name == "reply" else []))


@click.group()
def relay() -> None:
    """Be the model of a run that was started with `--model relay`."""


@relay.command("next")
@run_argument
@_roles
@_wait
@_full
@_parts
def next_request(run: Path, roles: tuple[str, ...], wait: float | None, full: bool, parts: bool) -> None:
    """Wait for a request and print it, with the command that answers it.

    Its first lines name a file with the request, and any other requests that are pending. When the run is done, failed,
    paused or interrupted, it prints `The run has ended:` with the reason, and exits with 0.

    A ROLE is `researcher`, `readers`, one role such as `writer` or `checker`, or a conversation's label such as
    `referee`. If you take over from someone else, begin with --full.
    """
    from labwright.llm.model_choice import HATS
    from labwright.llm.relay import READERS, RESEARCHER, Relay

    Relay(run).check_roles(roles)
    # Whoever asks for one kind of reader has come for one conversation.
    goes_on = not roles or any(role in (RESEARCHER, READERS, *HATS) for role in roles)
    _print(_await_requests(run, _View(roles, wait, full, parts, goes_on), if_done=ASK_SECONDS))


@relay.command()
@run_argument
@click.argument("id")
@click.option("--part", type=int, default=1, metavar="N", help="Which part of a long request.")
@click.option("--next", "then_next", is_flag=True, help="Put --next into the command that answers it.")
@_roles
@_wait
@_full
def show(
    run: Path, id: str, part: int, then_next: bool, roles: tuple[str, ...], wait: float | None, full: bool
) -> None:
    """Print one request, in parts if it is long, or what came of the reply to it."""
    from labwright.llm.relay import Relay

    files, view = Relay(run), _View(roles, wait, full, True, then_next)
    request = files.request(id)
    if files.is_answered(id):
        _print_outcome(files, id, view)
    else:
        _print(_in_parts(files, files.unseen(request, roles, full=full), view, part))


@relay.command()
@run_argument
@click.argument("id")
@click.option("--next", "then_next", is_flag=True, help="Go on to wait for the next request.")
@click.option(
    "--independent/--not-independent",
    default=None,
    help="As a reader: you have not seen the researcher's conversation, or you have. The paper says which.",
)
@_roles
@_wait
@_parts
def reply(
    run: Path,
    id: str,
    then_next: bool,
    independent: bool | None,
    roles: tuple[str, ...],
    wait: float | None,
    parts: bool,
) -> None:
    """Answer a request from standard input, and print what came of it.

    A reply is either a list of tool calls in YAML or JSON, each with `tool` and `arguments`, or a final answer: one
    object in the request's format. In YAML, text under `key: |` needs no escaping. The tools run in order, and the next
    request has their results.

    A reply that cannot be read, names a wrong tool or argument, or is the second to its request is refused with exit
    code 2. An answer that fails a check comes back as a new request, with the reason. A reply to a run that has stopped
    is used when it resumes.
    """
    from labwright.core.text import decode
    from labwright.llm.relay import Relay
    from labwright.llm.relay_text import read_reply

    files = Relay(run)
    files.check_roles(roles)
    request = files.request(id)
    if sys.stdin.isatty():
        click.echo("Type the reply, then press Ctrl-D on an empty line.", err=True)
    given = read_reply(decode(sys.stdin.buffer.read(), "The reply"), request)
    files.answer(id, given, independent)
    _print(f"Sent to {id}: {', '.join(call.tool for call in given.calls) or 'a final answer'}.")
    _print_outcome(files, id, _View(roles, wait, False, parts, then_next))


def _print_outcome(files: "Relay", id: str, view: _View) -> None:
    """Print what came of a reply, and then its conversation's next request, or with --next any other."""
    from labwright.core.run_folder import RunFolder

    started, seconds = time.monotonic(), OUTCOME_SECONDS if view.wait is None else view.wait
    again = f"Ask with: {view.command('show', files.root, id)}"
    said, following = files.outcome(id, seconds, RunFolder.open(files.root).is_working, again)
    _print(said)
    if following:
        _print(_show_first(files, [files.unseen(following, view.roles, full=view.full)], view))
    elif view.then_next:
        _print(_await_requests(files.root, view, started=started))


def _show_first(files: "Relay", requests: "list[RelayRequest]", view: _View) -> str:
    """Return the first request as text, and name the others. Each is also written to a file."""
    from labwright.core.files import write_text
    from labwright.llm.relay import READERS
    from labwright.llm.relay_text import show_request, split_into_parts

    first, *others = requests
    texts = {}
    for request in requests:
        # Another reader's file is for handing on to someone who answers just that.
        own = replace(view, then_next=False) if request is not first and request.is_for([READERS]) else view
        texts[request.id] = f"{show_request(files, request)}\n\n{_to_reply(files, request, own)}\n"
        write_text(files.folder / f"{request.id}.txt", texts[request.id])
    lines = [
        "If this output is cut short, read the request from its file:",
        f"  {first.id}  {first.role}  {len(texts[first.id]):,} characters  {files.folder / f'{first.id}.txt'}",
    ]
    if not view.parts and (count := len(split_into_parts(show_request(files, first)))) > 1:
        lines.append(f"Or read it in {count} parts: {view.command('show', files.root, first.id)} --part 1")
    if others:
        named = ", ".join(f"{request.id} ({request.role})" for request in others)
        lines.append(f"Also pending, each with a file beside that one: {named}.")
    return "\n".join([*lines, "", _in_parts(files, first, view, 1) if view.parts else texts[first.id]]).rstrip()


def _in_parts(files: "Relay", request: "RelayRequest", view: _View, part: int) -> str:
    from labwright.llm.relay_text import show_part, show_request

    read_on = f"{view.command('show', files.root, request.id)} --part {part + 1}"
    return show_part(show_request(files, request), part, read_on=read_on, to_reply=_to_reply(files, request, view))


def _to_reply(files: "Relay", request: "RelayRequest", view: _View) -> str:
    from labwright.llm.relay import READERS

    text = f"--- To reply ---\n{view.command('reply', files.root, request.id)} <<'END_OF_REPLY'\n...\nEND_OF_REPLY"
    if request.is_for([READERS]) and request.previous is None:
        text += "\nAdd --independent if you have not seen the researcher's thread, or else --not-independent."
    return text


def _await_requests(run: Path, view: _View, *, if_done: float = 0, started: float | None = None) -> str:
    """Wait for relay requests, and return them as text, or a line that says why there are none.

    A run that is done gets `if_done` seconds in which a question or a new version may begin.
    """
    from labwright.core.run_folder import RunFolder
    from labwright.llm.relay import POLL_SECONDS, Relay

    since, roles, wait = started or time.monotonic(), view.roles, view.wait

    def past(seconds: float) -> bool:
        return time.monotonic() - since >= (seconds if wait is None else min(seconds, wait))

    while not (run / "run.json").exists() and not past(START_SECONDS):
        time.sleep(POLL_SECONDS)
    folder, files = RunFolder.open(run), Relay(run)
    while True:
        status = "running" if folder.is_working() else folder.status()
        if status != "running" and past(if_done if status == "done" else RESUME_SECONDS):
            resume = "" if status == "done" else f"\nContinue it with: labwright resume {shlex.quote(str(folder.root))}"
            how = "paused for now, and the study is not finished" if status == "paused" else status
            return f"The run has ended: {how}. {RunFolder.open(run).state.message}".strip() + resume
        pending = files.pending() if status == "running" else []
        if wanted := [files.unseen(each, roles, full=view.full) for each in pending if each.is_for(roles)]:
            return _show_first(files, wanted, view)
        if past(float("inf")):
            others = f" Other roles are waiting: {', '.join(sorted({r.role for r in pending}))}." if pending else ""
            return f"No request yet; the run is still going (stage: {RunFolder.open(run).state.stage}).{others}"
        time.sleep(POLL_SECONDS)


def _print(text: str) -> None:
    click.echo(text.encode("utf-8", "replace"))
