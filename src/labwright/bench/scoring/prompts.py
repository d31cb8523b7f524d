"""Builds the judge's prompt for each criterion, and reads its reply."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, field_validator

from labwright.bench.scoring.criteria import Criteria, Criterion
from labwright.bench.scoring.records import CriterionScore, Scale
from labwright.bench.scoring.submission import MAX_IMAGES, Submission, as_png
from labwright.core.errors import BadInput
from labwright.core.files import hash_value, read_text
from labwright.core.isolation import Unreadable
from labwright.core.media import count_pages
from labwright.core.templates import template_environment
from labwright.core.text import list_names, read_start
from labwright.llm import Rejected

MAX_CODE_CHARACTERS = 120_000
MAX_OUTPUT_CHARACTERS = 80_000
MAX_FILE_CHARACTERS = 20_000
_TEMPLATES = template_environment()


class Verdict(BaseModel):
    mode: Annotated[str | None, BeforeValidator(lambda mode: str(mode).lower()[:40] if mode else None)] = None
    """objective or subjective, where the instructions ask for a mode."""
    # Anthropic's models may refuse a schema that asks for "reasoning", so that name is only accepted.
    assessment: str = Field(validation_alias=AliasChoices("assessment", "reasoning"))
    """A few sentences: what the work shows on this criterion, and what it lacks."""
    score: float = Field(allow_inf_nan=False)
    """A whole number from 0 to 100."""

    model_config = {"use_attribute_docstrings": True}

    @field_validator("score", mode="before")
    @classmethod
    def _is_no_truth_value(cls, score: object) -> object:
        if isinstance(score, bool):
            raise ValueError("must be a number")
        return score

    def judgement(self) -> CriterionScore:
        score = min(max(math.trunc(self.score), 0), 100)
        return CriterionScore(score=score, mode=self.mode, reasoning=self.assessment)


def rubric_version(scale: Scale) -> str:
    """Return an id of the judge's prompts for a scale, which changes whenever their wording does."""
    return f"{scale}-{hash_value([_instructions(scale), _source('criterion.md.j2')])[:8]}"


@dataclass
class JudgePrompts:
    """Builds the prompts about one submission. Images are made in `scratch`, and only when a prompt needs them."""

    criteria: Criteria
    work: Submission
    scratch: Path

    @cached_property
    def figures(self) -> tuple[dict[str, Path], list[str]]:
        return self.work.figures(self.scratch)

    @cached_property
    def pages(self) -> list[Path]:
        return list(self.work.pages(self.scratch))

    @cached_property
    def files(self) -> tuple[dict[str, str], list[str]]:
        """The code and outputs that fit in a prompt, and the names of the rest. A checklist gets none."""
        if self.criteria.scale == "checklist":
            return {}, []
        outputs = {}
        for path in sorted(self.work.outputs, key=lambda path: path.stat().st_size)[:200]:
            with path.open("rb") as file:
                start = read_start(file, 4 * (MAX_FILE_CHARACTERS + 2))[0][: MAX_FILE_CHARACTERS + 1]
            if "\0" not in start:
                cut = "\n[The rest is cut.]" if len(start) > MAX_FILE_CHARACTERS else ""
                outputs[self.work.name(path)] = self.work.anonymize(start) + cut
        shown = _fitting(self.work.code.texts, MAX_CODE_CHARACTERS) | _fitting(outputs, MAX_OUTPUT_CHARACTERS)
        names = map(self.work.name, [*self.work.folder.files("code"), *self.work.outputs])
        return shown, [name for name in names if name not in shown]

    def notes(self) -> list[str]:
        """Say what the judge is not shown."""
        notes = []
        if left_out := self.files[1]:
            notes.append(f"The judge is not shown {list_names(left_out, 10)}: not text, or no room was left.")
        if self.work.pdf and any(map(self._is_about_pages, self.criteria.items)):
            with suppress(Unreadable):  # the question about the pages fails, and says why
                if (count := count_pages(self.work.pdf)) > MAX_IMAGES:
                    notes.append(f"The judge is shown only the first {MAX_IMAGES} of the PDF's {count} pages.")
        return notes + self.figures[1]

    def _is_about_pages(self, criterion: Criterion) -> bool:
        return self.criteria.scale == "quality" and "visual" in criterion.type.lower()

    def about(self, criterion: Criterion) -> dict[str, Any]:
        figures, notes = self.figures
        pages = self.pages if self._is_about_pages(criterion) else []
        images = pages or list(figures.values())
        if criterion.target:
            target = self.scratch / hash_value(criterion.target)[:12] / "target.png"
            target.parent.mkdir(exist_ok=True)
            if not target.exists():
                try:
                    target.write_bytes(as_png(criterion.target))
                except Unreadable as error:
                    cause = f"The task's image {criterion.target} cannot be read: {error}."
                    raise BadInput(cause, "Fix the task.") from error
            images = [target, *images]
        files, left_out = self.files
        prompt = _TEMPLATES.from_string(_source("criterion.md.j2")).render(
            criteria=self.criteria,
            criterion=criterion,
            report=self.work.text,
            files=files,
            left_out=left_out,
            figures=figures,
            notes=notes,
            pages=len(pages),
            # The work cannot hold its own hash, so it cannot close the block that it stands in.
            mark=hash_value([self.work.text, files, left_out])[:12],
        )
        check = None if self.criteria.scale == "checklist" else _is_out_of_100
        return {"instructions": _instructions(self.criteria.scale), "prompt": prompt, "images": images, "check": check}


async def _is_out_of_100(verdict: Verdict) -> None:
    """Reject a score between 0 and 1. Some rubrics speak of scores such as 0.67, which would be cut to 0."""
    if 0 < verdict.score < 1:
        raise Rejected("Give the score out of 100, so 67 and not 0.67.")


def _fitting(texts: dict[str, str], room: int) -> dict[str, str]:
    kept = {}
    for name, text in texts.items():
        if len(text) <= room:
            kept[name], room = text, room - len(text)
    return kept


def _instructions(scale: Scale) -> str:
    return _source("checklist.md" if scale == "checklist" else "tree.md")


def _source(name: str) -> str:
    return read_text(Path(__file__).with_name(name))
