"""The demo: a real study whose model replies are replayed from a recording."""

import ast
from pathlib import Path
from typing import TYPE_CHECKING

from labwright.core.files import hash_files, read_text, write_text
from labwright.core.folder import RunFolder, RunState
from labwright.core.rules import RulesVersion
from labwright.core.settings import Settings

if TYPE_CHECKING:
    from labwright.lab.runner import Lab
    from labwright.models import Recording

QUESTION = (
    "The usual advice is to standardise features before using a distance-based classifier. Does standardising the "
    "pixels improve the accuracy of k-nearest neighbours on the handwritten digits that ship with scikit-learn, "
    "and why or why not?"
)
RECORDING = Path(__file__).parent / "recording"
_RECORDED_RULES: RulesVersion = 1
"""The recorded paper is written about the verdicts of these statistical rules."""

# The recorded quotations were taken from this release's documentation.
_VERSION = "1.9.1"
_CLASSES = {"StandardScaler": "preprocessing/_data.py", "KNeighborsClassifier": "neighbors/_classification.py"}


def demo_state(user: Settings, record: Path | None) -> RunState:
    """Of the user's settings the demo takes those for the machine, and those for the model if it is recording."""
    model = {"model": user.model or "relay", "model_url": user.model_url} if record else {}
    machine = user.of_the_machine()
    study = {"mode": "demo", "offline": True, "max_trials": 34, "packages": [f"scikit-learn=={_VERSION}"]}
    study |= {"knowledge": False}
    recording = str(record.resolve()) if record else None
    return RunState(
        question=QUESTION,
        settings=Settings().changed(model | machine | study),
        demo=True,
        recording=recording,
        statistical_rules=_RECORDED_RULES,
    )


def demo_recording(state: RunState) -> "Recording":
    from labwright.models import Recording

    return Recording(Path(state.recording), extend=True) if state.recording else Recording(RECORDING)


async def fetch_demo_papers(folder: RunFolder, lab: "Lab") -> None:
    """The demo's literature is documentation that scikit-learn ships, read from the installed package as text."""
    from labwright.pipeline.tools.workbench import BASE_PACKAGES

    if folder.state.inputs:
        return
    environment = await lab.environment(await lab.pin([*BASE_PACKAGES, *folder.state.settings.packages]))
    package = next(environment.folder.glob("lib/*/site-packages/sklearn"))
    texts = {"digits_dataset": read_text(package / "datasets/descr/digits.rst")}
    for name, file in _CLASSES.items():
        module = ast.parse(read_text(package / file))
        definition = next(node for node in module.body if isinstance(node, ast.ClassDef) and node.name == name)
        texts[name] = f"{name}\n\n{ast.get_docstring(definition)}"
    for name, text in texts.items():
        credit = f"Author: The scikit-learn developers\nPublished in: scikit-learn {_VERSION} documentation\n\n"
        write_text(folder.inputs / "papers" / f"{name}.txt", credit + text)
    folder.state.inputs = hash_files(folder.inputs)
    folder.save()
