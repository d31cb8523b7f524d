"""Shows the user what failed trials printed last."""

from collections.abc import Sequence

from labwright.experiments.attempts import last_line
from labwright.experiments.trial import Trial
from labwright.pipeline.run import Run

_MOST_SHOWN = 3


def show_failures(run: Run, trials: Sequence[Trial]) -> None:
    """Warn with the last line of the first failed trials' logs, each line once."""
    shown = set()
    for trial in trials:
        if trial.status != "ok" and (line := last_line(trial, run.root)) and line not in shown:
            run.say(f"The log of the failed trial {trial.id} ends: {line}", warning=True)
            shown.add(line)
        if len(shown) == _MOST_SHOWN:
            return
