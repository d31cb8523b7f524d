"""Takes a run back to before a stage. The folders of the dropped visits stay."""

from labwright.core.errors import BadInput
from labwright.core.manifest import MANIFEST_FILE
from labwright.core.run_folder import RunFolder, RunState, Visit
from labwright.core.stages import Stage
from labwright.pipeline.blinding.folders import is_hidden
from labwright.pipeline.revision.versions import version_of, version_returns, version_starts


def rewind(folder: RunFolder, stage: int) -> None:
    """Take the run back to before a stage."""
    drop_visits(folder, visits_before(folder.state, stage))
    folder.state.status = "running"
    folder.save()
    unseal(folder)


def visited_stages(state: RunState) -> list[int]:
    """List the stage of each visit so far, the unfinished one included."""
    return [visit.stage for visit in _visits(state)]


def visits_before_the_update(state: RunState) -> int:
    """Count the visits that were made on data which have since been replaced."""
    return max((back.after for back in state.returns if back.update), default=0)


def stages_to_fork_from(state: RunState) -> list[Stage]:
    """List the stages that the run has been to with its latest data."""
    return sorted(set(map(Stage, visited_stages(state)[visits_before_the_update(state) :])))


def _visits(state: RunState) -> list[Visit]:
    return [*state.finished, *([state.current] if state.current else [])]


def has_visited_since(state: RunState, stage: int, kept: int) -> bool:
    """Whether the run has been to a stage after its first `kept` visits, even if that visit has been dropped."""
    versions = [visit.version for visit in state.finished[:kept] if visit.stage == stage]
    return state.versions.get(stage, 0) > max(versions, default=0)


def visits_before(state: RunState, stage: int) -> int:
    """Count the visits that came before the latest one to this stage."""
    stages = visited_stages(state)
    if stage not in stages:
        raise BadInput(f"The run has not been through {Stage(stage).name}, so it cannot be redone from there.")
    return len(stages) - 1 - stages[::-1].index(stage)


def require_this_version(state: RunState, kept: int) -> None:
    """Raise BadInput if keeping only `kept` visits would undo part of an earlier version of the paper."""
    if kept < version_starts(state)[-1]:
        stage = Stage(visited_stages(state)[kept]).name
        raise BadInput(
            f"{stage} was last done before version {version_of(state)}, and earlier versions stay as they are.",
            "Ask for the change in a review, with `labwright revise`.",
        )


def drop_visits(folder: RunFolder, kept: int) -> None:
    """Drop all but the first `kept` visits from the state. The caller saves it."""
    state = folder.state
    require_this_version(state, kept)
    for back in version_returns(state)[-1:]:
        back.reopened |= state.status == "done"
    had_results = has_visited_since(state, Stage.experiment_run, kept)
    # Redoing is a second chance if code that has had counted trials could come out otherwise, or a round is forgotten.
    rewritten = visited_stages(state)[kept] <= Stage.code_generation and had_results
    repaired = any(any(folder.path(visit).glob("repair-*")) for visit in _visits(state)[kept:])
    targets = (back.target for back in state.returns if back.after > kept)
    forgotten = any(target <= Stage.iterative_refine for target in targets) and had_results
    state.redone_after_results |= (rewritten or repaired or forgotten) and not is_hidden(state)
    state.finished, state.current, state.waiting = state.finished[:kept], None, False
    state.returns = [back for back in state.returns if back.after <= kept]


def unseal(folder: RunFolder) -> None:
    """Remove the manifest of a run that goes on. Its deliverables stay until new ones are ready."""
    (folder.root / MANIFEST_FILE).unlink(missing_ok=True)
