"""Sums a benchmark run's folder up for its row, and chooses the variables of its agent and its judge."""

from typing import Any

from labwright.bench.agents import JUDGE_KEY, as_variables
from labwright.core import env
from labwright.core.env import SERVER_PREFIX
from labwright.core.errors import BadInput
from labwright.core.settings import load_settings
from labwright.web.access import Forbidden
from labwright.web.bench.catalogue import find_agent
from labwright.web.bench.folder import BUILT_IN_AGENTS, spend_of, workspace_of
from labwright.web.bench.schemas import outcome_of
from labwright.web.jobs.variables import variables_for
from labwright.web.models import Run
from labwright.web.research.options import first_settings

_OF_THE_JUDGE = ("SCORER_MODEL", "SCORER_BASE_URL", JUDGE_KEY)
_NEVER = ("DATABASE_URL", "ENCRYPTION_KEY", JUDGE_KEY, "PGPASSWORD")


def summary(run: Run) -> dict[str, Any]:
    fields = spend_of(run.folder).model_dump(exclude={"lost_calls"})
    if workspace := workspace_of(run.folder):
        return fields | outcome_of(workspace)
    return fields | {"status": "interrupted" if run.jobs.filter(stop_asked=True).exists() else "failed"}


def servers_judge() -> dict[str, str]:
    """Return the variables of the server's judge, if it has one.

    It takes no key but SCORER_API_KEY, since an agent could be given any other.
    """
    return {name: value for name, value in env.variables().items() if name in _OF_THE_JUDGE}


def variables(run: Run, action: str) -> dict[str, str]:
    if action == "score" and (judge := servers_judge()):
        return variables_for(run.owner, "") | judge
    if action == "run" and run.agent not in BUILT_IN_AGENTS:
        return variables_for(run.owner, "") | _of_an_outside_agent(run)
    if not run.model:
        raise BadInput("No model is chosen.", "Choose one of the listed models.")
    settings = first_settings(run) | {"knowledge_dir": None}
    return variables_for(run.owner, run.model) | as_variables(settings)


def _of_an_outside_agent(run: Run) -> dict[str, str]:
    """Return an outside agent's variables, without the server's secrets. Only an admin's run gets them.

    The queue asks for these, and the worker again at each start, so one who is no longer an admin starts nothing.
    """
    if not run.owner.is_staff:
        raise Forbidden("Only an admin may launch an outside agent.", f"Choose {' or '.join(BUILT_IN_AGENTS)}.")
    # By value too, since the same secret may stand under a second name.
    secrets = {value for name, value in env.variables().items() if name in _NEVER}
    named = find_agent(run.agent).variables().items()
    given = {name: value for name, value in named if value not in secrets and not name.startswith(SERVER_PREFIX)}
    return given | as_variables(load_settings({}).model_dump(include={"sandbox", "image"}))
