"""Takes a question about a finished study, and keeps the exchange."""

import asyncio
import os
from pathlib import Path
from typing import Any

from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog, Listener
from labwright.core.events import RunEnded, RunStarted
from labwright.core.manifest import QUESTIONS
from labwright.core.run_folder import RunFolder
from labwright.pipeline.ask.answers import Answer, save_answer
from labwright.pipeline.intake.credentials import Secrets
from labwright.pipeline.start import PathLike, change_settings
from labwright.pipeline.steering.advice import check_user_text


def ask(run: PathLike, question: str, **options: Any) -> Answer:
    """Ask about a finished study: `aask`, for code that has no event loop."""
    return asyncio.run(aask(run, question, **options))


async def aask(run: PathLike, question: str, *, on_event: Listener | None = None, **settings: Any) -> Answer:
    """Answer a question about a finished study, and keep the exchange under questions/. Nothing else changes.

    The run's settings hold, but for those given, which count for this question only.
    """
    question, folder = Secrets().mask(check_user_text(question, "question")), RunFolder.open(Path(run))
    with folder.hold():
        if folder.state.status != "done":
            raise BadInput(
                f"The run in {folder.root} has not finished.",
                "Resume it first. While it waits for a decision, `labwright discuss` answers questions.",
            )
        # Loaded only now: they take seconds, and bad input should be refused at once.
        from labwright.llm import require_model
        from labwright.pipeline.ask.conversation import answer_from_the_record
        from labwright.pipeline.intake.pseudonyms import with_pseudonyms
        from labwright.pipeline.integrity import require_inputs

        require_inputs(folder)  # a link among them would show the model whatever it leads to
        folder.state.recording = None  # it has no reply to this question
        change_settings(folder, settings)
        folder.state.settings = require_model(folder.state.settings)
        # The random part keeps a question from getting the relay's reply to one whose folder was removed.
        number = len(list(folder.root.glob(f"{QUESTIONS}/*"))) + 1
        out, log = folder.root / QUESTIONS / f"{number:03}-{os.urandom(3).hex()}", EventLog(folder.logs, on_event)
        log.emit(RunStarted(spend=log.spend.model_copy()))
        try:
            answer = await answer_from_the_record(folder, log, out, with_pseudonyms(question, folder))
        finally:
            log.emit(RunEnded(status="done", message=""))
        save_answer(answer, out)
    return answer
