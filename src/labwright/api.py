"""The one door to the pipeline, for the command line, the web app, the MCP server and the benchmark.

The imports below are all that a front may use. Each is carried out on first use, so that a command loads only what it
needs. The public part is in labwright/__init__.py.
"""

import ast
import inspect
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from labwright.evidence.analyze import analyze
    from labwright.experiments.starting_plan import write_starting_plan
    from labwright.pipeline.ask.answers import Answer, read_answers
    from labwright.pipeline.ask.start import aask, ask
    from labwright.pipeline.benchmark_tasks import (
        INPUT_FOLDERS,
        TASK_INFO,
        Text,
        given_folder,
        manifest_inputs,
        read_info,
        read_manifest,
        read_task,
    )
    from labwright.pipeline.checks.field import check_fields
    from labwright.pipeline.checks.paper import PaperCheck
    from labwright.pipeline.compare import compare
    from labwright.pipeline.deliverables import PDF, RESULT_FILES
    from labwright.pipeline.doctor import adoctor, doctor
    from labwright.pipeline.export import export, export_run, sign_run
    from labwright.pipeline.fork import afork, fork, new_fork
    from labwright.pipeline.intake.inputs import (
        MAX_FILES,
        UPLOAD_PREFIX,
        Inputs,
        create_run,
        describe_left_out,
        is_tools_folder,
        walk,
    )
    from labwright.pipeline.intake.preview import preview_inputs
    from labwright.pipeline.knowledge import notes_folder
    from labwright.pipeline.knowledge.index import search as search_notes
    from labwright.pipeline.knowledge.notes import read_note
    from labwright.pipeline.pack import pack, relink
    from labwright.pipeline.recovery.state import open_to_resume
    from labwright.pipeline.reproduce import TOLERANCES, reproduce
    from labwright.pipeline.revision.discard import discard
    from labwright.pipeline.revision.outputs import ANSWERS_FILE, AnsweredPoint, Answers
    from labwright.pipeline.revision.reviews import COMMENTS_FILE, comment_passage, read_reviews
    from labwright.pipeline.revision.start import arevise, new_version, revise
    from labwright.pipeline.revision.versions import can_discard, version_of, versions_checked
    from labwright.pipeline.rewind import stages_to_fork_from
    from labwright.pipeline.runs import ListedRun, runs
    from labwright.pipeline.stages.analysis.outputs import Findings, ResearchDecision, reports_with_fates
    from labwright.pipeline.stages.design.outputs import Design, Registration
    from labwright.pipeline.stages.experiment.outputs import Execution
    from labwright.pipeline.stages.scope.outputs import Scope
    from labwright.pipeline.stages.writing.outputs import Draft
    from labwright.pipeline.start import (
        aresume,
        arun,
        change_settings,
        estimate,
        new_demo,
        new_experiment,
        new_research,
        resume,
        run,
    )
    from labwright.pipeline.status import RunStatus, status
    from labwright.pipeline.steering.add_papers import add_papers
    from labwright.pipeline.steering.advice import guide, leave_advice, takes_advice
    from labwright.pipeline.steering.approve import approve
    from labwright.pipeline.steering.artifacts import history_of
    from labwright.pipeline.steering.decisions import reject, rejection_target
    from labwright.pipeline.steering.discussion import discuss
    from labwright.pipeline.steering.edit import edit, editable, save_editable
    from labwright.pipeline.steering.estimate import estimate_rest, forecast, spend_by_stage_and_role
    from labwright.pipeline.steering.paragraph_edit import edit_paragraphs
    from labwright.pipeline.steering.pauses import PAUSE_MODES
    from labwright.pipeline.steering.summary import describe_stage, pause_summary, stage_parts
    from labwright.pipeline.stored_settings import trust_stored_settings
    from labwright.pipeline.tools.code_tools import BASE_PACKAGES, CodeTools
    from labwright.pipeline.tools.paper_tools import PaperTools
    from labwright.pipeline.update.report import CHANGES_FILE, Changes, read_changes
    from labwright.pipeline.update.start import aupdate, new_update, update
    from labwright.pipeline.verify import page_agrees, verdicts_that_would_differ, verify
else:

    def __getattr__(name: str) -> object:
        if name.startswith("_") or name not in _origins():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, original = _origins()[name]
        return getattr(import_module(module), original)


@cache
def _origins() -> dict[str, tuple[str, str]]:
    """Read the imports above from this file: for each name, its module and what it is called there."""
    tree = ast.parse(inspect.getsource(import_module(__name__)))
    block = next(node for node in tree.body if isinstance(node, ast.If))
    imports = (node for node in block.body if isinstance(node, ast.ImportFrom))
    return {name.asname or name.name: (str(node.module), name.name) for node in imports for name in node.names}
