"""Applies a person's edits of single paragraphs of the printed paper, as one edit of the draft."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.front_matter import FrontMatter
from labwright.core.run_folder import RunFolder
from labwright.paper.edits.in_place import edit_paragraph
from labwright.paper.render.markdown import MarkdownWriter
from labwright.pipeline.paper_inputs import published_paper
from labwright.pipeline.steering.artifacts import history_of
from labwright.pipeline.steering.edit import edit


def edit_paragraphs(run: Path, edits: Iterable[Sequence[str]]) -> None:
    """Change a finished paper's paragraphs, each given as it reads and as it should. `resume` then checks the paper."""
    drafted = replace(published_paper(history_of(RunFolder.open(run))), notes=[], front=FrontMatter())
    text = MarkdownWriter(drafted).render()
    for before, after in edits:
        text = edit_paragraph(text, before, after)
    try:
        said = edit(run, text)
    except BadInput as error:
        if error.code != "edit_refused":
            raise
        # Its own remedy is for someone who has the draft before them.
        remedy = "Change or undo that edit. To get a new result, comment on the passage."
        raise BadInput(error.cause, remedy) from error
    if RunFolder.open(run).state.status == "done":
        raise BadInput(said)
