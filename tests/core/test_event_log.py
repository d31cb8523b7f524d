import pytest

from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog, read_events
from labwright.core.events import Notice, ToolCall


def test_a_line_that_a_crash_cut_short_does_not_spoil_the_log(tmp_path):
    EventLog(tmp_path).emit(Notice(text="before"))
    with (tmp_path / "tool_calls.jsonl").open("a") as file:
        file.write('{"kind": "not')
    EventLog(tmp_path).emit(Notice(text="after"))

    assert [event.text for event in read_events(tmp_path)] == ["before", "after"]


def test_events_of_one_type_are_told_by_their_own_kind_and_not_by_their_content(tmp_path):
    log = EventLog(tmp_path)
    log.emit(call := ToolCall(role="researcher", tool="write", input={"kind": "notice"}, result="", seconds=0))
    log.emit(notice := Notice(text='"kind":"tool_call"'))

    assert (read_events(tmp_path, ToolCall), read_events(tmp_path, Notice)) == ([call], [notice])


def test_an_unknown_kind_of_event_is_never_passed_over(tmp_path):
    (tmp_path / "tool_calls.jsonl").write_text('{"kind":"refund"}\n')

    with pytest.raises(BadInput, match="upgrade Labwright"):
        read_events(tmp_path, Notice)
