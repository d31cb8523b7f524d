"""Says whether the readers who answered through the relay were independent of the researcher."""

from pathlib import Path

from labwright.core.event_log import read_events
from labwright.core.events import ModelCall
from labwright.llm.model_choice import HATS, RELAY

_CHECKS = "The model's checks of the study, its sources and its claims"


def readers_independence(logs: Path) -> list[str]:
    """Return a sentence for the paper, or none if Labwright itself kept every reader's conversation apart.

    One reply by someone who had seen the researcher's thread is enough to count against its conversation.
    """
    stated: dict[str, set[bool | None]] = {}
    for event in read_events(logs, ModelCall):
        if isinstance(event, ModelCall) and event.model == RELAY and event.role not in HATS:
            stated.setdefault(event.call.rpartition("#")[0], set()).add(event.independent)
    if not stated:
        return []
    of_all = f"of the {len(stated)} answered through an intermediary up to this printing"
    if dependent := sum(False in words for words in stated.values()):
        return [f"{_CHECKS} were not independent in {dependent} {of_all}: whoever answered had seen the work done."]
    if unknown := sum(True not in words for words in stated.values()):
        return [f"{_CHECKS} may not have been independent: in {unknown} {of_all}, whoever answered did not say."]
    return [
        f"{_CHECKS} were declared independent: whoever answered stated that they had not seen the work being done. "
        "Labwright cannot confirm that."
    ]
