"""What the paper says of readers who answered through the relay."""

import pytest

from labwright.core.event_log import EventLog
from labwright.core.events import ModelCall
from labwright.pipeline.stages.publish.independence import readers_independence


def said(logs, *calls):
    log = EventLog(logs)
    for role, call, model, independent in calls:
        unknown = dict.fromkeys(("input_tokens", "cached_tokens", "output_tokens", "cost_usd"))
        log.emit(
            ModelCall(
                role=role, call=call, model=model, prompt="", reply="", seconds=0, independent=independent, **unknown
            )
        )
    return " ".join(readers_independence(logs))


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        (True, None, "stated that they had not seen"),
        (True, False, "were not independent in 1 of the 2"),
        (None, None, "may not have been independent: in 1 of the 2"),
    ],
)
def test_a_conversation_counts_by_the_worst_that_was_said_in_it(tmp_path, first, second, words):
    referee = [("reviewer", "15/referee#1", "relay", first), ("reviewer", "15/referee#2", "relay", second)]
    others = [("checker", "20/claims#1", "relay", True), ("writer", "17/draft#1", "relay", False)]
    assert words in said(tmp_path, *referee, *others)


def test_nothing_is_said_of_readers_whom_labwright_kept_apart(tmp_path):
    assert not said(tmp_path, ("reviewer", "15/referee#1", "a-model", None), ("lead", "01/goal#1", "relay", None))
