"""Queues a question to a finished study, and lays out the answers so far."""

import re
from typing import Annotated

from pydantic import Field

from labwright import api
from labwright.core.errors import BadInput
from labwright.web.errors import web_errors
from labwright.web.finished import jobs
from labwright.web.jobs import queue
from labwright.web.models import Run
from labwright.web.research import options, tracking
from labwright.web.research.schemas import Resumption


class Question(Resumption):
    question: Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]


def ask(run: Run, wish: Question) -> None:
    jobs.require_finished(run)
    if not wish.question.strip():
        raise BadInput("The question is empty.")
    options.choose_model(run, wish)
    queue.enqueue(
        run,
        jobs.ASK,
        question=wish.question,
        answered=len(answers_of(run)),
        settings=options.job_settings(run),
        budget=run.budget_usd,
        own_key=tracking.uses_own_key(run),
    )


def answers_of(run: Run) -> "list[api.Answer]":
    """List the answers that this server has given about a run, oldest first."""
    with web_errors(run.folder):
        return [] if run.imported else api.read_answers(run.folder)


def pieces(answer: "api.Answer") -> list[str]:
    """Split an answer's text so that every second piece is an exploratory number, with its mark."""
    marked = {f"{number.text}†" for number in answer.numbers if number.exploratory}
    return re.split(f"({'|'.join(map(re.escape, marked))})", answer.text) if marked else [answer.text]
