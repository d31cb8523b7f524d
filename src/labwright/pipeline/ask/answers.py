"""The stored answers to questions about a finished study."""

from datetime import datetime
from pathlib import Path

from labwright.core.files import write_json, write_text
from labwright.core.manifest import QUESTIONS
from labwright.core.markdown import escape_line
from labwright.core.records import read_record
from labwright.core.schema import Record

_FILE = "answer.json"


class AnswerNumber(Record):
    text: str
    facts: list[str] = []
    """The recorded facts that it prints or is computed from."""
    exploratory: bool


class Answer(Record):
    """A question about a finished study, and its answer."""

    question: str
    text: str
    """With † after each exploratory number, and a last line that says what that means."""
    numbers: list[AnswerNumber]
    """Each has its `text`, the recorded `facts` that it comes from, and whether it is `exploratory`."""
    version: int
    time: datetime

    def __str__(self) -> str:
        return self.text


def save_answer(answer: Answer, out: Path) -> None:
    lines = "\n".join(map(escape_line, answer.text.splitlines()))
    write_text(out / "answer.md", f"# {escape_line(answer.question)}\n\n{lines}\n")
    write_json(out / _FILE, answer)


def read_answers(root: Path) -> list[Answer]:
    """List the questions that have been answered about a run, the oldest first."""
    return [read_record(path, Answer) for path in sorted(root.glob(f"{QUESTIONS}/*/{_FILE}"))]
