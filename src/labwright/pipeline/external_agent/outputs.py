"""The outputs of the stages in which an outside agent is the experimenter."""

from labwright.core.schema import Record
from labwright.experiments.frozen_code import Frozen

PICK, REPORTED = "labwright_pick.py", "labwright_reported"


class AgentPart(Record):
    credit: str
    claims: dict[str, bool]
    """Whether it calls each hypothesis supported. No verdict rests on this."""
    reported: list[str] = []
    """The trials that only hand on numbers which we could not compute again."""
    reran: bool = False


class AgentWork(Record):
    agent: AgentPart
    notes: list[str]
    """What the paper must say of how it ended."""
    usable: bool = True
    """If not, this was a rerun that spoilt its results, and the earlier ones stand."""


class AgentCode(Record):
    frozen: Frozen
    """With one experiment, which runs the agent's command."""
    stale: list[str]
    """Files that were left out, since they already hold results."""
