"""Runs a stage again with a person's edit in place of the model's reply, so that the same checks judge it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from labwright.core.errors import BadInput, RunFailed
from labwright.core.folder import RunFolder, Visit
from labwright.core.log import EventLog
from labwright.core.schema import Record
from labwright.models import Rejected, Seen
from labwright.models.answers import read_answer
from labwright.models.journal import Journal
from labwright.pipeline.artifacts.literature import Candidates, Shortlist
from labwright.pipeline.artifacts.paper import Draft
from labwright.pipeline.artifacts.scope import Scope
from labwright.pipeline.context import OUTPUT_FILE, Run, T
from labwright.pipeline.courses import stages_of
from labwright.pipeline.literature.holdings import COPIES
from labwright.pipeline.literature.screening import OVERRULED
from labwright.pipeline.steering.artifacts import Choices

if TYPE_CHECKING:
    from labwright.models import Role


class Replay(Run):
    """It asks no model. `folder` has the state from before the visit, and `place` a copy of the visit's files."""

    def __init__(self, folder: RunFolder, log: EventLog, visit: Visit, place: Path, edit: Record) -> None:
        super().__init__(folder, stages_of(folder.state), log)
        self.stage, self.visit = self.stages[visit.stage], visit
        self._place, self._edit = place, edit
        self._judged = False

    @property
    def out(self) -> Path:
        return self._place

    @property
    def feedback(self) -> str:
        # Without any, a revision that no reviewer asked for would not look at the text.
        return "The text was edited." if isinstance(self._edit, Draft) else super().feedback

    def addressed(self, prompt: str, role: str, task: str | None = None) -> str:
        # Taking in advice would save this state, which lacks the later stages, before the edit has been accepted.
        return prompt

    async def perform(self, original: Record) -> None:
        try:
            if isinstance(self._edit, Choices) and isinstance(original, Shortlist):
                output: Record = self._screen(original, self._edit)
            else:
                output = await self._run_stage()
        except (Rejected, RunFailed) as error:
            raise BadInput(f"The edit was not accepted. {getattr(error, 'cause', error)}") from error
        finally:
            await self.close()
        self.write(OUTPUT_FILE, output)

    async def _run_stage(self) -> Record:
        if isinstance(self._edit, Draft):
            self.write("paper.md", self._edit.text)
        output = await self.stage.perform(self, afresh=True)
        if not self._judged:
            raise Rejected(f"In this run {self.stage.name} has nothing to propose, so it cannot be edited.")
        return output

    def _screen(self, shortlist: Shortlist, edit: Choices) -> Shortlist:
        sources = {(item.source.key, item.source.title): item for item in shortlist.decisions}
        if sorted((choice.key, choice.title) for choice in edit.sources) != sorted(sources):
            raise Rejected("Change only `keep` and `reason`. Every source must stay, with its key and title.")
        self.refuse_recalled_works("\n".join(choice.reason for choice in edit.sources))
        bare = {item.key for item in self.every(Candidates)[-1].records if item.work and not item.work.abstract}
        bare -= {*self.documents, *(path.stem for path in (self.out / COPIES).glob("*.json"))}
        for choice in edit.sources:
            decision = sources[choice.key, choice.title]
            if decision.reason.startswith(OVERRULED) and (choice.keep or choice.reason != decision.reason):
                raise Rejected(f"The entry of {choice.key} must stay. {decision.reason}")
            if choice.keep and not decision.keep and choice.key in bare:
                raise Rejected(f"The run has no text of {choice.key}. Reject the shortlist, and ask for it.")
            decision.keep, decision.reason = choice.keep, choice.reason
        if not shortlist.sources and self.every(Scope)[-1].brief.kind == "review":
            raise Rejected("A review needs at least one source.")
        self.write("shortlist.json", shortlist.decisions)
        return shortlist

    async def _converse(self, role: "Role", label: str, *, returns: type[T], **request: Any) -> T:
        if isinstance(self._edit, Draft):
            answer = f"{self._edit.answer}\n\nThe text was then edited from outside the run."
            reply = returns.model_validate({"answer": answer, "requirements": self._edit.coverage})
        elif isinstance(self._edit, returns):
            reply = self._edit
        elif turns := Journal(self.out / "journal" / label).open(Seen(""))[1]:
            return read_answer(turns[-1].reply, returns)
        else:
            raise Rejected(f"It needs the conversation {label}, which the stage did not hold.")
        self._judged = True
        await request["check"](reply)
        return reply
