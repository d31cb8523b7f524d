"""Shows a run's events on standard error: a live view on a terminal, and plain lines elsewhere."""

import asyncio
import signal
import sys
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from labwright.cli.terminal import one_line
from labwright.core import events
from labwright.core.errors import Paused, RunFailed
from labwright.core.event_log import Listener
from labwright.core.stages import STAGE_NAMES, Stage

T = TypeVar("T")
_LINE = 600
_STEPS_OF_AN_EXPERIMENT: dict[int, str] = {
    Stage.resource_planning: "Preparing the code and its packages (1/4)",
    Stage.experiment_run: "Running the trials (2/4)",
    Stage.result_analysis: "Computing the statistics (3/4)",
    Stage.export_publish: "Writing the report (4/4)",
}


class TerminalProgress:
    """An event listener that prints a run's progress, and that Rich can draw as a live view."""

    def __init__(self, console: Console, kind: str = "research") -> None:
        self._console = console
        self._steps = _STEPS_OF_AN_EXPERIMENT if kind == "experiment" else {}
        self._started = time.monotonic()
        self._spinner = Spinner("dots")
        self._stage = "Starting"
        self._roles: dict[str, str] = {}
        self._spend = events.Spend()
        self._trials = "Trials"
        self._done = self._failed = self._total = 0

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._spend = event.spend.model_copy()
            case events.StageStarted():
                self._stage = self._steps.get(event.number, f"{event.name} ({event.number}/{len(STAGE_NAMES)})")
                self._total = 0
                self._print(self._stage, "bold")
            case events.RoleStarted():
                self._roles[event.conversation] = event.role
            case events.RoleEnded():
                self._roles.pop(event.conversation, None)
            case events.ModelCall() | events.LostCall():
                self._spend.add(event)
            case events.ToolCall() if not self._console.is_terminal:
                self._print(f"  {event.role}: {event.tool}")
            case events.TrialsPlanned():
                self._trials = "Pilot trials" if event.pilot else "Trials"
                self._done, self._failed, self._total = 0, 0, event.total
            case events.TrialEnded():
                self._count(event)
            case events.Notice(warning=True):
                self._print(f"  Warning: {event.text}", "yellow")
            case events.Notice():
                self._print(f"  {event.text}")
            case events.Steered(by="automatic", stage=int(stage)):
                self._print(f"  The gate at {STAGE_NAMES[stage - 1]} was approved automatically.")
            case events.Steered(action="advise"):
                self._print(f"  Advice has been taken in: {event.text}")
            case events.RunEnded():
                self._print(f"The run is {event.status}; {self._spend}.", "bold")

    def __rich__(self) -> Group:
        self._spinner.text = Text(self._stage, "bold cyan")
        roles = ", ".join(role.replace("_", " ") for role in list(self._roles.values()))
        lines = [f"Working: {roles}"] if roles else []
        if self._total:
            lines.append(self._trial_count())
        lines.append(f"{self._elapsed()} elapsed, {self._spend}")
        return Group(self._spinner, *(Text(f"  {line}") for line in lines))

    def _count(self, event: events.TrialEnded) -> None:
        self._done += 1
        self._failed += event.status != "ok"
        every = self._total if self._console.is_terminal else max(10, self._total // 10)
        if self._done == self._total or self._done % every == 0:
            self._print(f"  {self._trial_count()}")

    def _trial_count(self) -> str:
        return f"{self._trials}: {self._done}/{self._total}" + (f", {self._failed} failed" if self._failed else "")

    def _elapsed(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        return f"{minutes:02}:{seconds:02}"

    def _print(self, line: str, style: str = "") -> None:
        line = one_line(line)
        line = line if len(line) <= _LINE else f"{line[:_LINE]}..."
        self._console.print(Text.assemble((f"{self._elapsed()} ", "dim"), (line, style)), soft_wrap=True)


@contextmanager
def progress(kind: str = "research") -> Iterator[Listener]:
    """Give a listener that shows the progress of a run of this kind on standard error while the block runs."""
    console = Console(stderr=True, force_terminal=sys.stderr.isatty())
    view = TerminalProgress(console, kind)
    if console.is_terminal:
        with Live(view, console=console, transient=True, refresh_per_second=6):
            yield view
    else:
        yield view


def interruptible(work: Coroutine[Any, Any, T], remedy: str) -> T:
    """Run a coroutine to its end, raising RunFailed with `remedy` on Ctrl-C or SIGTERM.

    The signal cancels the work, which then stops its trials and records the interruption.
    """

    async def guarded() -> T:
        if (task := asyncio.current_task()) and sys.platform != "win32":
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        try:
            return await work
        except Paused:
            await asyncio.sleep(0)  # A Ctrl-C that came as the run paused is still due.
            raise

    try:
        return asyncio.run(guarded())
    except (KeyboardInterrupt, asyncio.CancelledError) as error:
        raise RunFailed("Interrupted.", remedy) from error
