"""Opens a run for resuming, and rebuilds an experiment's run.json if no copy of it is left."""

import re
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.files import is_json
from labwright.core.large_data import hash_inputs
from labwright.core.manifest import MANIFEST_FILE
from labwright.core.rule_versions import CURRENT_RULES
from labwright.core.run_folder import SPARE_STATE, RunFolder, RunState, StateLost
from labwright.core.settings import Settings, load_settings
from labwright.core.stages import FIRST_STAGE
from labwright.experiments.data import hash_data
from labwright.experiments.frozen_code import PLAN_FILE
from labwright.experiments.plan import load_plan
from labwright.experiments.trial import Trial


def open_to_resume(root: Path) -> RunFolder:
    try:
        folder = RunFolder.open(root)
    except StateLost as error:
        folder = RunFolder(root, _experiment_state(root, error))
        folder.save()
    if folder.has_damaged_state():
        with folder.hold():  # which restores it
            pass
    return folder


def _experiment_state(root: Path, error: StateLost) -> RunState:
    """Rebuild an experiment's lost run.json from its inputs, so that it starts again and reuses its trials."""
    plan, remedy = root / "inputs" / "code" / PLAN_FILE, "Restore it from a copy, or start a new run."
    stages = [re.fullmatch(r"stage-(\d\d)(?:_v(\d+))?", path.name) for path in sorted(root.iterdir())]
    if is_json(root / MANIFEST_FILE):
        raise BadInput(f"{error.cause} The run had finished, and its results are in deliverables/.", remedy) from error
    if not plan.is_file() or (root / f"stage-{FIRST_STAGE:02}").exists() or not any(stages):
        raise BadInput(f"{error.cause} Nothing else records the study's settings.", remedy) from error
    data, _ = hash_data(root / "inputs" / "data")
    records = filter(is_json, root.glob("trials/*/record.json"))
    if any(Trial.model_validate_json(record.read_bytes()).data != data for record in records):
        raise BadInput(f"{error.cause} And inputs/data/ is not what the trials were given.", remedy) from error
    versions: dict[int, int] = {}
    for stage in filter(None, stages):
        versions[int(stage[1])] = versions.get(int(stage[1]), 0) + 1
    return RunState(
        kind="experiment",
        question=load_plan(plan).question,
        settings=Settings(**load_settings({}).of_the_machine()),
        statistical_rules=CURRENT_RULES if (root / SPARE_STATE).exists() else 1,  # the first kept no spare
        inputs=hash_inputs(root / "inputs"),
        versions=versions,
    )
