"""The demo: an ordinary run, with its own question, papers and settings, and a recording of the model's replies."""

from pathlib import Path

from labwright.core.files import hash_files, write_bytes
from labwright.core.rule_versions import CURRENT_RULES
from labwright.core.run_folder import SHIPPED_RECORDING, RunFolder, RunState
from labwright.core.settings import Settings
from labwright.pipeline.rewind import drop_visits

QUESTION = (
    "The usual advice is to standardise features before using a distance-based classifier. Does standardising the "
    "pixels improve the accuracy of k-nearest neighbours on the handwritten digits that ship with scikit-learn, "
    "and why or why not?"
)
RECORDING = Path(__file__).parent / "recording"
PAPERS = sorted((Path(__file__).parent / "papers").glob("*.txt"))
_QUICK = (
    "This study will be replayed in front of an audience, every pilot and shell command included, so it must be quick. "
    "Importing scikit-learn or SciPy costs up to four seconds, and pandas or Matplotlib one or two. So use at most "
    "three experiments: one single trial that loads the data, describes them and saves them as a NumPy file (the only "
    "one to import scikit-learn); one with conditions and seeds, which imports NumPy alone and computes for a fraction "
    "of a second; and one that draws a figure or two. Run as little as you can. This is a practical limit, and no "
    "subject for the paper."
)
_PROMPTS = {
    "topic_init": "This is a short demonstration, with one comparison of a few conditions and six criteria.",
    "hypothesis_gen": _QUICK,
}

# The papers are documentation of this release, and the recorded replies quote them.
_VERSION = "1.9.1"


def demo_state(user: Settings, record: Path | None) -> RunState:
    """Make the demo's run state, with the user's settings for the machine, and for the model if it is to `record`."""
    model = {"model": user.model or "relay", "model_url": user.model_url} if record else {}
    machine = user.of_the_machine() | {"environment": None}  # the recording needs its own versions
    study = {"max_iterations": 1, "offline": True, "max_trials": 34, "packages": [f"scikit-learn=={_VERSION}"]}
    study |= {"knowledge": False, "prompts": _PROMPTS}
    recording = str(record.resolve()) if record else SHIPPED_RECORDING
    return RunState(question=QUESTION, settings=Settings().changed(model | machine | study), recording=recording)


def restart_if_outdated(folder: RunFolder) -> None:
    """Start an unfinished demo again if an earlier release began it, on another recording. That costs nothing."""
    state = folder.state
    if state.recording != SHIPPED_RECORDING or state.settings.prompts == _PROMPTS or state.status == "done":
        return
    if state.finished or state.current:
        drop_visits(folder, 0)
    state.settings = demo_state(state.settings, None).settings.changed({"pause": state.settings.pause})
    state.statistical_rules, state.redone_after_results, state.steering = CURRENT_RULES, False, []
    if not state.inputs:
        for paper in PAPERS:
            write_bytes(folder.inputs / "papers" / paper.name, paper.read_bytes())
        state.inputs = hash_files(folder.inputs)
    folder.save()
