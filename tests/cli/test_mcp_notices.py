from labwright.cli.mcp_server import watch
from labwright.core.event_log import EventLog
from labwright.core.events import Notice
from labwright.core.run_folder import RunFolder, RunState


def test_watch_gives_each_notice_once(tmp_path):
    folder = RunFolder.create(tmp_path / "run", RunState(question="Why?", status="paused"))
    log, told = EventLog(folder.logs), []
    for texts in ("abcdef", "", "gg"):
        for text in texts:
            log.emit(Notice(text=text))
        told.append("".join(watch(folder.root, 0)["latest_notices"]))

    assert told == ["bcdef", "", "gg"]
