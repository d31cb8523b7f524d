"""What a stage works with: the run's record, earlier outputs, the models and the lab."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError

from labwright.core.errors import BadInput, LabwrightError
from labwright.core.events import Notice
from labwright.core.files import write_json, write_text
from labwright.core.folder import Return, RunFolder, Visit
from labwright.core.log import EventLog
from labwright.core.schema import Record, explain
from labwright.core.stages import stage_number
from labwright.domains.chosen import Chosen, field_of
from labwright.lab.runner import Lab
from labwright.lab.sandbox import choose_sandbox
from labwright.literature.documents import Document
from labwright.literature.mentions import recalled_works
from labwright.pipeline.artifacts.scope import Scope
from labwright.pipeline.knowledge.recall import with_knowledge
from labwright.pipeline.literature.holdings import documents_of, known_text
from labwright.pipeline.prompts import as_yaml, render
from labwright.pipeline.revising.versions import version_starts
from labwright.pipeline.stage import Stage
from labwright.pipeline.steering.advice import with_advice
from labwright.pipeline.stored_settings import check_stored_settings

if TYPE_CHECKING:
    from labwright.evidence.asking import Ask
    from labwright.models import Models, Recording, Role, Tool

T = TypeVar("T", bound=Record)
OUTPUT_FILE = "output.json"


class History:
    """The outputs of a run's finished stages."""

    def __init__(self, folder: RunFolder, stages: Sequence[Stage]) -> None:
        self.folder = folder
        self.root = folder.root
        self.state = folder.state
        self.settings = folder.state.settings
        self.stages = {stage.number: stage for stage in stages}
        self.readings: dict[tuple[object, ...], Any] = {}
        self._outputs: dict[tuple[int, int], Any] = {}

    @cached_property
    def field(self) -> Chosen:
        return field_of(self.root)

    def visits(self, kind: type[Record]) -> list[Visit]:
        return [visit for visit in self.state.finished if self.stages[visit.stage].makes is kind]

    def every(self, kind: type[T]) -> list[T]:
        return [self._output(visit, kind) for visit in self.visits(kind)]

    def latest(self, kind: type[T]) -> T | None:
        visits = self.visits(kind)
        return self._output(visits[-1], kind) if visits else None

    def of_this_version(self, kind: type[T]) -> list[T]:
        since = self.state.finished[version_starts(self.state)[-1] :]
        return [self._output(visit, kind) for visit in self.visits(kind) if visit in since]

    def returns(self, *, origin: int | None = None, targets: Sequence[int]) -> int:
        """How often the run went back to these stages, for this version of the paper."""
        recent = (back for back in self.state.returns if back.after > version_starts(self.state)[-1])
        return sum(back.target in targets and origin in (None, back.origin) for back in recent)

    @property
    def round(self) -> int:
        return 1 + sum(back.target in (8, 9) for back in self.state.returns)

    @property
    def rounds_allowed(self) -> int:
        one_pass = self.settings.mode == "demo" or self.state.kind == "experiment" or self.state.supplied
        return 1 if one_pass else self.settings.max_iterations

    def output(self, visit: Visit) -> Record:
        return self._output(visit, self.stages[visit.stage].makes)

    def conversation_name(self, visit: Visit, label: str) -> tuple[str, str]:
        """The prefix that marks a redone visit's calls, and the conversation's key."""
        passes = sum(done.stage == visit.stage and done.version < visit.version for done in self.state.finished)
        key = f"{visit.stage:02}-{self.stages[visit.stage].name}{f'-{passes + 1}' if passes else ''}/{label}"
        return f"v{visit.version}/" if visit.version > passes + 1 else "", key

    def _output(self, visit: Visit, kind: type[T]) -> T:
        key, path = (visit.stage, visit.version), self.folder.path(visit) / OUTPUT_FILE
        if key not in self._outputs:
            remedy = f"Restore it, or resume with --from-stage {visit.stage}."
            try:
                self._outputs[key] = kind.model_validate_json(path.read_bytes())
            except OSError as error:
                raise BadInput(f"{path} cannot be read: {error.strerror}.", remedy) from error
            except ValidationError as error:
                raise BadInput(f"{path} is damaged: {explain(error)}.", remedy) from error
        output: T = self._outputs[key]
        return output


class Run(History):
    stage: Stage
    visit: Visit

    def __init__(
        self, folder: RunFolder, stages: Sequence[Stage], log: EventLog, recording: "Recording | None" = None
    ) -> None:
        check_stored_settings(folder)
        super().__init__(folder, stages)
        self.log = log
        self.question = folder.state.question
        self.going_back: Return | None = None
        self.stopping: LabwrightError | None = None
        self._recording = recording
        self._models: Models | None = None
        self._lab: Lab | None = None

    @property
    def out(self) -> Path:
        """The folder of the stage that is running."""
        return self.folder.path(self.visit)

    @property
    def feedback(self) -> str:
        """Why a later stage sent the run back to this one, if it just did."""
        last = self.state.returns[-1] if self.state.returns else None
        return last.reason if last and last.after == len(self.state.finished) else ""

    @property
    def documents(self) -> dict[str, Document]:
        return documents_of(self)

    def given(self, kind: str) -> list[str]:
        """The user's files of one kind (data, papers, code or results), as `kind/name`."""
        return [name for name in self.state.inputs if name.startswith(f"{kind}/")]

    def write(self, name: str, content: object) -> None:
        """Save text, or anything else as JSON, in the stage's folder."""
        if isinstance(content, str):
            write_text(self.out / name, content)
        else:
            write_json(self.out / name, content)

    def say(self, text: str, *, warning: bool = False) -> None:
        self.log.emit(Notice(text=text, warning=warning))

    def send_back(self, target: int, reason: str, *, stop: LabwrightError | None = None) -> None:
        """Go to an earlier stage when this one has finished. With `stop`, only once the user resumes."""
        after = len(self.state.finished) + 1
        self.going_back = Return(origin=self.stage.number, target=target, reason=reason, after=after)
        self.stopping = stop

    async def lab(self) -> Lab:
        if self._lab is None:
            sandbox = await choose_sandbox(self.settings.sandbox, self.settings.image)
            self._lab = Lab(self.root, self.folder.inputs / "data", self.settings, sandbox, self.log)
            self._lab.clean()
            self.state.sandbox = sandbox.name
            if sandbox.name == "none":
                self.say("Code runs without a sandbox, as the settings ask.", warning=True)
        return self._lab

    async def ask(
        self,
        role: "Role",
        returns: type[T],
        *,
        template: str | None = None,
        label: str | None = None,
        task: str | None = None,
        images: Sequence[Path] = (),
        tools: Sequence["Tool"] = (),
        check: Callable[[T], Awaitable[None]] | None = None,
        web: bool = False,
        **variables: object,
    ) -> T:
        """Hold one conversation, on the stage's own template unless another is named."""

        async def checks(reply: T) -> None:
            self.refuse_recalled_works(as_yaml(reply))
            if check:
                await check(reply)

        prompt = render(template or self.stage.name, question=self.question, **variables)
        return await self._converse(
            role,
            label or role,
            instructions=render("instructions", role=role.replace("_", " ")),
            prompt=self.addressed(prompt, role, task),
            returns=returns,
            images=images,
            tools=tools,
            check=checks,
            web=web,
        )

    def addressed(self, prompt: str, role: str, task: str | None = None) -> str:
        """The prompt with all that the field, earlier runs and the user add to it."""
        return with_advice(self, role, with_knowledge(self, role, self._in_the_field(prompt, role, task)))

    def _in_the_field(self, prompt: str, role: str, task: str | None) -> str:
        """The prompt as the field would have it, and then the user's own text for this stage."""
        scope = self.latest(Scope)
        goal, needs = (scope.brief.goal, scope.brief.requirements) if scope else ("", [])
        requirements = "\n".join(f"- {need.id}: {need.text}" for need in needs)
        prompt = self.field.prompt(
            self.stage.name, prompt, task, question=self.question, goal=goal, requirements=requirements, role=role
        )
        own = [text for stage, text in self.settings.prompts.items() if stage_number(stage) == self.stage.number]
        return "\n\n# From the user\n".join([prompt, *own])

    def asker(self, role: "Role", prefix: str) -> "Ask":
        """For checks that bring their own prompts."""

        async def ask(label: str, **request: Any) -> Any:
            return await self._converse(role, f"{prefix}-{label.replace('/', '-')}", **request)

        return ask

    def refuse_recalled_works(self, text: str) -> None:
        from labwright.models import Rejected

        if works := recalled_works(text, self.documents, known_text(self)):
            raise Rejected(
                f"These are not among the supplied sources, so they cannot be cited: {'; '.join(works)}. "
                "Give the argument without them."
            )

    async def close(self) -> None:
        if self._lab:
            await self._lab.close()
        if self._models:
            await self._models.aclose()

    async def _converse(self, role: "Role", label: str, *, returns: type[T], **request: Any) -> T:
        # Imported here, since a run that asks no model should not wait for the model layer to load.
        from labwright.models import Models

        self._models = self._models or Models(self.settings, self.root, self.log, self._recording)
        prefix, key = self.conversation_name(self.visit, label)
        return await self._models.ask(
            role=role,
            key=key,
            call_prefix=prefix,
            journal=self.out / "journal" / label,
            returns=returns,
            **request,
        )
